package ladder

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	// The ladder has room for this many pulls; the rest stand on the ground.
	ladderSize = 256
	// A pull this many spans below the best is a quarter as near.
	nearSpans = 2
	// No distance between two payoffs overflows in spans of this size.
	leastSpan = 1e-280
)

// rungs is the ladder: the best pulls of all samplers.
type rungs struct {
	top sample.Top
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
	ties := 0.0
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
		r.top.Add(ladderSize, arm, payoff)
	}
	if ties > 0 {
		r.ties[arm] += ties
	}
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
	if len(r.top.Pulls) == 0 {
		return
	}
	r.quartile = r.top.Pulls[min(len(r.top.Pulls)-1, int(pulls/4))].Payoff
	r.nearness.reset()
	r.height.reset()
	ground, unit := min(pulls, ladderSize)+1, nearSpans*r.span()
	for above, equal := 0, 0; above < len(r.top.Pulls); above += equal {
		payoff := r.top.Pulls[above].Payoff
		for equal = 1; above+equal < len(r.top.Pulls) && r.top.Pulls[above+equal].Payoff == payoff; {
			equal++
		}
		distance := 1 + (r.best-payoff)/unit
		nearness := 1 / (distance * distance)
		if equal > 1 { // A value that comes up again and again is a plateau more than a sign of better ones.
			nearness /= math.Cbrt(float64(equal))
		}
		height := nearness * math.Sqrt(math.Log(ground/(float64(above)+float64(equal+1)/2)))
		for _, rung := range r.top.Pulls[above : above+equal] {
			r.nearness.add(rung.Arm, nearness)
			r.height.add(rung.Arm, height)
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
