package forecast

import (
	"math/rand/v2"
	"slices"
	"sort"
)

const topSize = 64

// topPulls keeps the best pulls of the arms whose pulls are independent.
type topPulls struct {
	// pulls is sorted, best first.
	pulls []topPull
	// ties counts the pulls that equal the first, which may be more than are kept.
	ties int64
	lots rand.PCG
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
		t.insert(topPull{payoff: payoff, lot: t.lots.Uint64(), arm: arm})
	}
}

func (t *topPulls) insert(pull topPull) {
	switch {
	case len(t.pulls) == 0 || pull.payoff > t.pulls[0].payoff:
		t.ties = 1
	case pull.payoff == t.pulls[0].payoff:
		t.ties++
	}
	if len(t.pulls) == topSize {
		if !pull.beats(t.pulls[topSize-1]) {
			return
		}
		t.pulls = t.pulls[:topSize-1]
	}
	place := sort.Search(len(t.pulls), func(i int) bool { return pull.beats(t.pulls[i]) })
	t.pulls = slices.Insert(t.pulls, place, pull)
}

// first returns the best n pulls, or all where there are fewer.
func (t *topPulls) first(n int) []topPull {
	return t.pulls[:min(n, len(t.pulls))]
}
