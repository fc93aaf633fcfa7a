package lengths

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

// A search for an answer shows nothing until it ends, and its run times are heavy-tailed. So the arms
// get equal time, and each spends half of that on ever longer runs, and half on restarts. Of the
// restarts that reach an age, every second goes on to twice that age, which spends the same on each
// length, as in Luby, Sinclair and Zuckerman, "Optimal speedup of Las Vegas algorithms" (1993).

// A long run lasts this many times as long as any before it.
const longGrowth = 4

// restarts is how an arm's finished runs spent their time.
type restarts struct {
	// long is the time of the runs that were by far the longest so far, and short that of the rest.
	long, short float64
	// ended counts the rest by the binary exponent of their length.
	ended map[int]int
	// longUntil is when the long run that was last told its length ends. Forgetting it does no harm.
	longUntil float64
}

func (r *restarts) add(seconds, longest float64) {
	if seconds > 2*longest {
		r.long += seconds
		return
	}
	if r.short += seconds; r.ended == nil {
		r.ended = map[int]int{}
	}
	r.ended[math.Ilogb(seconds)]++
}

// longIsDue reports that the next run should be a long one.
func (r *restarts) longIsDue() bool { return r.long <= r.short }

// endsAt reports whether the next restart to reach an exponent should end there, given more that end
// there, and more that have passed it.
func (r *restarts) endsAt(exponent, ending, passed int) bool {
	for e, count := range r.ended {
		if e > exponent {
			passed += count
		}
	}
	return r.ended[exponent]+ending <= passed
}

// length is for an arm that must be told.
func (r *restarts) length(unit, longest, now float64) float64 {
	if r.longIsDue() && now >= r.longUntil {
		r.longUntil = now + longGrowth*max(unit, longest)
		return r.longUntil - now
	}
	exponent := math.Ilogb(unit)
	for math.Ldexp(1, exponent) < longest && !r.endsAt(exponent, 0, 0) {
		exponent++
	}
	return math.Ldexp(1, exponent)
}

// restartUnit is the length of the shortest restart: a power of two, and no more than a second.
func (t *timer) restartUnit() float64 {
	const share = 0.01
	return math.Ldexp(1, math.Ilogb(min(1, share*t.span())))
}

// chooseRestart picks the arm with the fewest running pulls, and then the least time.
func (t *timer) chooseRestart(ready func(arm int) bool) (policy.Choice, bool) {
	chosen := -1
	if len(t.seen) == 0 {
		return t.Policy.Choose(ready)
	}
	for i := range t.arms {
		a := &t.arms[i]
		if (chosen < 0 || cmp.Or(cmp.Compare(a.pending, t.arms[chosen].pending), cmp.Compare(a.cost, t.arms[chosen].cost)) < 0) && ready(i) {
			chosen = i
		}
	}
	return policy.Choice{Arm: chosen, Pulls: 1}, chosen >= 0
}

func (t *timer) reviewRestarts() (stop []int) {
	running, unit := t.now.Running, t.restartUnit()
	order := make([]int, len(running))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return longestFirst(running[a], running[b]) })
	type level struct{ arm, exponent int }
	older, ending := map[int]int{}, map[level]int{}
	// With slots to spare, the oldest run of each arm is never stopped.
	spare := t.now.Slots > t.started+t.unstarted
	for _, i := range order {
		run, a := &running[i], &t.arms[running[i].Arm]
		here := level{run.Arm, math.Ilogb(run.Seconds)}
		var stops bool
		switch {
		case !run.Stoppable || run.Seconds < unit || t.endsQuickly(a) && run.Seconds < t.quickSeconds():
		case older[run.Arm] == 0 && spare && run.Blocking == 0:
		case older[run.Arm] == 0 && a.restarts.longIsDue():
			// Near the end no new run could get as far.
			stops = run.Seconds >= longGrowth*max(unit, a.longest) && run.Seconds < t.timeLeft()
		default:
			stops = a.restarts.endsAt(here.exponent, ending[here], max(0, older[run.Arm]-1))
		}
		if stops {
			stop = append(stop, i)
			ending[here]++
		} else {
			older[run.Arm]++
		}
	}
	return stop
}
