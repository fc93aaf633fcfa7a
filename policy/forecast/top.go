package forecast

import (
	"math/rand/v2"
	"slices"
	"sort"
)

const topSize = 64

// topPulls keeps the best pulls that it is given.
type topPulls struct {
	// pulls is sorted, best first.
	pulls []topPull
	lots  rand.PCG
}

type topPull struct {
	payoff float64
	// lot orders equal payoffs at random, so that the earliest do not keep their places for good.
	lot uint64
	arm int
}

func (p topPull) beats(other topPull) bool {
	return p.payoff > other.payoff || p.payoff == other.payoff && p.lot > other.lot
}

func (t *topPulls) add(arm int, payoff float64) {
	if len(t.pulls) < topSize || payoff >= t.pulls[topSize-1].payoff {
		t.insert(arm, payoff)
	}
}

func (t *topPulls) insert(arm int, payoff float64) {
	pull := topPull{payoff: payoff, lot: t.lots.Uint64(), arm: arm}
	if len(t.pulls) == topSize {
		if !pull.beats(t.pulls[topSize-1]) {
			return
		}
		t.pulls = t.pulls[:topSize-1]
	}
	place := sort.Search(len(t.pulls), func(i int) bool { return pull.beats(t.pulls[i]) })
	t.pulls = slices.Insert(t.pulls, place, pull)
}

// first returns the best n of sorted pulls, or all where there are fewer.
func first(pulls []topPull, n int) []topPull {
	return pulls[:min(n, len(pulls))]
}

// ties counts the sorted pulls that equal the first.
func ties(pulls []topPull) int {
	return sort.Search(len(pulls), func(i int) bool { return pulls[i].payoff < pulls[0].payoff })
}

// gaps returns the distances between the distinct payoffs of sorted pulls.
func gaps(pulls []topPull) []float64 {
	var distances []float64
	for i := 1; i < len(pulls); i++ {
		if gap := pulls[i-1].payoff - pulls[i].payoff; gap > 0 {
			distances = append(distances, gap)
		}
	}
	return distances
}
