package policy

import "math"

// PhaseRule is the part of a phased policy that is its own.
type PhaseRule interface {
	// Learn takes the results of planned pulls. They fill an arm's slots, which are numbered from 0,
	// in the order of issue, since the order of arrival would favour quick runs.
	Learn(arm int, firstSlot int64, payoffs []float64)

	// Decide ends a phase, and may plan the next. Only arms that are set aside can be incomplete.
	// It is called again if an arm comes back and nothing new was planned.
	Decide()

	// Preference ranks arms for the pulls that the plan has no use for. It is below +Inf.
	Preference(arm int) float64
}

// Phased is a Board for the policies that plan a set of pulls and decide when all have finished.
// It hands out planned pulls first, and plans abandoned ones again. Any other pull is filler: it
// goes to the arm that the rule prefers, so that no worker waits, and the rule does not learn of it.
type Phased struct {
	*Board
	rule  PhaseRule
	plans []plan
	// awaited holds the incomplete arms that are not set aside.
	awaited   map[int]struct{}
	undecided bool
}

// NewPhased returns a policy with nothing planned.
func NewPhased(setup Setup, rule PhaseRule) *Phased {
	p := &Phased{rule: rule, plans: make([]plan, len(setup.Arms)), awaited: map[int]struct{}{}}
	p.Board = NewBoard(setup, func(arm int) float64 {
		if p.plans[arm].open() > 0 {
			return math.Inf(1)
		}
		return rule.Preference(arm)
	})
	return p
}

// Plan gives an arm new slots in place of those it had, whose pending pulls become filler.
func (p *Phased) Plan(arm int, slots int64) {
	p.plans[arm] = plan{running: p.plans[arm].running[:0]}
	p.Resize(arm, slots)
}

// Resize changes the number of an arm's slots, keeping all that have been handed out.
func (p *Phased) Resize(arm int, slots int64) {
	p.plans[arm].size = max(slots, p.plans[arm].next)
	p.review(arm)
}

// Complete reports whether all of an arm's slots have their results.
func (p *Phased) Complete(arm int) bool { return p.plans[arm].filled == p.plans[arm].size }

// Unassigned counts an arm's slots that have no pull yet.
func (p *Phased) Unassigned(arm int) int64 { return p.plans[arm].open() }

// Replaced counts the pulls of an arm's current slots that were abandoned, and so left to new seeds.
func (p *Phased) Replaced(arm int) int64 { return p.plans[arm].abandoned }

// Choose implements Policy.
func (p *Phased) Choose(ready func(arm int) bool) (Choice, bool) {
	choice, ok := p.Board.Choose(ready)
	if !ok {
		return choice, false
	}
	if open := p.plans[choice.Arm].open(); open > 0 {
		choice.Pulls = int(min(int64(choice.Pulls), open))
	}
	return choice, true
}

// Issue implements Policy.
func (p *Phased) Issue(pulls Span) {
	p.decideIfDue()
	p.Board.Issue(pulls)
	p.plans[pulls.Arm].assign(pulls)
}

// Observe implements Policy.
func (p *Phased) Observe(pulls Span, payoffs, costs []float64) {
	p.Board.Observe(pulls, payoffs, costs)
	plan := &p.plans[pulls.Arm]
	plan.release(pulls, func(part assignment) {
		plan.filled += part.count
		p.undecided = true
		p.rule.Learn(pulls.Arm, part.slot, payoffs[part.pull-pulls.First:][:part.count])
	})
	p.review(pulls.Arm)
	p.decideIfDue()
}

// Abandon implements Policy.
func (p *Phased) Abandon(pulls Span) {
	p.Board.Abandon(pulls)
	plan := &p.plans[pulls.Arm]
	plan.release(pulls, plan.reopen)
}

// SetAside implements Policy. It ends no phase by itself: when a fleet leaves, its arms are set
// aside one by one, and the last of them must not win by default.
func (p *Phased) SetAside(arm int, aside bool) {
	p.undecided = p.undecided || p.Aside(arm) && !aside
	p.Board.SetAside(arm, aside)
	p.review(arm)
}

func (p *Phased) review(arm int) {
	p.Rescore(arm)
	if p.Aside(arm) || p.Complete(arm) {
		delete(p.awaited, arm)
	} else {
		p.awaited[arm] = struct{}{}
	}
}

func (p *Phased) decideIfDue() {
	if p.undecided && len(p.awaited) == 0 && p.ActiveArms() > 0 {
		p.undecided = false
		p.rule.Decide()
		p.RescoreAll()
	}
}

// ExplorationLength is scale·(T/K)^(2/3) rounded up: the pulls of each of K arms that balance the cost
// of exploring against the cost of a wrong choice. Together they take at most a share of the budget.
func (p *Phased) ExplorationLength(scale, budgetShare float64) int64 {
	budget, arms := float64(p.Budget()), float64(max(p.Arms(), 1))
	balanced := math.Ceil(math.Cbrt(scale * scale * scale * budget * budget / (arms * arms)))
	return int64(min(balanced, budgetShare*budget/arms))
}
