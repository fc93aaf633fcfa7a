package maxbandit

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

// NewMaxUCB returns the policy of Balef, Vernade and Eggensperger, "Put CASH on bandits" (2025). It
// pulls the arm with the highest best payoff, scaled to [0, 1], plus (alpha·ln t / pulls)².
func NewMaxUCB(setup policy.Setup, alpha float64, bounds policy.Bounds) policy.Policy {
	var index *policy.Index
	index = policy.NewIndex(setup, 1, func(arm int) float64 {
		bonus := alpha * math.Log(index.Time()) / float64(index.Issued(arm))
		return bounds.Or(index.Overall()).Scale(index.Tally(arm).Record()) + bonus*bonus
	})
	return index
}
