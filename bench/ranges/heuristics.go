package main

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// The heuristics here are real but small, so that a pull takes about 0.1 ms. Each has one random instance.

// table returns rows × columns draws.
func table[T any](rows, columns int, draw func(row, column int) T) [][]T {
	cells := make([][]T, rows)
	for row := range cells {
		for column := range columns {
			cells[row] = append(cells[row], draw(row, column))
		}
	}
	return cells
}

// accepts is the Metropolis rule.
func accepts(worsening, temp float64, r *rand.Rand) bool {
	return worsening <= 0 || worsening < temp*r.ExpFloat64()
}

// tour anneals a travelling salesman's tour with 2-opt moves, some of which join near cities.
func tour() objective {
	const n, steps = 80, 2500
	instance := seeded(1)
	at := table(n, 2, func(int, int) float64 { return instance.Float64() })
	distance := table(n, n, func(a, b int) float64 { return math.Hypot(at[a][0]-at[b][0], at[a][1]-at[b][1]) })
	nearest := table(n, n, func(_, b int) int { return b })
	for a, row := range nearest {
		slices.SortFunc(row, func(b, c int) int { return cmp.Compare(distance[a][b], distance[a][c]) })
	}
	return func(x []float64, r *rand.Rand) (length float64) {
		order, temp, cooling := r.Perm(n), x[0], math.Pow(x[1], 1.0/steps)
		for range steps {
			i, j := r.IntN(n), r.IntN(n)
			if r.Float64() < x[2] {
				j = slices.Index(order, nearest[order[i]][1+r.IntN(int(x[3]))])
			}
			i, j, temp = min(i, j), max(i, j), temp*cooling
			a, b, c, d := order[i], order[(i+1)%n], order[j], order[(j+1)%n]
			if i < j && accepts(distance[a][c]+distance[b][d]-distance[a][b]-distance[c][d], temp, r) {
				slices.Reverse(order[i+1 : j+1])
			}
		}
		for i, city := range order {
			length += distance[city][order[(i+1)%n]]
		}
		return length
	}
}

// cut is a graph's nodes on two sides.
type cut struct {
	edges [][]edge
	// side is 1 or -1, and gain is what moving a node adds to the weight.
	side, gain []float64
	weight     float64
}

type edge struct {
	to     int
	weight float64
}

func randomGraph(nodes, edges int, r *rand.Rand) [][]edge {
	graph := make([][]edge, nodes)
	for range edges {
		a, weight := r.IntN(nodes), 0.5+r.Float64()
		b := (a + 1 + r.IntN(nodes-1)) % nodes
		graph[a], graph[b] = append(graph[a], edge{b, weight}), append(graph[b], edge{a, weight})
	}
	return graph
}

// randomCut has half of the nodes on each side.
func randomCut(graph [][]edge, r *rand.Rand) *cut {
	n := len(graph)
	c := &cut{edges: graph, side: slices.Repeat([]float64{1}, n), gain: make([]float64, n)}
	for node, edges := range graph {
		for _, e := range edges {
			c.gain[node] += e.weight
		}
	}
	for _, node := range r.Perm(n)[:n/2] {
		c.move(node)
	}
	return c
}

func (c *cut) move(node int) {
	c.weight += c.gain[node]
	c.side[node], c.gain[node] = -c.side[node], -c.gain[node]
	for _, e := range c.edges[node] {
		c.gain[e.to] += 2 * e.weight * c.side[node] * c.side[e.to]
	}
}

// maxCut is a tabu search with random moves.
func maxCut() objective {
	const n, steps = 200, 300
	graph := randomGraph(n, 3*n, seeded(2))
	return func(x []float64, r *rand.Rand) (best float64) {
		c, freeAt := randomCut(graph, r), make([]int, n)
		for step := range steps {
			node := r.IntN(n)
			if r.Float64() >= x[1] {
				most := math.Inf(-1)
				for other, gain := range c.gain {
					if gain > most && freeAt[other] <= step {
						node, most = other, gain
					}
				}
			}
			c.move(node)
			freeAt[node], best = step+1+int(x[0]), min(best, -c.weight)
		}
		return best
	}
}

// bisection anneals with a penalty on unequal sides. It has no solution where they end unequal.
func bisection() objective {
	const n, steps, slack = 150, 4000, 4
	graph := randomGraph(n, 3*n, seeded(3))
	return func(x []float64, r *rand.Rand) float64 {
		c, temp, cooling, excess := randomCut(graph, r), x[0], math.Pow(x[1], 1.0/steps), 0.0
		for range steps {
			node := r.IntN(n)
			after := excess - 2*c.side[node]
			if temp *= cooling; accepts(c.gain[node]+x[2]*(square(after)-square(excess)), temp, r) {
				c.move(node)
				excess = after
			}
		}
		if math.Abs(excess) > slack {
			return noSolution
		}
		return c.weight
	}
}

// knapsack packs greedily, by noisy profit over a weighted sum of five sizes.
func knapsack() objective {
	const n, kinds = 120, 5
	instance := seeded(4)
	sizes := table(n, kinds, func(int, int) float64 { return instance.Float64() })
	profits := table(1, n, func(_, i int) float64 { return sizes[i][0] + sizes[i][1] + sizes[i][3] + instance.Float64() })[0]
	return func(x []float64, r *rand.Rand) (loss float64) {
		order, merit, room := r.Perm(n), make([]float64, n), [kinds]float64{12, 16, 14, 22, 30}
		for i := range merit {
			bulk := 0.01
			for kind, size := range sizes[i] {
				bulk += x[kind] * size
			}
			merit[i] = x[5]*math.Log(profits[i]) - math.Log(bulk) + x[6]*r.NormFloat64()
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(merit[b], merit[a]) })
		for _, i := range order {
			left := room
			for kind, size := range sizes[i] {
				left[kind] -= size
			}
			if slices.Min(left[:]) >= 0 {
				room, loss = left, loss-profits[i]
			}
		}
		return loss
	}
}

// jobShop dispatches operations by a noisy, weighted priority rule, and returns the makespan.
func jobShop() objective {
	const jobs, machines = 15, 10
	instance := seeded(5)
	lengths := table(jobs, machines, func(int, int) float64 { return 0.02 + instance.Float64() })
	routes := table(1, jobs, func(int, int) []int { return instance.Perm(machines) })[0]
	var allWork [jobs]float64
	var allLoad [machines]float64
	for job, route := range routes {
		for step, machine := range route {
			allWork[job] += lengths[job][step]
			allLoad[machine] += lengths[job][step]
		}
	}
	return func(x []float64, r *rand.Rand) float64 {
		var done [jobs]int
		var jobFree [jobs]float64
		var machineFree [machines]float64
		work, load := allWork, allLoad
		for range jobs * machines {
			next, least := 0, math.Inf(1)
			for job, step := range done {
				if step == machines {
					continue
				}
				machine := routes[job][step]
				rank := x[0]*lengths[job][step] + (x[1]*work[job]+x[2]*float64(step)/2+x[3]*load[machine])/4 +
					x[4]*max(jobFree[job], machineFree[machine]) + x[5]*r.Float64()
				if rank < least {
					next, least = job, rank
				}
			}
			machine, length := routes[next][done[next]], lengths[next][done[next]]
			end := max(jobFree[next], machineFree[machine]) + length
			jobFree[next], machineFree[machine] = end, end
			work[next], load[machine] = work[next]-length, load[machine]-length
			done[next]++
		}
		return slices.Max(jobFree[:])
	}
}

// evolution is differential evolution on Styblinski and Tang's function in 12 dimensions.
func evolution(x []float64, r *rand.Rand) float64 {
	const n, evaluations = 12, 500
	height := func(point []float64) (sum float64) {
		for _, v := range point {
			sum += (v*v*(v*v-16) + 5*v) / 2
		}
		return sum
	}
	size := int(x[0])
	points := table(size, n, func(int, int) float64 { return 10*r.Float64() - 5 })
	heights := table(1, size, func(_, i int) float64 { return height(points[i]) })[0]
	best, trial := slices.Index(heights, slices.Min(heights)), make([]float64, n)
	for step := range evaluations - size {
		i, base, a, b, forced := step%size, points[r.IntN(size)], points[r.IntN(size)], points[r.IntN(size)], r.IntN(n)
		for j := range trial {
			if trial[j] = points[i][j]; j == forced || r.Float64() < x[2] {
				trial[j] = base[j] + x[3]*(points[best][j]-base[j]) + x[1]*(a[j]-b[j])
			}
		}
		if h := height(trial); h < heights[i] {
			copy(points[i], trial)
			if heights[i] = h; h < heights[best] {
				best = i
			}
		}
	}
	return heights[best]
}

// genetic is a steady-state genetic algorithm on an NK landscape of 64 bits.
func genetic() objective {
	const n, patterns, evaluations = 64, 32, 500
	instance := seeded(6)
	parts := table(n, patterns, func(int, int) float64 { return instance.Float64() })
	cost := func(genes uint64) (sum float64) {
		for i, part := range parts {
			sum += part[bits.RotateLeft64(genes, -i)%patterns]
		}
		return sum
	}
	return func(x []float64, r *rand.Rand) float64 {
		size := int(x[0])
		genes := table(1, size, func(int, int) uint64 { return r.Uint64() })[0]
		costs := table(1, size, func(_, i int) float64 { return cost(genes[i]) })[0]
		parent := func() uint64 {
			winner := r.IntN(size)
			for range int(x[1]) - 1 {
				if rival := r.IntN(size); costs[rival] < costs[winner] {
					winner = rival
				}
			}
			return genes[winner]
		}
		best := slices.Min(costs)
		for range evaluations - size {
			child := parent()
			if r.Float64() < x[2] {
				mask := bits.RotateLeft64(1<<r.IntN(n)-1, r.IntN(n))
				child = child&mask | parent()&^mask
			}
			for at := r.ExpFloat64(); at < x[3]; at += r.ExpFloat64() {
				child ^= 1 << r.IntN(n)
			}
			if c, i := cost(child), r.IntN(size); c < costs[i] || r.Float64() < x[4] {
				genes[i], costs[i], best = child, c, min(best, c)
			}
		}
		return best
	}
}
