package lengths

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

// review is what the verdicts of one Review share.
type review struct {
	*timer
	// best includes the running runs.
	best float64
	// waiting counts the unstarted arms for which no slot is about to be free.
	waiting int
	// others is set where an arm that the inner policy judges could use a slot.
	others bool
	// roundSlots is what one pull of each arm takes.
	roundSlots int
}

// Review implements policy.Timer.
func (t *timer) Review() (stop []int) {
	if t.satisfy {
		return t.reviewRestarts()
	}
	running := t.now.Running
	order := make([]int, len(running))
	for i := range order {
		order[i] = i
	}
	// The youngest come first, and among runs of about one age the worst.
	bracket := func(i int) float64 { return math.Floor(math.Log2(running[i].Seconds / t.span())) }
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(bracket(a), bracket(b)), cmp.Compare(latest(&running[a]), latest(&running[b])),
			cmp.Compare(running[a].Seconds, running[b].Seconds))
	})
	v := t.newReview()
	ahead := map[int]int{} // By arm, the runs that are older or better than the one at hand.
	for _, run := range running {
		ahead[run.Arm]++
	}
	for place, i := range order {
		run := &running[i]
		ahead[run.Arm]--
		// Half of the slots are kept for long runs, until one has shown what they give.
		long := len(order)-place <= max(1, t.now.Slots/2)
		if run.Stoppable && !v.spares(run, ahead[run.Arm]) && v.stops(run, long) {
			stop = append(stop, i)
			v.waiting--
		}
	}
	return stop
}

func (t *timer) newReview() *review {
	t.survey()
	v := &review{timer: t, best: t.best, waiting: t.waiting() - t.now.Stopping}
	for i := range t.now.Running {
		v.best = max(v.best, latest(&t.now.Running[i]))
	}
	for i := range t.arms {
		a := &t.arms[i]
		if !a.aside {
			v.roundSlots += a.Slots
		}
		v.others = v.others || t.isOther(i) && !a.aside
		// An improver waits for a first solution, which may take a stop.
		if a.Improver && !a.Dropped && t.now.Kept == policy.NoSolution && t.now.Stopping == 0 {
			v.waiting = max(v.waiting, 1)
		}
	}
	return v
}

// spares keeps an arm's foremost runs going where slots are plenty, since a slow starter may yet win.
func (v *review) spares(run *policy.Run, ahead int) bool {
	r := v.evidence.of[run.Arm]
	kept := math.Floor(sparedShare * float64(v.now.Slots) / float64(max(1, v.roundSlots)))
	return r != nil && !r.ends && v.waiting <= 0 && run.Blocking == 0 && float64(ahead) < kept
}

// stops applies the rules in their order of rank. Long is set for a run on a slot that is kept for long ones.
func (v *review) stops(run *policy.Run, long bool) bool {
	a, r := &v.arms[run.Arm], v.evidence.of[run.Arm]
	// A young pull may be stopped only where a run of its arm has lasted long, and none has ended so soon.
	mayEndQuickly := r == nil || a.shortest <= v.quickSeconds()
	switch {
	case run.Seconds <= v.quickSeconds() && (mayEndQuickly || a.longest == 0 && r.longest < sameAge*run.Seconds):
		return false
	case len(run.Curve) == 0:
		// Only an arm that shows its values early can be overdue with one.
		return r != nil && a.showsProgress && v.evidence.explored && r.outlasts(run.Seconds) && v.fallsShort(r, run)
	case closesIn(run, v.best, v.timeLeft()):
		return v.holdsUp(run, 0.9)
	case run.Fragile && latest(run) > v.now.Kept:
		return v.holdsUp(run, 0.7)
	case v.holdsUp(run, 0.5):
		return true
	case a.pulls == 0 && run.Seconds < 2*run.Curve[0].Seconds:
		return false // A late starter has yet to show how it goes on, or is about to end.
	case run.Seconds >= v.trialSeconds() && (v.waiting > 0 && a.pulls == 0 || run.BlocksTrial || run.Blocking >= run.Seconds/2):
		return true
	case r == nil:
		return v.turnIsOver(a, run)
	case v.others && v.yieldsToOthers(a, run):
		return true
	}
	return v.loses(r, run, long)
}

// holdsUp reports that an arm still waits for a slot when a share of the budget is spent.
func (v *review) holdsUp(run *policy.Run, share float64) bool {
	return (v.waiting > 0 || run.BlocksTrial) && run.Seconds >= v.trialSeconds() && v.now.Spent >= share*v.budget()
}

// turnIsOver judges an improver, or a straggler of a quick arm. A new run of an improver starts from
// the best, so it waits less once it has been beaten.
func (v *review) turnIsOver(a *arm, run *policy.Run) bool {
	patience := max(v.turn(a), run.Seconds/2)
	if latest(run) < v.best {
		patience /= 2
	}
	return stall(run) > patience && v.timeLeft() > v.trialSeconds()
}

// yieldsToOthers frees a slot for the other arms: for their trial, or because they hold the best.
func (v *review) yieldsToOthers(a *arm, run *policy.Run) bool {
	switch {
	case run.Seconds < v.trialSeconds() || v.now.Stopping > 0 || !v.othersAreDue() || len(v.now.Running) < v.now.Slots/a.Slots:
		return false
	case a.pulls == 0 && v.othersCost() < v.trialSeconds()/2:
		return true
	}
	return latest(run) < v.best && v.othersLead() && (stall(run) > run.Seconds/2 || v.othersCost()+v.now.Left < v.budget()/2)
}

// rival finds the best anytime arm, by some measure, of those that could have a run's slot, or nil.
func (v *review) rival(run *policy.Run, measure func(*record) float64) (best *record) {
	for _, r := range v.evidence.anytime {
		if (best == nil || measure(r) > measure(best)) && !v.arms[r.arm].aside && (run.Suits == nil || run.Suits(r.arm)) {
			best = r
		}
	}
	return best
}

// loses compares a run of an anytime arm with a new run of the best such arm.
func (v *review) loses(r *record, run *policy.Run, long bool) bool {
	if v.evidence.explored {
		return v.fallsShort(r, run)
	}
	leader := v.rival(run, func(r *record) float64 { return r.standing })
	switch {
	case leader == nil:
		return false
	case !long && r.outlasts(run.Seconds):
		return v.fallsShort(r, run)
	case run.Seconds < v.trialSeconds() || long && (r == leader || v.isSecondTurn(run)):
		return false
	case !long && stall(run) > 0.9*run.Seconds && !leader.repeats:
		return true
	}
	// A new run would end younger than this one, so it is compared at an age that is less by that factor.
	age := run.Seconds * v.timeLeft() / (run.Seconds + v.timeLeft())
	return leader.standingAt(min(age, leader.longest)) > standing(run, run.Seconds)+trialMargin*v.evidence.unit
}

// fallsShort compares the rate that a run can still have with that of a new one.
func (v *review) fallsShort(r *record, run *policy.Run) bool {
	if v.arms[r.arm].pulls > 0 && r.planned.runs == 0 && r.longest*sameAge < v.evidence.longest {
		return false // It is the second chance of an arm that was stopped young.
	}
	rate := v.prospect(r, run) + margin + earlyMargin/v.evidence.longRuns
	// A restart in the hope of learning more is not worth the run that has come furthest.
	mayRestart := r.outlasts(run.Seconds) && !r.repeats && !v.arms[r.arm].aside
	rival := v.rival(run, func(r *record) float64 { return r.surest })
	return rival != nil && rate < rival.surest || mayRestart && rate < r.rate
}

// isSecondTurn is true for a run whose arm had been tried when it began.
func (v *review) isSecondTurn(run *policy.Run) bool {
	return v.arms[run.Arm].pulls > 0 && v.elapsed()-run.Seconds > v.trialSeconds()/2
}
