package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/policy/catalog"
)

func TestForecastsAreCalibratedOnGeneratedArms(t *testing.T) {
	for kind, problems := range map[string][]problem{"unbounded": unbounded, "bounded": bounded} {
		traces, err := generate(problems)
		must.Succeed(t, err)
		for _, name := range []string{catalog.Default, "round-robin"} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				total := tally{kind: kind}
				for _, trace := range traces {
					must.Succeed(t, experiment{policy: name, rounds: []float64{5, 15, 45}, reps: 120, seed: 1}.measure(trace, &total))
				}
				for i, budget := range total.budgets {
					checkBudget(t, furthers[i], budget)
				}
				if ratio := stat.GeometricMean(total.factorRatios(), nil); kind == "unbounded" && !(ratio > 1/1.4 && ratio < 1.4) {
					t.Errorf("the even-split factor is %.2f times the exact one", ratio)
				}
				if t.Failed() {
					printKinds(t.Output(), []*tally{&total})
				}
			})
		}
	}
}

func checkBudget(t *testing.T, further float64, budget budgetTally) {
	t.Helper()
	// Below this many cases, chance alone may move a rate by ten points.
	const enough = 200
	var checked float64
	for _, counts := range budget.fifths {
		if counts.cases >= enough {
			checked += counts.cases
			if math.Abs(counts.chances-counts.improved) > 0.1*counts.cases {
				t.Errorf("further %v×: forecast → observed %v", further, counts)
			}
		}
	}
	if checked < 1000 {
		t.Errorf("further %v×: only %v cases were checked", further, checked)
	}
	if outside := (budget.belowBand + budget.aboveBand) / budget.gains; !(outside > 0.1 && outside < 0.3) {
		t.Errorf("further %v×: %.2f of the gains lie outside the band, want about 0.2", further, outside)
	}
	if side := max(budget.belowMedian, budget.aboveMedian) / budget.gains; side > 2.0/3 {
		t.Errorf("further %v×: %.2f of the gains lie on one side of the median", further, side)
	}
}
