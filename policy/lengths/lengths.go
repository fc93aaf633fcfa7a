// Package lengths makes a policy a policy.Timer. Where pulls are quick next to the budget it adds
// nothing. Where they are long, and improve as they go, it chooses their arms and their lengths.
// docs/long-runs.md gives the rule with its figures.
//
// Each arm first gets a short trial. The leader then gets one long run, and from there on arms and
// lengths are judged by what a run is expected to gain per second (evidence.go, stages.go, rates.go).
// review.go decides on stops, choose.go on new pulls, and restarts.go on both for a study that seeks any answer.
package lengths

import (
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

type timer struct {
	// The inner policy sees every pull, and chooses among the arms that are not anytime arms.
	policy.Policy
	arms    []arm
	satisfy bool
	now     policy.Situation
	// seen lists the arms that have a finished run.
	seen []int
	// unstarted counts the arms that could run and have had no pull, and started the timed arms that have.
	unstarted, started int
	// best is the best payoff of a finished pull.
	best float64
	// holder is its arm, and costSinceBest that of the pulls that have finished since.
	holder        int
	costSinceBest float64
	finished      int // runs
	evidence      evidence
}

// arm is what is known of an arm from its finished pulls.
type arm struct {
	policy.Arm
	aside          bool
	pulls, pending int
	cost, best     float64
	// runs are its latest runs, and a few older ones that were longer.
	runs []policy.Run
	// longest is the age of its longest run.
	longest float64
	// cuts counts its runs that did not end by themselves, and cutCost is their cost.
	cuts    int
	cutCost float64
	// shortest is the least time in which a pull ended by itself with a value.
	shortest float64
	// showsProgress is set once a run has shown a value well before its end.
	showsProgress bool
	// lastWasCut says of the next Observe that its last pull is such a run.
	lastWasCut bool
	// fruitless counts its latest runs that were cut and did not improve the best.
	fruitless int
	restarts  restarts
}

// New wraps a policy. It returns that policy itself where no arm is timed.
func New(setup policy.Setup, inner policy.Policy) policy.Policy {
	if !slices.ContainsFunc(setup.Arms, func(a policy.Arm) bool { return a.Timed }) {
		return inner
	}
	t := &timer{Policy: inner, arms: make([]arm, len(setup.Arms)), satisfy: setup.Satisfy, unstarted: len(setup.Arms), best: policy.NoSolution}
	for i, described := range setup.Arms {
		described.Slots = max(1, described.Slots)
		t.arms[i] = arm{Arm: described, best: policy.NoSolution, shortest: math.Inf(1)}
	}
	t.now = policy.Situation{Left: math.Inf(1), SecondsLeft: math.Inf(1), Slots: 1}
	return t
}

func (a *arm) started() bool { return a.pulls+a.pending > 0 }

// count adds an arm to the counts of started and unstarted arms, or takes it out.
func (t *timer) count(a *arm, sign int) {
	switch {
	case !a.started() && !a.aside:
		t.unstarted += sign
	case a.started() && a.Timed:
		t.started += sign
	}
}

func (t *timer) addPending(pulls policy.Span, sign int) {
	a := &t.arms[pulls.Arm]
	t.count(a, -1)
	a.pending += sign * pulls.Count
	t.count(a, +1)
}

// Issue implements policy.Policy.
func (t *timer) Issue(pulls policy.Span) {
	t.addPending(pulls, +1)
	t.Policy.Issue(pulls)
}

// Abandon implements policy.Policy.
func (t *timer) Abandon(pulls policy.Span) {
	t.addPending(pulls, -1)
	t.Policy.Abandon(pulls)
}

// SetAside implements policy.Policy.
func (t *timer) SetAside(number int, aside bool) {
	a := &t.arms[number]
	t.count(a, -1)
	a.aside = aside
	t.count(a, +1)
	t.evidence.stale = true
	t.Policy.SetAside(number, aside)
}

// Observe implements policy.Policy.
func (t *timer) Observe(pulls policy.Span, payoffs, costs []float64) {
	a := &t.arms[pulls.Arm]
	a.pending -= pulls.Count
	a.pulls += pulls.Count
	for i, payoff := range payoffs {
		a.cost += costs[i]
		t.costSinceBest += costs[i]
		if payoff > a.best {
			a.best = payoff
		}
		if cut := a.lastWasCut && i == len(payoffs)-1; cut {
			a.cuts, a.cutCost, a.fruitless = a.cuts+1, a.cutCost+costs[i], a.fruitless+1
		} else if payoff > policy.NoSolution && costs[i] < a.shortest*float64(a.Slots) {
			a.shortest = costs[i] / float64(a.Slots)
		}
	}
	if a.lastWasCut = false; a.best > t.best {
		t.best, t.holder, t.costSinceBest, a.fruitless = a.best, pulls.Arm, 0, 0
	}
	t.Policy.Observe(pulls, payoffs, costs)
}

// ObserveRun implements policy.Timer.
func (t *timer) ObserveRun(run policy.Run) {
	a := &t.arms[run.Arm]
	if !a.Timed {
		return
	}
	if len(a.runs) == 0 {
		t.seen = append(t.seen, run.Arm)
	}
	if t.satisfy {
		a.restarts.add(run.Seconds, a.longest)
	}
	run.Curve, run.Bounds = slices.Clone(run.Curve), nil
	a.runs = append(forgetOldest(a.runs), run)
	a.longest, a.lastWasCut = max(a.longest, run.Seconds), run.Cut
	a.showsProgress = a.showsProgress || showsProgress(&run)
	t.finished++
}

// Plan implements policy.Timer.
func (t *timer) Plan(now policy.Situation) { t.now = now }

// budget is the whole cost, spent part included.
func (t *timer) budget() float64 { return t.now.Spent + t.now.Left }

// span is how long the study lasts on its slots.
func (t *timer) span() float64 { return t.budget() / float64(t.now.Slots) }

func (t *timer) elapsed() float64 { return t.now.Spent / float64(t.now.Slots) }

// timeLeft is how long pulls can still run, where all slots are busy.
func (t *timer) timeLeft() float64 { return min(t.now.SecondsLeft, t.now.Left/float64(t.now.Slots)) }

// quickSeconds is the length up to which a pull is a small part of the budget.
func (t *timer) quickSeconds() float64 { return min(quickShare*t.budget(), quickSpanShare*t.span()) }

// trialSeconds is the length of an arm's first run.
func (t *timer) trialSeconds() float64 {
	return max(t.quickSeconds(), trialShare*t.budget()/float64(max(t.started+t.unstarted, t.now.Slots)))
}

// endsQuickly reports that an arm's pulls end by themselves within a small part of the budget, as a rule.
func (t *timer) endsQuickly(a *arm) bool {
	ended := a.pulls - a.cuts
	return ended > a.cuts && (a.cost-a.cutCost)/float64(ended*a.Slots) <= t.quickSeconds()
}
