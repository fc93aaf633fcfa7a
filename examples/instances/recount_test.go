package main

// These functions work a solution's value out again, and fail the test where it is not valid.

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

func numbers(t *testing.T, text string) (all []int) {
	for field := range strings.FieldsSeq(text) {
		number, err := strconv.Atoi(field)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, number)
	}
	return all
}

// uncut is the weight of the edges whose ends have the same label.
func uncut(t *testing.T, g graph, labels []int) int {
	if len(labels) != g.vertices {
		t.Fatalf("the solution labels %d of %d vertices", len(labels), g.vertices)
	}
	return g.weight(func(e edge) bool { return labels[e.from] == labels[e.to] })
}

func edgeCut(t *testing.T, solution string) int {
	const parts = 16
	g, labels := mesh(), numbers(t, solution)
	sizes := make([]int, parts)
	for _, part := range labels {
		sizes[part]++
	}
	if load := float64(slices.Max(sizes)*parts) / float64(g.vertices); load > 1.03 {
		t.Errorf("the largest part has %.3f times its share", load)
	}
	return g.totalWeight() - uncut(t, g, labels)
}

// model reads clasp's v lines as a 0 or a 1 for each variable.
func model(output string) (values []int) {
	for _, line := range regexp.MustCompile(`(?m)^v .*`).FindAllString(output, -1) {
		for _, literal := range strings.Fields(line)[1:] {
			if literal != "0" {
				values = append(values, 1-strings.Count(literal, "-"))
			}
		}
	}
	return values
}

func coverCost(t *testing.T, solution string) (cost int) {
	chosen := model(solution)
	if cover().weight(func(e edge) bool { return chosen[e.from]+chosen[e.to] == 0 }) > 0 {
		t.Error("an edge is not covered")
	}
	for vertex, value := range chosen {
		cost += value * vertexCost(vertex)
	}
	return cost
}

func uncutByEitherSolver(t *testing.T, solution string) int {
	if lines := regexp.MustCompile(`(?m)^( [01])+$`).FindAllString(solution, -1); lines != nil {
		return uncut(t, cut(), numbers(t, lines[len(lines)-1]))
	}
	return uncut(t, cut(), model(solution))
}

// sensorCount reads the "x7 1" pairs of a MIP's solution.
func sensorCount(t *testing.T, g graph, solution string) int {
	placed := map[int]bool{}
	for _, line := range regexp.MustCompile(`x(\d+) +(\S+)`).FindAllStringSubmatch(solution, -1) {
		if value, err := strconv.ParseFloat(line[2], 64); err != nil || math.Abs(value-math.Round(value)) > 1e-6 {
			t.Errorf("%q is not whole", line[0])
		} else if value > 0.5 {
			placed[numbers(t, line[1])[0]] = true
		}
	}
	watched := maps.Clone(placed)
	for _, e := range g.edges {
		if placed[e.from] || placed[e.to] {
			watched[e.from], watched[e.to] = true, true
		}
	}
	if len(watched) < g.vertices {
		t.Errorf("the sensors watch %d of %d vertices", len(watched), g.vertices)
	}
	return len(placed)
}

func tourLength(t *testing.T, solution string) (length int) {
	places, tour := cities(), numbers(t, solution)
	if len(tour) != len(places) || len(slices.Compact(slices.Sorted(slices.Values(tour)))) != len(places) {
		t.Fatalf("%v does not visit each city once", tour)
	}
	for i, city := range tour {
		length += int(math.Round(math.Sqrt(float64(squaredDistance(places[city], places[tour[(i+1)%len(tour)]])))))
	}
	return length
}

func lastChannels(t *testing.T, solution string) int {
	lists := regexp.MustCompile(`channel = \[(.*)\];`).FindAllStringSubmatch(solution, -1)
	if lists == nil {
		t.Fatalf("no channels in %q", solution)
	}
	return uncut(t, channels(), numbers(t, strings.ReplaceAll(lists[len(lists)-1][1], ",", "")))
}

// holds reports whether a clause has a literal that is true.
func holds(clause []int, values []int) bool {
	return slices.ContainsFunc(clause, func(literal int) bool { return (literal > 0) == (values[max(literal, -literal)-1] == 1) })
}

func brokenClauses(t *testing.T, solution string) (broken int) {
	values := model(strings.Replace(solution, "SAT\n", "v ", 1)) // MiniSat's file has no v lines.
	if len(values) != formulaVariables {
		t.Fatalf("the model has %d variables: %q", len(values), solution)
	}
	for _, clause := range formula() {
		if !holds(clause[:], values) {
			broken++
		}
	}
	return broken
}

// rows reads an example's input as lines of numbers. A hard clause's weight is 0.
func rows(t *testing.T, path string) (all [][]int) {
	text, err := os.ReadFile(filepath.Join("..", path))
	must.Succeed(t, err)
	for line := range strings.Lines(strings.NewReplacer("[", "", "]", "", "h", "0").Replace(string(text))) {
		all = append(all, numbers(t, line))
	}
	return all
}

func softCost(t *testing.T, solution string) (cost int) {
	_, digits, _ := strings.Cut(solution, "\nv ")
	values := numbers(t, strings.Join(strings.Split(digits, ""), " "))
	for _, row := range rows(t, "maxsat/choices.wcnf") {
		if !holds(row[1:len(row)-1], values) {
			if cost += row[0]; row[0] == 0 {
				t.Errorf("the hard clause %v is broken", row[1:])
			}
		}
	}
	return cost
}

func makespan(t *testing.T, solution string) (end int) {
	project, pairs := rows(t, "schedule/plant.sch"), numbers(t, solution)
	count, capacities := project[0][0]+2, project[len(project)-1]
	start := func(activity int) int { return pairs[2*activity+1] }
	used := map[[2]int]int{}
	for activity := range count {
		lags, needs := project[1+activity], project[1+count+activity]
		for i, successor := range lags[3 : 3+lags[2]] {
			if start(successor)-start(activity) < lags[3+lags[2]+i] {
				t.Errorf("the lag from %d to %d is broken", activity, successor)
			}
		}
		for moment := start(activity); moment < start(activity)+needs[2]; moment++ {
			for resource, capacity := range capacities {
				if used[[2]int{moment, resource}] += needs[3+resource]; used[[2]int{moment, resource}] > capacity {
					t.Fatalf("the resource %d is overused at %d", resource, moment)
				}
			}
		}
		end = max(end, start(activity)+needs[2])
	}
	return end
}
