package maxbandit

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

type thresholdAscent struct {
	*policy.Index
	top   int64
	delta float64
	// tiers are the payoffs at or above the threshold, ascending. hits counts them by arm.
	tiers     []tier
	hits      []int64
	totalHits int64
}

// tier is all the pulls with one payoff.
type tier struct {
	payoff float64
	pulls  int64
	byArm  map[int]int64
}

// NewThresholdAscent returns the policy of Streeter and Smith, "A simple distribution-free approach to
// the max k-armed bandit problem" (CP 2006). It pulls the arm with the highest Chernoff bound, at
// confidence 1-delta, on its chance of a payoff among the top so far.
func NewThresholdAscent(setup policy.Setup, top int, delta float64) policy.Policy {
	t := &thresholdAscent{top: int64(top), delta: delta, hits: make([]int64, len(setup.Arms))}
	t.Index = policy.NewIndex(setup, 1, t.upperBound)
	return t
}

func (t *thresholdAscent) Observe(pulls policy.Span, payoffs, costs []float64) {
	t.Index.Observe(pulls, payoffs, costs)
	for _, payoff := range payoffs {
		if payoff != policy.NoSolution && (t.totalHits < t.top || payoff >= t.tiers[0].payoff) {
			t.admit(pulls.Arm, payoff)
			t.raiseThreshold()
		}
	}
}

func (t *thresholdAscent) admit(arm int, payoff float64) {
	at, found := slices.BinarySearchFunc(t.tiers, payoff, func(t tier, payoff float64) int { return cmp.Compare(t.payoff, payoff) })
	if !found {
		t.tiers = slices.Insert(t.tiers, at, tier{payoff: payoff, byArm: map[int]int64{}})
	}
	t.tiers[at].pulls++
	t.tiers[at].byArm[arm]++
	t.hits[arm]++
	t.totalHits++
}

func (t *thresholdAscent) raiseThreshold() {
	lowest := t.tiers[0]
	if t.totalHits-lowest.pulls < t.top {
		return
	}
	t.tiers = t.tiers[1:]
	t.totalHits -= lowest.pulls
	for arm, pulls := range lowest.byArm {
		t.hits[arm] -= pulls
		t.Rescore(arm)
	}
}

func (t *thresholdAscent) upperBound(arm int) float64 {
	rate, issued := float64(t.hits[arm])/float64(t.Tally(arm).Pulls), float64(t.Issued(arm))
	alpha := math.Log(2 * float64(t.Budget()) * float64(t.Arms()) / t.delta)
	return rate + (alpha+math.Sqrt(2*issued*rate*alpha+alpha*alpha))/issued
}
