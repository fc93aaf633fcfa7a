package lengths

import (
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

// Choose implements policy.Policy.
func (t *timer) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	if t.satisfy {
		return t.chooseRestart(ready)
	}
	e := t.survey()
	if len(e.anytime) == 0 {
		if choice, found := t.Policy.Choose(ready); !found || !t.isAhead(&t.arms[choice.Arm]) {
			return choice, found
		}
	}
	if choice, found := t.chooseTrial(ready); found {
		return choice, true
	}
	if len(e.anytime) == 0 || t.othersAreDue() {
		if choice, found := t.chooseOther(ready); found {
			return choice, true
		}
	}
	if chosen := t.likeliest(ready); chosen != nil {
		return policy.Choice{Arm: chosen.arm, Pulls: 1}, true
	}
	return t.Policy.Choose(ready)
}

// chooseTrial finds an arm that has yet to show what it can do. Improvers come last, for a better start.
func (t *timer) chooseTrial(ready func(arm int) bool) (policy.Choice, bool) {
	for _, improvers := range []bool{false, true} {
		if t.waiting() > 0 {
			unstarted := func(arm int) bool { return !t.arms[arm].started() && t.arms[arm].Improver == improvers && ready(arm) }
			if choice, found := t.Policy.Choose(unstarted); found {
				return choice, true
			}
		}
	}
	for _, r := range t.evidence.anytime {
		if t.needsLongerTrial(&t.arms[r.arm]) && ready(r.arm) {
			return policy.Choice{Arm: r.arm, Pulls: 1}, true
		}
	}
	return policy.Choice{}, false
}

// needsLongerTrial is true where an arm was told too short a time to find anything. An arm that can be
// stopped would have been left until it did.
func (t *timer) needsLongerTrial(a *arm) bool {
	return a.Told && a.pulls == 1 && a.pending == 0 && a.best == policy.NoSolution && t.now.Spent < mostTrialShare*t.budget()
}

func (t *timer) chooseOther(ready func(arm int) bool) (policy.Choice, bool) {
	return t.Policy.Choose(func(arm int) bool { return t.isOther(arm) && !t.isAhead(&t.arms[arm]) && ready(arm) })
}

// isAhead keeps an improver from ever longer turns without a gain, while another has had only short ones.
func (t *timer) isAhead(a *arm) bool {
	return a.Improver && a.fruitless > 1 && slices.ContainsFunc(t.seen, func(other int) bool {
		b := &t.arms[other]
		return b.Improver && !b.aside && b.pending == 0 && b.cuts == b.pulls && b.fruitless+1 < a.fruitless
	})
}

// waiting counts the arms that should start before any other gets a further pull. A large grid of
// long arms cannot try them all.
func (t *timer) waiting() int {
	if float64(len(t.evidence.anytime))*t.trialSeconds() >= mostTrialShare*t.budget() {
		return 0
	}
	return t.unstarted
}

// isOther is true for a started arm that the inner policy judges: a quick or a silent one, an
// improver, or one with a timeout of its own.
func (t *timer) isOther(arm int) bool { return t.evidence.of[arm] == nil && t.arms[arm].started() }

// othersAreDue gives the other arms a trial between them, and then a share of the cost: most of it
// while they hold the best.
func (t *timer) othersAreDue() bool {
	share := trailingShare
	if t.othersLead() {
		share = leadingShare
	}
	return t.othersCost() < max(share*t.now.Spent, min(t.trialSeconds(), t.now.Spent/2))
}

// othersLead reports that the other arms hold the best. A long improver may be stuck for good, so its
// lead lapses unless it gains.
func (t *timer) othersLead() bool {
	if t.best <= t.evidence.best || t.evidence.of[t.holder] != nil {
		return false
	}
	holder := &t.arms[t.holder]
	return !holder.Improver || holder.cuts == 0 || t.costSinceBest < droughtShare*t.budget()
}

// othersCost takes the anytime arms to have kept their share of the slots since the survey.
func (t *timer) othersCost() float64 {
	return t.now.Spent - t.evidence.cost - t.evidence.running*(t.now.Spent-t.evidence.spent)
}

// likeliest finds the ready anytime arm to start next, or nil.
func (t *timer) likeliest(ready func(arm int) bool) (chosen *record) {
	top := policy.NoSolution
	for _, r := range t.evidence.anytime {
		if index := t.index(r); index > top && ready(r.arm) {
			chosen, top = r, index
		}
	}
	return chosen
}

// Length implements policy.Timer.
func (t *timer) Length(number int) float64 {
	a, left := &t.arms[number], t.timeLeft()
	if t.satisfy {
		return a.restarts.length(t.restartUnit(), a.longest, t.elapsed())
	}
	seconds := t.trialSeconds()
	switch r := t.survey().of[number]; {
	case a.pulls == 0:
	case t.needsLongerTrial(a):
		seconds *= turnGrowth
	case r == nil:
		seconds = t.turn(a)
	case !t.evidence.explored:
		seconds = left
	default:
		if seconds = r.planned.age; seconds*sameAge > r.longest {
			seconds = max(seconds, 2*r.longest) // Nothing says that a longer run would do no better.
		}
		seconds = max(seconds, t.quickSeconds())
	}
	// Leave no remainder that is too short to be of use.
	if left < 1.5*seconds {
		return left
	}
	return seconds
}

// turn is how long a run of an arm that is not an anytime arm may go without a gain. It doubles each
// time that this was not enough.
func (t *timer) turn(a *arm) float64 {
	if a.pulls == 0 {
		return t.trialSeconds()
	}
	return math.Ldexp(max(t.quickSeconds(), t.trialSeconds()/4), min(a.fruitless, 30))
}
