package ladder

import (
	"math"
	"slices"
	"sort"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// The ladder has room for this many pulls; the rest stand on the ground.
	ladderSize = 256
	// A pull this many spans below the best is a quarter as near.
	nearSpans = 2
	// No distance between two payoffs overflows in spans of this size.
	leastSpan = 1e-280
)

// rung is a payoff on the ladder, with the arm that reached it.
type rung struct {
	payoff float64
	arm    int
}

// rungs is the ladder: the best pulls of all samplers.
type rungs struct {
	top []rung // best first
	// Best and runnerUp are the two best distinct payoffs.
	best, runnerUp float64
	// The pulls that equal the best, by arm.
	ties map[int]float64

	// As of the last survey: the payoff a quarter of the way down, and what the arms have earned.
	// Nearness goes by value alone, and height by value and rank.
	quartile         float64
	nearness, height credit
}

func newRungs(arms int) rungs {
	return rungs{
		best: policy.NoSolution, runnerUp: policy.NoSolution, quartile: math.Inf(1), ties: map[int]float64{},
		nearness: credit{sums: make([]float64, arms)}, height: credit{sums: make([]float64, arms)},
	}
}

func (r *rungs) add(arm int, payoffs []float64) {
	floor, ties := policy.NoSolution, 0.0
	for _, payoff := range payoffs {
		switch {
		case payoff < r.best:
			if payoff > r.runnerUp {
				r.runnerUp = payoff
			}
		case payoff > r.best:
			r.best, r.runnerUp, ties = payoff, r.best, 1
			clear(r.ties)
		case payoff > policy.NoSolution:
			ties++
		}
		if len(r.top) == ladderSize {
			floor = r.top[ladderSize-1].payoff
		}
		if payoff > floor {
			kept := r.top[:min(len(r.top), ladderSize-1)]
			r.top = slices.Insert(kept, countReaching(kept, payoff), rung{payoff, arm})
		}
	}
	if ties > 0 {
		r.ties[arm] += ties
	}
}

func countReaching(top []rung, payoff float64) int {
	return sort.Search(len(top), func(i int) bool { return top[i].payoff < payoff })
}

// span is the unit of distance: from the best down to the upper quartile, or to the runner-up if
// that is lower. It is 1 while all solutions are equal.
func (r *rungs) span() float64 {
	if r.runnerUp == policy.NoSolution {
		return 1
	}
	return max(leastSpan, r.best-min(r.quartile, r.runnerUp))
}

// lead is how many spans a payoff is above the ladder. Samplers that only repeat one value trail without end.
func (r *rungs) lead(payoff float64) float64 {
	switch {
	case payoff <= r.best:
		return 0
	case r.runnerUp == policy.NoSolution:
		return math.Inf(1)
	}
	return (payoff - r.best) / r.span()
}

// survey takes the number of finished pulls.
func (r *rungs) survey(pulls float64) {
	if len(r.top) == 0 {
		return
	}
	r.quartile = r.top[min(len(r.top)-1, int(pulls/4))].payoff
	r.nearness.reset()
	r.height.reset()
	ground, unit := min(pulls, ladderSize)+1, nearSpans*r.span()
	for above, equal := 0, 0; above < len(r.top); above += equal {
		payoff := r.top[above].payoff
		for equal = 1; above+equal < len(r.top) && r.top[above+equal].payoff == payoff; {
			equal++
		}
		distance := 1 + (r.best-payoff)/unit
		nearness := 1 / (distance * distance)
		if equal > 1 { // A value that comes up again and again is a plateau more than a sign of better ones.
			nearness /= math.Cbrt(float64(equal))
		}
		height := nearness * math.Sqrt(math.Log(ground/(float64(above)+float64(equal+1)/2)))
		for _, rung := range r.top[above : above+equal] {
			r.nearness.add(rung.arm, nearness)
			r.height.add(rung.arm, height)
		}
	}
}

// credit sums what pulls earn, in a unit that makes the sums about as noisy as counts of events:
// the one in which the earnings and their squares have the same total.
type credit struct {
	sums         []float64 // by arm
	sum, squares float64
}

func (c *credit) reset() {
	clear(c.sums)
	c.sum, c.squares = 0, 0
}

func (c *credit) add(arm int, earned float64) {
	c.sums[arm] += earned
	c.sum += earned
	c.squares += earned * earned
}

func (c *credit) of(arm int) float64 { return c.inEvents(c.sums[arm]) }

func (c *credit) total() float64 { return c.inEvents(c.sum) }

func (c *credit) inEvents(earned float64) float64 {
	if earned == 0 {
		return 0
	}
	return earned * c.sum / c.squares
}
