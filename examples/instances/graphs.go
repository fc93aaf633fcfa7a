package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type point struct{ x, y int }

// edge joins two vertices, which are numbered from zero.
type edge struct{ from, to, weight int }

type graph struct {
	vertices int
	edges    []edge
}

const (
	side         = 1000
	channelCount = 4
)

func mesh() graph     { return nearby(scatter(1500, 1), 38) }
func cover() graph    { return sparse(200, 600, 2) }
func channels() graph { return sparse(80, 500, 3) }
func cut() graph      { return sparse(120, 400, 4) }
func sensors() graph  { return sparse(400, 1200, 6) }
func stations() graph { return sparse(200, 800, 7) }
func cities() []point { return scatter(60, 5) }

func source(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func scatter(count int, seed uint64) []point {
	random, points := source(seed), make([]point, count)
	for i := range points {
		points[i] = point{random.IntN(side), random.IntN(side)}
	}
	return points
}

func squaredDistance(a, b point) int { return (a.x-b.x)*(a.x-b.x) + (a.y-b.y)*(a.y-b.y) }

// nearby joins the points that lie within a radius of each other.
func nearby(points []point, radius int) graph {
	g := graph{vertices: len(points)}
	for to := range points {
		for from := range to {
			if squaredDistance(points[from], points[to]) <= radius*radius {
				g.edges = append(g.edges, edge{from, to, 1})
			}
		}
	}
	return g
}

// sparse draws distinct edges with weights from 1 to 9.
func sparse(vertices, edges int, seed uint64) graph {
	random, g, drawn := source(seed), graph{vertices: vertices}, map[[2]int]bool{}
	for len(g.edges) < edges {
		if ends := [2]int{random.IntN(vertices), random.IntN(vertices)}; ends[0] < ends[1] && !drawn[ends] {
			drawn[ends] = true
			g.edges = append(g.edges, edge{ends[0], ends[1], 1 + random.IntN(9)})
		}
	}
	return g
}

func (g graph) weight(counts func(edge) bool) (total int) {
	for _, e := range g.edges {
		if counts(e) {
			total += e.weight
		}
	}
	return total
}

func (g graph) totalWeight() int { return g.weight(func(edge) bool { return true }) }

func (g graph) eachEdge(line func(edge) string) string {
	var text strings.Builder
	for _, e := range g.edges {
		text.WriteString(line(e))
	}
	return text.String()
}

func (g graph) metis() string {
	neighbours := make([]string, g.vertices)
	for _, e := range g.edges {
		neighbours[e.from] += fmt.Sprintf(" %d", e.to+1)
		neighbours[e.to] += fmt.Sprintf(" %d", e.from+1)
	}
	return fmt.Sprintf("%d %d\n%s\n", g.vertices, len(g.edges), strings.Join(neighbours, "\n"))
}

func vertexCost(vertex int) int { return 1 + vertex*7%20 }

// opb asks for the cheapest set of vertices that touches every edge.
func (g graph) opb() string {
	var costs strings.Builder
	for vertex := range g.vertices {
		fmt.Fprintf(&costs, " +%d x%d", vertexCost(vertex), vertex+1)
	}
	return fmt.Sprintf("* #variable= %d #constraint= %d\nmin:%s ;\n", g.vertices, len(g.edges), &costs) +
		g.eachEdge(func(e edge) string { return fmt.Sprintf("+1 x%d +1 x%d >= 1 ;\n", e.from+1, e.to+1) })
}

// lp asks for the fewest vertices such that every other has one of them as a neighbour.
func (g graph) lp() string {
	rows, names := make([]string, g.vertices), make([]string, g.vertices)
	for vertex := range g.vertices {
		names[vertex] = fmt.Sprintf("x%d", vertex)
		rows[vertex] = names[vertex]
	}
	for _, e := range g.edges {
		rows[e.from] += " + " + names[e.to]
		rows[e.to] += " + " + names[e.from]
	}
	return fmt.Sprintf("Minimize\n %s\nSubject To\n %s >= 1\nBinaries\n %s\nEnd\n",
		strings.Join(names, "\n + "), strings.Join(rows, " >= 1\n "), strings.Join(names, "\n "))
}

// wcsp gives each vertex a channel. An edge costs its weight where both ends have the same.
func (g graph) wcsp() string {
	domains := strings.TrimSpace(strings.Repeat(fmt.Sprintf("%d ", channelCount), g.vertices))
	return fmt.Sprintf("channels %d %d %d %d\n%s\n", g.vertices, channelCount, len(g.edges), g.totalWeight()+1, domains) +
		g.eachEdge(func(e edge) string {
			table := fmt.Sprintf("2 %d %d 0 %d\n", e.from, e.to, channelCount)
			for channel := range channelCount {
				table += fmt.Sprintf("%d %[1]d %d\n", channel, e.weight)
			}
			return table
		})
}

// wcnf splits the vertices in two. An edge costs its weight where it is not cut.
func (g graph) wcnf() string {
	return fmt.Sprintf("p wcnf %d %d %d\n", g.vertices, 2*len(g.edges), 2*g.totalWeight()+1) +
		g.eachEdge(func(e edge) string {
			return fmt.Sprintf("%d %d %d 0\n%[1]d -%[2]d -%[3]d 0\n", e.weight, e.from+1, e.to+1)
		})
}

// dzn is the data of the MiniZinc model, whose vertices are numbered from one.
func (g graph) dzn() string {
	return fmt.Sprintf("stations = %d;\nchannels = %d;\nlinks = [%s|];\n", g.vertices, channelCount,
		g.eachEdge(func(e edge) string { return fmt.Sprintf("| %d, %d, %d\n", e.from+1, e.to+1, e.weight) }))
}

func (g graph) edgeList() string {
	return g.eachEdge(func(e edge) string { return fmt.Sprintln(e.from, e.to, e.weight) })
}

func pointList(points []point) string {
	var text strings.Builder
	for _, p := range points {
		fmt.Fprintln(&text, p.x, p.y)
	}
	return text.String()
}
