package policy_test

import (
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

func TestTalliesAddUpWhereverTheyAreCut(t *testing.T) {
	const offset = -1e9
	payoffs := []float64{policy.NoSolution, offset + 1, offset + 7, policy.NoSolution, offset + 4}
	for cut := range payoffs {
		got := policy.TallyOf(payoffs[:cut]).Plus(policy.TallyOf(payoffs[cut:]))
		if want := (policy.Tally{Pulls: 5, Solved: 3, Mean: offset + 4, Lowest: offset + 1, Best: offset + 7, Squares: 18}); got != want {
			t.Errorf("cut at %d: got %+v, want %+v", cut, got, want)
		}
	}
}

func TestScaledMean(t *testing.T) {
	payoffs := []float64{-5, 10, 30, policy.NoSolution}
	for name, c := range map[string]struct {
		bounds  policy.Bounds
		payoffs []float64
		want    float64
	}{
		"clamped":       {policy.Bounds{High: 20}, payoffs, (0 + 0.5 + 1 + 0) / 4},
		"running range": {policy.Bounds{}, payoffs, (0 + 15.0/35 + 1 + 0) / 4},
		"empty range":   {policy.Bounds{}, []float64{3, 3, 3, policy.NoSolution}, 1.5 / 4},
	} {
		tally := c.bounds.Tally(c.payoffs)
		policytest.Near(t, name, c.bounds.Or(tally).ScaledMean(tally), c.want, 1e-12)
	}
}
