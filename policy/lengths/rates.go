package lengths

import (
	"math"
	"slices"
	"sort"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/normal"
)

// A rate is the logarithm of what a run is expected to gain over the best, per unit of cost.

// rate works out the stage at which new runs of each arm promise most.
func (t *timer) rate() {
	e := &t.evidence
	if e.best > policy.NoSolution && t.budget() < math.Inf(1) {
		e.fitStages()
	}
	for _, r := range e.anytime {
		r.standing, r.rate, r.planned = r.standingAt(r.longest/sameAge), math.Inf(-1), stage{age: r.longest}
		r.surest = math.Inf(-1)
		for _, s := range r.stagesUpTo(t.timeLeft()) {
			if r.repeats && s.runs > 0 {
				continue
			}
			if rate := t.rateOf(r, s, s.seconds); rate > r.rate {
				r.planned, r.rate = s, rate
			}
			if s.runs > 0 && !t.arms[r.arm].aside {
				s.doubt = 0
				r.surest = max(r.surest, t.rateOf(r, s, s.seconds))
			}
		}
	}
}

// rateOf is the rate of a run that reaches a stage in so many seconds. A doubtful mean counts as
// higher, the more so the more runs the budget still has room for.
func (t *timer) rateOf(r *record, s stage, seconds float64) float64 {
	const mostRuns, leastSpread = 50, 1e-9
	e := &t.evidence
	// Young runs vary widely, but mostly downwards, so their variance counts only up to that of the longest.
	variance, doubt := min(s.variance, e.widest), s.doubt
	if s.runs > 0 {
		doubt = min(doubt, e.widest)
	}
	bonus := optimism * math.Sqrt(doubt*math.Log1p(t.now.Left/max(s.seconds, t.budget()/mostRuns)))
	spread := math.Sqrt(variance) + leastSpread
	gain := math.Log(s.chance*spread) + normal.LogExcess(-(s.mean+bonus)/spread)
	return gain - math.Log(seconds*float64(t.arms[r.arm].Slots))
}

// index ranks an arm for a new run. Pending runs lessen the doubt, which spreads many slots over the arms.
func (t *timer) index(r *record) float64 {
	if !t.evidence.explored {
		return r.standing
	}
	if math.IsInf(r.rate, -1) {
		return r.rate
	}
	s := r.planned
	s.doubt *= (s.runs + 0.5) / (s.runs + 0.5 + float64(t.arms[r.arm].pending))
	return t.rateOf(r, s, s.seconds)
}

// prospect is the best rate that a running run can still have. It is infinite where the stages cannot
// tell: for a run that is too young or too old, or that has beaten the best since they were fitted.
func (t *timer) prospect(r *record, run *policy.Run) float64 {
	e := &t.evidence
	stages := r.stagesUpTo(run.Seconds + t.timeLeft())
	passed := slices.IndexFunc(stages, func(s stage) bool { return s.age > (run.Seconds-run.Unheard)*judgeFactor })
	if passed < 1 || latest(run) > e.best {
		return math.Inf(1)
	}
	now, held := stages[passed-1], e.height(latest(run))
	lead := held - now.mean
	if then := at(run.Curve, now.age); then > policy.NoSolution {
		lead = e.height(then) - now.mean
	}
	rate, carry := math.Inf(-1), 1.0
	for _, s := range stages[passed:] {
		carry *= s.carry
		if len(run.Curve) == 0 {
			s.chance = (s.chance - now.chance) / (1 - now.chance)
		} else {
			s.chance, s.mean = 1, max(s.mean+carry*lead, held)
			least := 0.0
			if s.runs == 0 {
				least = surprise * surprise * s.variance
			}
			s.variance, s.doubt = max(s.variance-carry*carry*now.variance, least), max(s.doubt-carry*carry*now.doubt, 0)
		}
		rate = max(rate, t.rateOf(r, s, max(s.seconds-run.Seconds, run.Seconds*(judgeFactor-1))))
	}
	return rate
}

// outlasts reports that a run of the arm went well past an age, or ended by itself after it.
func (r *record) outlasts(age float64) bool {
	return r.longest > age*sameAge || r.ends && r.longest > age
}

// standingAt is the median of where an arm's runs stood at an age.
func (r *record) standingAt(age float64) float64 {
	var standings []float64
	for i := range r.runs {
		if run := &r.runs[i]; i == 0 || run.Seconds >= age || !run.Cut {
			standings = append(standings, standing(run, min(age, run.Seconds)))
		}
	}
	sort.Float64s(standings)
	return (standings[len(standings)/2] + standings[(len(standings)-1)/2]) / 2
}

// standing is a run's payoff at an age, with credit for how fast it was gaining.
func standing(run *policy.Run, age float64) float64 {
	return at(run.Curve, age) + momentum*slope(run, age)
}
