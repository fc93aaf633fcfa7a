package meanbandit

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

// NewNaivePAC returns the policy of section 6.1 of the notes. It pulls each arm (2/ε²)·ln(2K/δ) times,
// from Hoeffding's two-sided bound, which is tighter than the notes'. With chance 1-delta its answer
// is within epsilon of the best mean, as a share of the bounds' range.
func NewNaivePAC(setup policy.Setup, epsilon, delta float64, bounds policy.Bounds) policy.Recommender {
	arms := len(liveArms(setup.Arms))
	pulls := math.Ceil(2 / (epsilon * epsilon) * math.Log(2*float64(max(arms, 1))/delta))
	return newPAC(setup, delta, bounds, []phase{{pulls: int64(pulls), keep: 1}})
}

// NewMedianElimination returns the policy of section 6.2 of the notes, with the guarantee of
// NewNaivePAC. Each phase keeps the better half of the arms: by count, so that ties cannot stall it.
func NewMedianElimination(setup policy.Setup, epsilon, delta float64, bounds policy.Bounds) policy.Recommender {
	live := len(liveArms(setup.Arms))
	if live < 2 {
		// There would be no phase, and so no pull to report a mean from.
		return NewNaivePAC(setup, epsilon, delta, bounds)
	}
	var phases []phase
	for arms, slack, risk := live, epsilon/4, delta/2; arms > 1; slack, risk = slack*3/4, risk/2 {
		arms = (arms + 1) / 2
		phases = append(phases, phase{pulls: int64(math.Ceil(4 / (slack * slack) * math.Log(3/risk))), keep: arms})
	}
	return newPAC(setup, delta, bounds, phases)
}

// phase is a phase that pulls each survivor equally, and keeps the best means of those pulls alone.
type phase struct {
	pulls int64
	keep  int
}

// pac runs a fixed series of phases, of which the last keeps one arm. It waits for arms that
// are set aside, and makes no pull outside its plan, so that nothing spends what the guarantee needs.
type pac struct {
	*policy.Phased
	*means
	phases    []phase
	survivors []int
	results   []policy.Tally
	needed    int64
	// unproven is set where the guarantee does not apply: an arm builds on the best so far and so has
	// no fixed mean, or abandoned pulls may have decided a phase.
	unproven bool
}

func newPAC(setup policy.Setup, delta float64, bounds policy.Bounds, phases []phase) *pac {
	p := &pac{phases: phases, survivors: liveArms(setup.Arms), results: make([]policy.Tally, len(setup.Arms))}
	p.Phased = policy.NewPhased(setup, p)
	p.means = newMeans(setup, p.Board, bounds)
	p.risk = delta
	p.unproven = slices.ContainsFunc(p.survivors, func(arm int) bool { return setup.Arms[arm].Improver })
	arms := len(p.survivors)
	for _, phase := range phases {
		p.needed += int64(arms) * phase.pulls
		arms = phase.keep
	}
	p.planPhase()
	return p
}

func (p *pac) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	choice, found := p.Phased.Choose(ready)
	return choice, found && p.Unassigned(choice.Arm) > 0
}

// Awaits leaves out an improver that is set aside, since there may never be a best for it to start from.
func (p *pac) Awaits(arm int) bool {
	return !p.Complete(arm) && (!p.arms[arm].Improver || !p.Aside(arm))
}

func (p *pac) Learn(arm int, _ int64, payoffs []float64) {
	p.learn(arm, payoffs)
	p.results[arm] = p.results[arm].Plus(p.bounds.Tally(payoffs))
}

func (p *pac) Decide() {
	if p.Finished() || slices.ContainsFunc(p.survivors, p.Awaits) || !slices.ContainsFunc(p.survivors, p.Complete) {
		return
	}
	slices.SortFunc(p.survivors, func(a, b int) int { return cmp.Or(cmp.Compare(p.result(b), p.result(a)), a-b) })
	p.unproven = p.unproven || !p.safeFromAbandoned(p.survivors[:p.phases[0].keep], p.survivors[p.phases[0].keep:])
	for place, arm := range p.survivors {
		p.eliminated[arm] = place >= p.phases[0].keep
		p.Plan(arm, 0)
	}
	p.survivors, p.phases = p.survivors[:p.phases[0].keep], p.phases[1:]
	if !p.Finished() {
		p.planPhase()
	}
}

// safeFromAbandoned reports that the phase would have ended alike whatever its abandoned pulls had
// paid. Their replacements are no fair sample: it is the slow pulls that get interrupted.
func (p *pac) safeFromAbandoned(kept, eliminated []int) bool {
	doubt := func(arm int) float64 { return float64(p.Replaced(arm)) / float64(p.phases[0].pulls) }
	lowestKept := 1.0
	for _, arm := range kept {
		lowestKept = min(lowestKept, max(0, p.scaled(p.results[arm])-doubt(arm)))
	}
	return !slices.ContainsFunc(eliminated, func(arm int) bool { return min(1, p.scaled(p.results[arm])+doubt(arm)) > lowestKept })
}

// result ranks a survivor: last if it missed the phase, and next to last if it never had a solution.
func (p *pac) result(arm int) float64 {
	switch {
	case !p.Complete(arm):
		return -2
	case p.Tally(arm).Solved == 0:
		return -1
	}
	return p.scaled(p.results[arm])
}

func (p *pac) planPhase() {
	clear(p.results)
	for _, arm := range p.survivors {
		p.Plan(arm, p.phases[0].pulls)
	}
}

func (*pac) Preference(int) float64 { return 0 }

func (p *pac) Finished() bool { return len(p.phases) == 0 }

func (p *pac) PullsNeeded() int64 { return p.needed }

func (p *pac) Recommend() (policy.Recommendation, bool) {
	recommendation, ok := p.recommend(p.best(p.survivorsFirst))
	recommendation.Certified = ok && p.Finished() && !p.unproven && !p.eliminated[recommendation.Arm] && p.bounds.Hold(p.seen())
	return recommendation, ok
}
