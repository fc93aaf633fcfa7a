// Package maxbandit holds the published policies that seek the best single payoff. Each file has one
// policy, with its source and its departures from it. All count pulls, and ignore what they cost.
package maxbandit

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

// quantile interpolates linearly in an ascending sample that is not empty.
func quantile(sorted []float64, q float64) float64 {
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	lower := sorted[int(whole)]
	if fraction == 0 || lower == policy.NoSolution {
		return lower
	}
	return lower + fraction*(sorted[int(whole)+1]-lower)
}

// deviation is the sample standard deviation of at least two solutions.
func deviation(tally policy.Tally) float64 {
	return math.Sqrt(tally.Squares / float64(tally.Solved-1))
}
