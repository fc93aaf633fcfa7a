package sample_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
	"github.com/jackpot-search/jackpot/policy/sample"
)

func TestTopAgreesWithSorting(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		payoffs := rapid.SliceOf(rapid.SampledFrom([]float64{policy.NoSolution, -1, 0, 1, 2, 3})).Draw(t, "payoffs")
		size := rapid.IntRange(1, 8).Draw(t, "size")
		var top sample.Top
		for arm, payoff := range payoffs {
			top.Add(size, arm, payoff)
		}
		want := slices.DeleteFunc(slices.Sorted(slices.Values(payoffs)), func(payoff float64) bool { return payoff == policy.NoSolution })
		slices.Reverse(want)
		same := func(pull sample.Pull, payoff float64) bool {
			return pull.Payoff == payoff && payoffs[pull.Arm] == payoff
		}
		if !slices.EqualFunc(top.Pulls, want[:min(size, len(want))], same) {
			t.Fatalf("kept %v", top.Pulls)
		}
	})
}

func TestLateTiesHaveTheSameChanceOfAPlace(t *testing.T) {
	var top sample.Top
	for pull := range 10_000 {
		top.Add(400, pull/5000, 1)
	}
	late := 0.0
	for _, pull := range top.Pulls {
		late += float64(pull.Arm) / 400
	}
	policytest.Near(t, "share of the later arm", late, 0.5, 0.1)
}

func TestSketchStandsForALargeSample(t *testing.T) {
	const count, size = 200_000, 512
	s := sample.NewSketch(size)
	random := rand.New(rand.NewPCG(1, 1))
	for range count {
		s.Add(random.Float64())
	}
	for level, tolerance := range map[float64]float64{0.999: 0.0002, 0.7: 0.05, 0: 1e-4} {
		above := 0.0
		for payoff, weight := range s.Descending {
			if payoff >= level {
				above += weight / count
			}
		}
		policytest.Near(t, "share above a level", above, 1-level, tolerance)
		policytest.Near(t, "quantile", s.Quantile(1-level), level, tolerance)
	}
	if len(s.Sample) != size {
		t.Errorf("kept %d payoffs", len(s.Sample))
	}
}
