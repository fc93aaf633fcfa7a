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
	// A pull this many spans below the best earns half the height of its rank.
	halvingSpans = 3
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
	// quartile is the payoff a quarter of the way down, as of the last survey.
	quartile float64
}

// climb is what an arm has to show on the ladder.
type climb struct{ height, ties float64 }

func newRungs() rungs {
	return rungs{best: policy.NoSolution, runnerUp: policy.NoSolution, quartile: policy.NoSolution, ties: map[int]float64{}}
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
	if r.quartile == policy.NoSolution {
		return r.best - r.runnerUp
	}
	return r.best - min(r.quartile, r.runnerUp)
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

// survey fills in each arm's climb and returns the sum of the heights. They are scaled so that
// their squares have the same sum, which makes them about as noisy as counts of events.
func (r *rungs) survey(pulls float64, climbs []climb) (heights float64) {
	clear(climbs)
	if len(r.top) == 0 {
		return 0
	}
	r.quartile = r.top[min(len(r.top)-1, int(pulls/4))].payoff
	ground, span := min(pulls, ladderSize)+1, r.span()
	var squares float64
	for above := 0; above < len(r.top); {
		payoff, equal := r.top[above].payoff, 1
		for above+equal < len(r.top) && r.top[above+equal].payoff == payoff {
			equal++
		}
		// A value that comes up again and again is a plateau more than a sign of better ones.
		repeats := float64(equal)
		height := math.Log(ground/(float64(above)+(repeats+1)/2)) / (1 + (r.best-payoff)/span/halvingSpans) / math.Sqrt(math.Sqrt(repeats))
		for _, rung := range r.top[above : above+equal] {
			climbs[rung.arm].height += height
		}
		heights, squares, above = heights+repeats*height, squares+repeats*height*height, above+equal
	}
	scale := heights / squares
	for arm := range climbs {
		climbs[arm].height *= scale
	}
	for arm, ties := range r.ties {
		climbs[arm].ties = ties
	}
	return heights * scale
}
