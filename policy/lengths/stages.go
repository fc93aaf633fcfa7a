package lengths

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

// Runs are compared at ages that double. From one to the next, a run keeps a share of its lead over
// the others of its arm, and gains a random amount. Those that were stopped thus still count for the
// later ages, by what the others gained from there on.

// stage is what the runs of one arm are like at an age. Payoffs are given as heights.
type stage struct {
	age float64
	// runs counts those that got so far, or ended by themselves before. seconds is the mean cost of one.
	runs, seconds float64
	// chance is the chance of a payoff by then. shown is false until a run has had one.
	chance float64
	shown  bool
	// mean and variance are of such a payoff, and doubt is the variance of that mean.
	mean, variance, doubt float64
	// carry is the share that is left of a lead at the stage before, less one standard error.
	carry float64
}

// height is a payoff's lead over the best, in units. It is bounded, so that its square stays finite.
func (e *evidence) height(payoff float64) float64 {
	const farthest = 1e9
	return min(max((payoff-e.best)/e.unit, -farthest), farthest)
}

// pairs holds the means of pairs of heights, and the sums of their deviations' products.
type pairs struct{ count, x, y, xx, xy, yy float64 }

func (p *pairs) add(x, y float64) {
	dx, dy := x-p.x, y-p.y
	p.count++
	p.x, p.y = p.x+dx/p.count, p.y+dy/p.count
	p.xx, p.xy, p.yy = p.xx+dx*(x-p.x), p.xy+dx*(y-p.y), p.yy+dy*(y-p.y)
}

// pool adds another arm's deviations from its own means. The count is then their degrees of freedom.
func (p *pairs) pool(arm pairs) {
	p.count, p.xx, p.xy, p.yy = p.count+max(arm.count-1, 0), p.xx+arm.xx, p.xy+arm.xy, p.yy+arm.yy
}

// unexplained sums the squares of what is left of the later heights, once a share of the earlier is kept.
func (p pairs) unexplained(carry float64) float64 { return max(0, p.yy-2*carry*p.xy+carry*carry*p.xx) }

// step is what an arm's runs did between two ages.
type step struct {
	runs, seconds float64
	// both has the runs with a payoff at both ages, and later has, as y alone, all payoffs at the second.
	both, later pairs
}

func (e *evidence) stepOf(r *record, from, to float64) (s step) {
	for i := range r.runs {
		run := &r.runs[i]
		if !r.countsFor(run, from, to) {
			continue
		}
		s.runs, s.seconds = s.runs+1, s.seconds+max(0, min(to, run.Seconds)-from)
		if payoff := at(run.Curve, to); payoff > policy.NoSolution {
			s.later.add(0, e.height(payoff))
			if before := at(run.Curve, from); from > 0 && before > policy.NoSolution {
				s.both.add(e.height(before), e.height(payoff))
			}
		}
	}
	return s
}

// countsFor reports whether a run says what runs are like at the later of two ages.
func (r *record) countsFor(run *policy.Run, from, to float64) bool {
	switch {
	case run.Seconds*reachFactor >= to:
		return true
	case !run.Cut:
		// One that ended by itself would have gained no more, but says nothing of runs that go on.
		return run.Seconds > from || r.ends && len(run.Curve) > 0
	}
	// A solver that shows only its result would otherwise count for no stage.
	return len(run.Curve) > 0 && !showsProgress(run) && run.Curve[0].Seconds > from
}

// habit is what all arms do between two ages. An arm with few runs is taken to do the same.
type habit struct {
	gain, carry, carryError float64
	// noise is the variance of the gain, variance that of a height, and top the best arm's mean height.
	noise, variance, top float64
	// arrival is the chance that a run without a payoff finds one.
	arrival float64
}

// habitOf counts one guessed run among the real ones. The more that runs gain, the less of its lead it keeps.
func (e *evidence) habitOf(steps []step) habit {
	const guessedArrival = 0.3
	h := habit{top: e.height(e.poorestStart)}
	var both, later pairs
	var gainers, silent, arrived float64
	for _, s := range steps {
		both.pool(s.both)
		later.pool(s.later)
		silent, arrived = silent+s.runs-s.both.count, arrived+s.later.count-s.both.count
		if s.both.count > 0 {
			gainers++
			h.gain += (s.both.y - s.both.x - h.gain) / gainers
		}
		if s.later.count > 0 {
			h.top = max(h.top, s.later.y)
		}
	}
	guess := 1 / (1 + fading*h.gain)
	h.carry = min(max((both.xy+guess)/(both.xx+1), 0), 1)
	h.noise = (both.unexplained(h.carry) + 1 - guess*guess) / (both.count + 1)
	h.carryError = math.Sqrt(h.noise / (both.xx + 1))
	h.variance, h.arrival = (later.yy+1)/(later.count+1), (arrived+guessedArrival)/(silent+1)
	return h
}

// fitStages gives each arm its stages, from the first payoff of any run to the longest run. An arm
// whose runs may go on past that gets one more.
func (e *evidence) fitStages() {
	const mostHalvings = 10
	age := e.longest
	for i := 0; i < mostHalvings && age/2 >= e.firstShown; i++ {
		age /= 2
	}
	steps := make([]step, len(e.anytime))
	for from := 0.0; from <= e.longest && from < age; from, age = age, 2*age {
		for i, r := range e.anytime {
			steps[i] = e.stepOf(r, from, age)
		}
		h := e.habitOf(steps)
		for i, r := range e.anytime {
			if age <= e.longest || !r.ends && r.longest*sameAge >= e.longest {
				r.stages = append(r.stages, e.nextStage(r, age, steps[i], h))
			}
			if age == e.longest {
				e.widest = max(e.widest, r.stages[len(r.stages)-1].variance)
			}
		}
	}
}

func (e *evidence) nextStage(r *record, age float64, s step, h habit) stage {
	const arrivalWeight, behind = 2, 2
	var last stage
	if len(r.stages) > 0 {
		last = r.stages[len(r.stages)-1]
	}
	next := stage{age: age, runs: s.runs, seconds: last.seconds + age - last.age, shown: true, carry: max(0, h.carry-h.carryError)}
	if s.runs > 0 {
		next.seconds = last.seconds + s.seconds/s.runs
	}
	arrival := (s.later.count - s.both.count + arrivalWeight*h.arrival) / (s.runs - s.both.count + arrivalWeight)
	next.chance = last.chance + (1-last.chance)*arrival

	switch {
	case s.later.count > 0:
		// The runs that got here may have been the better ones, so their mean is corrected by how far they
		// led at the stage before. Those that have their first payoff here have no such lead.
		share, squared := s.both.count/s.later.count, h.carry*h.carry
		noise := (s.both.unexplained(h.carry) + habitWeight*h.noise) / (max(s.both.count-1, 0) + habitWeight)
		variance := (s.later.yy + habitWeight*h.variance) / (s.later.count - 1 + habitWeight)
		next.mean = s.later.y + share*h.carry*(last.mean-s.both.x)
		next.variance = share*(squared*last.variance+noise) + (1-share)*variance
		next.doubt = share*(squared*last.doubt+noise/max(s.both.count, 1)) + (1-share)*next.variance/s.later.count
	case last.shown:
		// The arm was always stopped sooner. It may gain what others did, or go on at its own pace.
		run := &r.runs[0]
		reached := e.height(latest(run))
		own := momentum * (reached - e.height(latest(run)-slope(run, run.Seconds)))
		gain := max(min(h.gain, max(h.top-last.mean, 0)+overtake), own) * min(max(math.Log2(age/run.Seconds), 0), 1)
		doubt := math.Sqrt(last.doubt) + gainDoubt*gain
		next.mean, next.variance, next.doubt = last.mean+gain, h.carry*h.carry*last.variance+h.noise, doubt*doubt
		if then := at(run.Curve, last.age); then > policy.NoSolution {
			next.mean += reached - e.height(then) // It was stopped between the two stages.
		}
	default:
		next.shown, next.mean, next.variance, next.doubt = false, h.top-behind*math.Sqrt(h.variance), h.variance, h.variance
	}
	return next
}

// stagesUpTo returns the stages that a run can reach by an age. The last may lie between two.
func (r *record) stagesUpTo(age float64) []stage {
	for i := 1; i < len(r.stages); i++ {
		a, b := r.stages[i-1], r.stages[i]
		if b.age <= age {
			continue
		}
		if a.age >= age {
			return r.stages[:i]
		}
		mix := func(from, to float64) float64 { return from + (to-from)*math.Log2(age/a.age) }
		if a.shown {
			b.mean = mix(a.mean, b.mean)
		}
		b.seconds = a.seconds + (b.seconds-a.seconds)*(age/a.age-1)
		b.age, b.chance, b.carry = age, mix(a.chance, b.chance), mix(1, b.carry)
		b.variance, b.doubt = mix(a.variance, b.variance), mix(a.doubt, b.doubt)
		return append(r.stages[:i:i], b)
	}
	return r.stages
}
