package forecast

import (
	"sort"

	"github.com/jackpot-search/jackpot/policy/sample"
)

const topSize = 64

// first returns the best n of sorted pulls, or all where there are fewer.
func first(pulls []sample.Pull, n int) []sample.Pull {
	return pulls[:min(n, len(pulls))]
}

// ties counts the sorted pulls that equal the first.
func ties(pulls []sample.Pull) int {
	return sort.Search(len(pulls), func(i int) bool { return pulls[i].Payoff < pulls[0].Payoff })
}

// gaps returns the distances between the distinct payoffs of sorted pulls.
func gaps(pulls []sample.Pull) []float64 {
	var distances []float64
	for i := 1; i < len(pulls); i++ {
		if gap := pulls[i-1].Payoff - pulls[i].Payoff; gap > 0 {
			distances = append(distances, gap)
		}
	}
	return distances
}
