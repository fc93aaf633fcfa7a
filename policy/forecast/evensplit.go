package forecast

import "github.com/jackpot-search/jackpot/policy/sample"

const (
	// minTopPulls is the fewest top pulls that support an even-split factor.
	minTopPulls = 3
	// maxRepeats is how often the best may have come up before more of it counts as worth nothing.
	maxRepeats = 7
	// armShape is the shape of the gamma distribution from which the arms' rates of top pulls are
	// taken to come. Small means that arms differ widely. It is fitted, to err on the low side.
	armShape = 0.25
)

// EvenSplitFactor estimates how many times the cost so far round robin would need for as good a
// payoff: for as many pulls as good as this history's top ones. It reports false where the history
// is short, where the best came up so often that more of it is worth nothing, and where an arm
// whose pulls are not alike found it.
func (m *Model) EvenSplitFactor() (float64, bool) {
	top := m.Top()
	if len(top) < minTopPulls || ties(m.top.Pulls) > maxRepeats || !m.Alike(m.holder) {
		return 0, false
	}
	var pulled, roundCost float64
	for i := range m.arms {
		if arm := &m.arms[i]; arm.pulls > 0 {
			pulled++
			roundCost += arm.spent / float64(arm.pulls)
		}
	}
	rounds := float64(len(top)) / (m.meanTopRate(top) * pulled)
	return rounds * roundCost / m.spent, true
}

// meanTopRate estimates the chance of a top pull, as a mean over the arms. The plain mean of the
// observed rates would flatter: a policy drops unlucky arms early, and their rates stay at zero.
// This is the maximum-likelihood mean of a negative binomial, found by Newton's method, which
// rises to the root from zero because the score function is convex.
func (m *Model) meanTopRate(top []sample.Pull) float64 {
	const tolerance = 1e-6
	var rate float64
	for {
		var score, slope float64
		add := func(arm int, weight float64) {
			pulls := float64(m.arms[arm].pulls)
			inverse := 1 / (armShape + rate*pulls)
			score += weight * inverse
			slope += weight * inverse * inverse * pulls
		}
		for arm := range m.arms {
			add(arm, armShape)
		}
		for _, pull := range top {
			add(pull.Arm, 1)
		}
		step := (score - float64(len(m.arms))) / slope
		rate += step
		if step <= tolerance*rate {
			return rate
		}
	}
}
