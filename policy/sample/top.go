// Package sample summarizes any number of payoffs in bounded space. The same payoffs in the same
// order always give the same summary.
package sample

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/jackpot-search/jackpot/policy"
)

// Top keeps the best of the pulls that it is given. The zero value is empty.
type Top struct {
	// Pulls is sorted, best first. Callers only read it.
	Pulls  []Pull
	random rand.PCG
}

// Pull is a payoff with the arm that gave it.
type Pull struct {
	Payoff float64
	Arm    int
	// tieBreak orders equal payoffs at random, so that the earliest do not keep their places for good.
	tieBreak uint64
}

func (p Pull) beats(other Pull) bool {
	return p.Payoff > other.Payoff || p.Payoff == other.Payoff && p.tieBreak > other.tieBreak
}

// Add keeps a pull if it has a solution and is among the best size. Size is the same in every call.
func (t *Top) Add(size, arm int, payoff float64) {
	if len(t.Pulls) < size || payoff >= t.Pulls[size-1].Payoff {
		t.insert(size, arm, payoff)
	}
}

func (t *Top) insert(size, arm int, payoff float64) {
	pull := Pull{Payoff: payoff, Arm: arm, tieBreak: t.random.Uint64()}
	if payoff == policy.NoSolution || len(t.Pulls) == size && !pull.beats(t.Pulls[size-1]) {
		return
	}
	kept := t.Pulls[:min(len(t.Pulls), size-1)]
	t.Pulls = slices.Insert(kept, sort.Search(len(kept), func(i int) bool { return pull.beats(kept[i]) }), pull)
}
