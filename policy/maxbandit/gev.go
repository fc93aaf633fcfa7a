package maxbandit

import (
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/gev"
)

type gevStrategy struct {
	*policy.Phased
	estimator gev.Estimator
	block     int64
	// samples holds, for each arm, the best payoff of each block of its exploration.
	samples [][]float64
	scores  []float64
	chosen  int
	// tooShort is set where the budget has no room for a fit.
	tooShort bool
}

// NewGEV returns strategy S1 of Streeter and Smith, "An asymptotically optimal algorithm for the max
// k-armed bandit problem" (AAAI 2006). It explores all arms alike, fits a GEV distribution to each,
// and spends the rest on the highest expected best. The best of block pulls is one sample.
//
// The paper's exploration outlasts any real budget. Here it is 2(T/K)^(2/3) pulls of each arm, and
// at most half the budget.
func NewGEV(setup policy.Setup, estimator gev.Estimator, block int) policy.Policy {
	arms := len(setup.Arms)
	g := &gevStrategy{
		estimator: estimator, block: int64(block), chosen: -1,
		samples: make([][]float64, arms), scores: slices.Repeat([]float64{policy.NoSolution}, arms),
	}
	g.Phased = policy.NewPhased(setup, g)
	return g
}

func (g *gevStrategy) SetHorizon(horizon policy.Horizon) {
	g.Phased.SetHorizon(horizon)
	blocks := g.ExplorationLength(2, 0.5) / g.block
	g.tooShort = blocks < gev.MinSamples
	for arm := range g.Arms() {
		g.Resize(arm, max(blocks, gev.MinSamples)*g.block)
	}
}

func (g *gevStrategy) Learn(arm int, firstSlot int64, payoffs []float64) {
	samples := g.samples[arm]
	for i, payoff := range payoffs {
		block := int((firstSlot + int64(i)) / g.block)
		for len(samples) <= block {
			samples = append(samples, policy.NoSolution)
		}
		samples[block] = max(samples[block], payoff)
	}
	g.samples[arm] = samples
}

func (g *gevStrategy) Decide() {
	for arm, samples := range g.samples {
		g.scores[arm] = g.score(samples)
	}
	if top := slices.Max(g.scores); top != policy.NoSolution {
		g.chosen = slices.Index(g.scores, top)
	}
}

// score is the expected best of the whole budget, of which only the solved share counts.
func (g *gevStrategy) score(samples []float64) float64 {
	solved := slices.DeleteFunc(slices.Clone(samples), func(sample float64) bool { return sample == policy.NoSolution })
	if len(solved) < gev.MinSamples {
		return policy.TallyOf(solved).Record()
	}
	blocks := float64(g.Budget()) / float64(g.block)
	return g.estimator(solved).ExpectedBest(blocks * float64(len(solved)) / float64(len(samples)))
}

func (g *gevStrategy) Preference(arm int) float64 {
	switch {
	case g.tooShort:
		return 0
	case arm == g.chosen:
		return math.MaxFloat64
	case g.scores[arm] == policy.NoSolution:
		return g.Tally(arm).Record()
	}
	return g.scores[arm]
}
