package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

func TestEachMethodKeepsATourAndItsLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for city := range 120 {
		fmt.Fprintln(&text, city+1, random.IntN(1000), random.IntN(1000))
	}
	tour := newTour(text.String(), random)
	for method, step := range []func(int){tour.restart, tour.kick, tour.anneal} {
		for round := range 100 {
			step(round)
		}
		length := 0.0
		for i, city := range tour.order {
			length += tour.distance(city, tour.order[(i+1)%120])
		}
		if length != tour.length || len(slices.Compact(slices.Sorted(slices.Values(tour.order)))) != 120 {
			t.Errorf("method %d claims %v for %v, which is %v long", method, tour.length, tour.order, length)
		}
	}
}

func TestAFormulaIsSatisfiable(t *testing.T) {
	must.Have(t, "minisat")
	command := exec.CommandContext(t.Context(), "minisat")
	command.Stdin = bytes.NewReader(holeFormula(10, 0.5, rand.New(rand.NewPCG(1, 1))))
	if exit, _ := errors.AsType[*exec.ExitError](command.Run()); exit == nil || exit.ExitCode() != 10 {
		t.Errorf("minisat ended with %v", exit)
	}
}

func TestRivalsAreChosenByTheirWholeRuns(t *testing.T) {
	c := contest{
		name: "x", solvers: []solver{{Name: "a"}, {Name: "b"}, {Name: "c"}}, jackpot: []float64{2, 4}, even: []float64{4, none},
		whole: [][]float64{{none, none}, {1, 1}, {5, 7}}, half: [][]float64{{none, none}, {3, 3}, {6, 8}},
	}
	table := contestTables([]*contest{&c})
	for _, want := range []string{"| x | 3 ± 1 |", "(1 with none) | 6 ± 1 | 3 ± 0 | 1 ± 0 | b |", "| 88% ± 18 | 100% ± 0 | 50% ± 50 | 0% ± 0 |"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
}
