package forecast

import (
	"math"
	"sort"

	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	topSize = 64
	// rounding is the share of their size within which two payoffs count as equal.
	rounding = 1e-9
)

// lead is how far a payoff lies above another, or zero where it does not by more than rounding.
func lead(payoff, other float64) float64 {
	if payoff-other > rounding*math.Abs(payoff) {
		return payoff - other
	}
	return 0
}

// first returns the best n of sorted pulls, or all where there are fewer.
func first(pulls []sample.Pull, n int) []sample.Pull {
	return pulls[:min(n, len(pulls))]
}

// ties counts the sorted pulls that equal the first.
func ties(pulls []sample.Pull) int {
	return sort.Search(len(pulls), func(i int) bool { return lead(pulls[0].Payoff, pulls[i].Payoff) > 0 })
}

// gaps returns the distances between the distinct payoffs of sorted pulls.
func gaps(pulls []sample.Pull) []float64 {
	var distances []float64
	for i := 1; i < len(pulls); i++ {
		if gap := lead(pulls[i-1].Payoff, pulls[i].Payoff); gap > 0 {
			distances = append(distances, gap)
		}
	}
	return distances
}
