package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// setting is an arm whose pull is the best of some tries at one point. So arms differ in cost, and
// the costly ones look better than they are.
type setting struct {
	name  string
	point []float64
	tries int
}

// recordTraces writes a portfolio and a grid of a problem, for `jackpot simulate`.
func recordTraces(p problem, folder string) error {
	const portfolioArms, portfolioPulls, gridPulls = 12, 1000, 300
	r := seeded(0)
	var portfolio []setting
	for i := range portfolioArms {
		portfolio = append(portfolio, setting{fmt.Sprint("arm", i), p.pointAt(func(int) float64 { return r.Float64() }), []int{1, 2, 6}[i%3]})
	}
	if err := p.record(filepath.Join(folder, "portfolio-"+p.name+".csv"), portfolio, portfolioPulls, r); err != nil {
		return err
	}
	return p.record(filepath.Join(folder, "grid-"+p.name+".csv"), p.grid(), gridPulls, r)
}

// grid has three values for each of the first three ranges, and the middle of the others.
func (p problem) grid() []setting {
	middle := p.pointAt(func(int) float64 { return 0.5 })
	grid := []setting{{p.name + "/tries=1", middle, 1}, {p.name + "/tries=3", middle, 3}}
	for key, span := range p.ranges[:min(3, len(p.ranges))] {
		var wider []setting
		for _, s := range grid {
			for _, position := range []float64{0.15, 0.5, 0.85} {
				point := slices.Clone(s.point)
				point[key] = p.pointAt(func(int) float64 { return position })[key]
				wider = append(wider, setting{fmt.Sprintf("%s/%s=%.3g", s.name, span.GetKey(), point[key]), point, s.tries})
			}
		}
		grid = wider
	}
	return grid
}

// record charges each try the same, so that the trace is the same on any machine.
func (p problem) record(path string, arms []setting, pulls int, r *rand.Rand) error {
	var text strings.Builder
	text.WriteString("arm,value,seconds\n")
	for _, arm := range arms {
		for range pulls {
			best := noSolution
			for range arm.tries {
				best = min(best, p.value(arm.point, r.Uint64()))
			}
			fmt.Fprintf(&text, "%s,%.9g,%de-4\n", arm.name, best, arm.tries)
		}
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
