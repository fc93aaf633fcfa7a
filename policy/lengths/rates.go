package lengths

import (
	"math"
	"sort"

	"github.com/jackpot-search/jackpot/policy"
)

// Only a run near the best has a chance to beat it, and that chance falls about exponentially with
// the distance. So a payoff is worth exp((payoff - best) / unit), and a rate is worth per second.

// worth is capped, since a forecast far above the best is not to be believed.
func (e *evidence) worth(payoff float64) float64 {
	if payoff == policy.NoSolution {
		return 0
	}
	return math.Exp(min(1, max(-600, (payoff-e.best)/e.unit)))
}

// olderThan gives the runs of an arm that went well past an age, or that ended by themselves after it.
func (r *record) olderThan(age float64) []policy.Run {
	if !r.ends && r.longest <= age*sameAge {
		return nil
	}
	return r.runs[:sort.Search(len(r.runs), func(i int) bool { return r.runs[i].Seconds <= age })]
}

// rate works out what new runs of each arm promise, at the best of the lengths that halve the longest.
func (t *timer) rate() {
	const halvings, hopeless = 16, 4
	e := &t.evidence
	for _, r := range e.anytime {
		r.standing = r.standingAt(r.longest / sameAge)
		r.known, r.hoped = plan{r.longest, math.Inf(-1)}, plan{r.longest, math.Inf(-1)}
		if !r.ends {
			r.hoped = t.hope(r, &r.runs[0], 0)
		}
	}
	longest := min(e.longest, t.timeLeft())
	for halved, top := 0, math.Inf(-1); halved < halvings; halved++ {
		length := math.Ldexp(longest, -halved)
		// Where short runs all end alike, no number of them reaches further.
		narrow := *e
		narrow.unit = min(e.unit, widthLimit*e.widthAt(length))
		topHere := math.Inf(-1)
		for _, r := range e.anytime {
			if length < 2*r.longest {
				known := narrow.rateAt(r, min(length, r.longest))
				known.rate -= math.Log(float64(t.arms[r.arm].Slots))
				if topHere = max(topHere, known.rate); known.rate > r.known.rate {
					r.known = known
				}
			}
		}
		if top = max(top, topHere); topHere < top-hopeless {
			break
		}
	}
}

// rateAt is the rate that an arm's runs had up to an age.
func (e *evidence) rateAt(r *record, length float64) plan {
	var worth, seconds float64
	for i := range r.runs {
		worth += e.worth(at(r.runs[i].Curve, length))
		seconds += min(length, r.runs[i].Seconds)
	}
	return plan{length, math.Log(worth / seconds)}
}

// widthAt is the typical difference between runs at an age, or infinity.
func (e *evidence) widthAt(age float64) float64 {
	var sizes []float64
	before := policy.NoSolution
	for _, r := range e.anytime {
		for i := 0; i < len(r.runs) && r.runs[i].Seconds >= age; i++ {
			payoff := at(r.runs[i].Curve, age)
			if size := math.Abs(payoff - before); size > 0 && size < math.Inf(1) {
				sizes = append(sizes, size)
			}
			before = payoff
		}
	}
	if len(sizes) < 2 {
		return math.Inf(1)
	}
	return median(sizes)
}

// standingAt is the median of where an arm's runs stood at an age.
func (r *record) standingAt(age float64) float64 {
	var standings []float64
	for i := range r.runs {
		if run := &r.runs[i]; i == 0 || run.Seconds >= age || !run.Cut {
			standings = append(standings, standing(run, min(age, run.Seconds)))
		}
	}
	return median(standings)
}

// standing is a run's payoff at an age, with credit for how fast it was gaining.
func standing(run *policy.Run, age float64) float64 {
	return at(run.Curve, age) + momentum*slope(run, age)
}

// doubt is what an arm's rate is raised by: much while it has few runs and the budget has room for many.
func (t *timer) doubt(r *record) float64 {
	a := &t.arms[r.arm]
	runs := a.cost/float64(a.Slots)/r.known.seconds + float64(max(0, a.pending-1))
	return optimism * math.Sqrt(math.Log1p(t.now.Left/r.known.seconds)/(runs+0.5))
}

// index ranks an arm for a new run, and says how long that would last.
func (t *timer) index(r *record) (index, seconds float64) {
	if !t.evidence.explored {
		return r.standing, t.timeLeft()
	}
	const lastResort = 1e6
	index = r.known.rate + t.doubt(r)
	if r.repeats {
		index -= lastResort
	}
	if t.arms[r.arm].pending == 0 && r.hoped.rate > index {
		return r.hoped.rate, r.hoped.seconds
	}
	return index, r.known.seconds
}

// hope is the best rate of a run that goes on past all of its arm's, where spent is the age from which
// it is paid for. It may keep its own slope, or gain what other arms did, and somewhat more.
func (t *timer) hope(r *record, run *policy.Run, spent float64) plan {
	e, age := &t.evidence, run.Seconds
	best := plan{age, math.Inf(-1)}
	from := latest(run)
	if from == policy.NoSolution {
		from = e.poorestStart
	}
	last := min(max(2*age, e.longest), spent+t.timeLeft())
	for length := last; length > age*sameAge || length == last && length > age && spent > 0; length /= 2 {
		gained := slope(run, age) * math.Log2(length/age) * momentum
		for _, other := range e.anytime {
			if other != r && other.longest > age {
				gained = max(gained, at(other.runs[0].Curve, length)-max(from, at(other.runs[0].Curve, age)))
			}
		}
		gained *= 1 + youngOptimism*math.Log1p(t.budget()/length)
		worth := e.worth(from+gained) - e.worth(at(run.Curve, spent))
		if rate := math.Log(worth / (length - spent) / float64(t.arms[r.arm].Slots)); rate > best.rate {
			best = plan{length, rate}
		}
	}
	return best
}

// prospect is the logarithm of the best rate that a running run can still have.
func (t *timer) prospect(r *record, run *policy.Run, older []policy.Run) float64 {
	e, age, payoff := &t.evidence, run.Seconds, latest(run)
	best, held := 0.0, e.worth(payoff)
	for length := min(r.longest, age+t.timeLeft()); ; length /= 2 {
		kept := e.persistence(older, age, length)
		worth, seconds := held*surprise, min(age, length-age)
		for i := range older {
			then, later := at(older[i].Curve, age), at(older[i].Curve, length)
			if then > policy.NoSolution && payoff > policy.NoSolution {
				later += kept * (payoff - then)
			}
			worth += max(0, e.worth(later)-held)
			seconds += min(length, older[i].Seconds) - age
		}
		if best = max(best, worth/seconds); length < 2*sameAge*age {
			break
		}
	}
	prospect := math.Log(best/float64(t.arms[r.arm].Slots)) + t.doubt(r)
	return max(prospect, r.hoped.rate)
}

func median(numbers []float64) float64 {
	sort.Float64s(numbers)
	return (numbers[len(numbers)/2] + numbers[(len(numbers)-1)/2]) / 2
}

// persistence is the share of a lead at one age that is left at a later one: the slope of a line
// through the runs that reached both. With few of them it is a guess, which falls with their gain.
func (e *evidence) persistence(runs []policy.Run, age, later float64) float64 {
	const weightOfGuess = 4
	var n, sumX, sumY, sumXX, sumXY float64
	for i := range runs {
		if x := at(runs[i].Curve, age); x > policy.NoSolution && runs[i].Seconds*sameAge >= later {
			x, y := (x-e.best)/e.unit, (at(runs[i].Curve, later)-e.best)/e.unit
			n, sumX, sumY, sumXX, sumXY = n+1, sumX+x, sumY+y, sumXX+x*x, sumXY+x*y
		}
	}
	if n == 0 {
		return 0
	}
	guess := 1 / (1 + fading*(sumY-sumX)/n)
	variance := sumXX - sumX*sumX/n
	if n < 3 || variance < 1e-9*sumXX || variance == 0 {
		return guess
	}
	fitted := min(max((sumXY-sumX*sumY/n)/variance, 0), 1)
	return ((n-2)*fitted + weightOfGuess*guess) / (n - 2 + weightOfGuess)
}
