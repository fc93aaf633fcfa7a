package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/internal/simulate"
	"github.com/jackpot-search/jackpot/policy/catalog"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const arms, rowsPerArm = 6, 4000

// problems draw a value to maximize, NaN for none, and its seconds.
var problems = []func(arm float64, r *rand.Rand) (value, seconds float64){
	// Slower arms are better.
	func(arm float64, r *rand.Rand) (float64, float64) { return arm/3 + r.NormFloat64(), 1 + arm },
	// Arms with a worse mean have a longer tail.
	func(arm float64, r *rand.Rand) (float64, float64) { return (1+arm/4)*r.NormFloat64() - arm/4, 1 },
	// Few distinct values, and times that vary.
	func(arm float64, r *rand.Rand) (float64, float64) {
		return math.Round(arm/2 + 3*r.NormFloat64()), 0.5 + r.Float64()
	},
	// Better arms fail more often.
	func(arm float64, r *rand.Rand) (float64, float64) {
		if r.Float64() < arm/7 {
			return math.NaN(), 1
		}
		return arm/2 + r.ExpFloat64(), 1
	},
}

func syntheticTraces(t *testing.T) []*simulate.Trace {
	t.Helper()
	var traces []*simulate.Trace
	random := rand.New(rand.NewPCG(1, 1))
	for _, draw := range problems {
		var file strings.Builder
		file.WriteString("arm,value,seconds\n")
		for row := range arms * rowsPerArm {
			value, seconds := draw(float64(row%arms), random)
			fmt.Fprintf(&file, "arm%d,%s,%v\n", row%arms, strings.TrimPrefix(fmt.Sprint(value), "NaN"), seconds)
		}
		trace, err := simulate.Read(strings.NewReader(file.String()), pb.Goal_GOAL_MAXIMIZE)
		if err != nil {
			t.Fatal(err)
		}
		traces = append(traces, trace)
	}
	return traces
}

func TestForecastsAreCalibratedOnSyntheticArms(t *testing.T) {
	traces := syntheticTraces(t)
	for _, name := range []string{catalog.Default, "round-robin"} {
		t.Run(name, func(t *testing.T) {
			var total tally
			for _, trace := range traces {
				if err := (experiment{policy: name, rounds: []float64{5, 15, 45}, reps: 120, seed: 1}).measure(trace, &total); err != nil {
					t.Fatal(err)
				}
			}
			for i, budget := range total.budgets {
				checkBudget(t, furthers[i], budget)
			}
			if ratio := stat.GeometricMean(total.factorRatios(), nil); !(ratio > 1/1.4 && ratio < 1.4) {
				t.Errorf("the even-split factor is %.2f times the exact one", ratio)
			}
			if t.Failed() {
				total.print(t.Output())
			}
		})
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
