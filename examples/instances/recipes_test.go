package main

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

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

func TestInstancesAreWhatTheGeneratorWrites(t *testing.T) {
	for path, want := range files() {
		if got, err := os.ReadFile(filepath.Join("..", path)); err != nil || string(got) != want {
			t.Errorf("%s differs (%v): run go run ./examples/instances examples", path, err)
		}
	}
}

// Each recipe runs for a few pulls, and its best value is worked out again from its solution.
func TestRecipes(t *testing.T) {
	for name, recipe := range map[string]struct {
		programs []string
		evaluate func(t *testing.T, solution string) int
	}{
		"partition":       {[]string{"gpmetis"}, edgeCut},
		"clasp":           {[]string{"clasp"}, coverCost},
		"toulbar2":        {[]string{"toulbar2"}, func(t *testing.T, text string) int { return uncut(t, channels(), numbers(t, text)) }},
		"cbc":             {[]string{"cbc"}, sensorCount},
		"mixed":           {[]string{"clasp", "toulbar2"}, uncutByEitherSolver},
		"resident-python": {[]string{"python3"}, tourLength},
		"resident-go":     {[]string{"go"}, func(t *testing.T, text string) int { return cut().totalWeight() - uncut(t, cut(), numbers(t, text)) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			must.Have(t, recipe.programs...)
			box := harness.New(t)
			if err := os.CopyFS(box.Dir, os.DirFS(filepath.Join("..", name))); err != nil {
				t.Fatal(err)
			}
			box.Write("portfolio.yaml", strings.Replace(box.Read("portfolio.yaml"), "{time: 10s}", "{pulls: 10}\npolicy: round-robin\nseed: 1", 1))
			result := box.Expect(0, "run", "portfolio.yaml", "--slots", "1", "--json", "--out", "best")
			if strings.Contains(result.Stderr, "hint:") || strings.Contains(result.Stderr, "error:") {
				t.Errorf("the run complained:\n%s", result.Stderr)
			}
			study := result.Study()
			for _, arm := range study.Arms {
				if arm.Pulls == 0 {
					t.Errorf("the arm %s never ran", arm.Name)
				}
			}
			if got := recipe.evaluate(t, box.Read("best")); float64(got) != study.Best.Value {
				t.Errorf("the solution is worth %d, but %s claimed %v", got, study.Best.Arm, study.Best.Value)
			}
		})
	}
}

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

func sensorCount(t *testing.T, solution string) int {
	g, placed := sensors(), map[int]bool{}
	for _, line := range regexp.MustCompile(` x(\d+) +1 `).FindAllStringSubmatch(solution, -1) {
		placed[numbers(t, line[1])[0]] = true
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
