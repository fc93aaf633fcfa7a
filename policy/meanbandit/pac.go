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
	return newKnockout(setup, delta, bounds, []heat{{pulls: int64(pulls), keep: 1}})
}

// NewMedianElimination returns the policy of section 6.2 of the notes, with the guarantee of
// NewNaivePAC. Each phase keeps the better half of the arms: by count, so that ties cannot stall it.
func NewMedianElimination(setup policy.Setup, epsilon, delta float64, bounds policy.Bounds) policy.Recommender {
	live := len(liveArms(setup.Arms))
	if live < 2 {
		// There would be no phase, and so no pull to report a mean from.
		return NewNaivePAC(setup, epsilon, delta, bounds)
	}
	var heats []heat
	for arms, slack, risk := live, epsilon/4, delta/2; arms > 1; slack, risk = slack*3/4, risk/2 {
		arms = (arms + 1) / 2
		heats = append(heats, heat{pulls: int64(math.Ceil(4 / (slack * slack) * math.Log(3/risk))), keep: arms})
	}
	return newKnockout(setup, delta, bounds, heats)
}

// heat is a phase that pulls each survivor equally, and keeps the best means of those pulls alone.
type heat struct {
	pulls int64
	keep  int
}

// knockout runs a fixed series of heats, of which the last keeps one arm. It waits for arms that
// are set aside, and makes no pull outside its plan, so that nothing spends what the guarantee needs.
type knockout struct {
	*policy.Phased
	*means
	heats     []heat
	survivors []int
	results   []policy.Tally
	needed    int64
	// unproven is set where the guarantee does not apply: an arm builds on the best so far and so has
	// no fixed mean, or abandoned pulls may have decided a heat.
	unproven bool
}

func newKnockout(setup policy.Setup, delta float64, bounds policy.Bounds, heats []heat) *knockout {
	k := &knockout{heats: heats, survivors: liveArms(setup.Arms), results: make([]policy.Tally, len(setup.Arms))}
	k.Phased = policy.NewPhased(setup, k)
	k.means = newMeans(setup, k.Board, bounds)
	k.risk = delta
	k.unproven = slices.ContainsFunc(k.survivors, func(arm int) bool { return setup.Arms[arm].Improver })
	arms := len(k.survivors)
	for _, heat := range heats {
		k.needed += int64(arms) * heat.pulls
		arms = heat.keep
	}
	k.planHeat()
	return k
}

func (k *knockout) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	choice, found := k.Phased.Choose(ready)
	return choice, found && k.Unassigned(choice.Arm) > 0
}

// Awaits leaves out an improver that is set aside, since there may never be a best for it to start from.
func (k *knockout) Awaits(arm int) bool {
	return !k.Complete(arm) && (!k.arms[arm].Improver || !k.Aside(arm))
}

func (k *knockout) Learn(arm int, _ int64, payoffs []float64) {
	k.learn(arm, payoffs)
	k.results[arm] = k.results[arm].Plus(k.bounds.Tally(payoffs))
}

func (k *knockout) Decide() {
	if k.Finished() || slices.ContainsFunc(k.survivors, k.Awaits) || !slices.ContainsFunc(k.survivors, k.Complete) {
		return
	}
	slices.SortFunc(k.survivors, func(a, b int) int { return cmp.Or(cmp.Compare(k.result(b), k.result(a)), a-b) })
	k.unproven = k.unproven || !k.safeFromAbandoned(k.survivors[:k.heats[0].keep], k.survivors[k.heats[0].keep:])
	for place, arm := range k.survivors {
		k.eliminated[arm] = place >= k.heats[0].keep
		k.Plan(arm, 0)
	}
	k.survivors, k.heats = k.survivors[:k.heats[0].keep], k.heats[1:]
	if !k.Finished() {
		k.planHeat()
	}
}

// safeFromAbandoned reports that the heat would have ended alike whatever its abandoned pulls had
// paid. Their replacements are no fair sample: it is the slow pulls that get interrupted.
func (k *knockout) safeFromAbandoned(kept, eliminated []int) bool {
	doubt := func(arm int) float64 { return float64(k.Replaced(arm)) / float64(k.heats[0].pulls) }
	lowestKept := 1.0
	for _, arm := range kept {
		lowestKept = min(lowestKept, max(0, k.scaled(k.results[arm])-doubt(arm)))
	}
	return !slices.ContainsFunc(eliminated, func(arm int) bool { return min(1, k.scaled(k.results[arm])+doubt(arm)) > lowestKept })
}

// result ranks a survivor: last if it missed the heat, and next to last if it never had a solution.
func (k *knockout) result(arm int) float64 {
	switch {
	case !k.Complete(arm):
		return -2
	case k.Tally(arm).Solved == 0:
		return -1
	}
	return k.scaled(k.results[arm])
}

func (k *knockout) planHeat() {
	clear(k.results)
	for _, arm := range k.survivors {
		k.Plan(arm, k.heats[0].pulls)
	}
}

func (*knockout) Preference(int) float64 { return 0 }

func (k *knockout) Finished() bool { return len(k.heats) == 0 }

func (k *knockout) PullsNeeded() int64 { return k.needed }

func (k *knockout) Recommend() (policy.Recommendation, bool) {
	recommendation, ok := k.recommend(k.best(k.survivorsFirst))
	recommendation.Certified = ok && k.Finished() && !k.unproven && !k.eliminated[recommendation.Arm] && k.bounds.Hold(k.seen())
	return recommendation, ok
}
