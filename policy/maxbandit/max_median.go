package maxbandit

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
)

type maxMedian struct {
	*policy.Index
	random  *rand.Rand
	payoffs []orderStatistics
	fewest  int64
	// randomAt is the count of issued pulls at which the next random one is due.
	randomAt float64
}

// NewMaxMedian returns the policy of Bhatt, Li and Samorodnitsky, "Extreme bandits using robust
// statistics" (arXiv 2109.04433). It pulls the arm with the highest ⌈N/m⌉-th best payoff, where m is
// the fewest pulls of any arm, or with chance 1/(t-1) a random one. The rule needs every payoff kept.
func NewMaxMedian(setup policy.Setup) policy.Policy {
	m := &maxMedian{random: setup.Rand, payoffs: make([]orderStatistics, len(setup.Arms))}
	m.Index = policy.NewIndex(setup, 1, func(arm int) float64 {
		return m.payoffs[arm].largest(int((m.Tally(arm).Pulls + m.fewest - 1) / m.fewest))
	})
	return m
}

func (m *maxMedian) Observe(pulls policy.Span, payoffs, costs []float64) {
	m.Index.Observe(pulls, payoffs, costs)
	for _, payoff := range payoffs {
		m.payoffs[pulls.Arm].add(payoff)
	}
}

func (m *maxMedian) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	if fewest := m.FewestFinished(); fewest != m.fewest {
		m.fewest = fewest
		m.RescoreAll()
	}
	choice, ok := m.Index.Choose(ready)
	if !ok || !m.Warm() {
		return choice, ok
	}
	issued := float64(m.Clock() - 1)
	if m.randomAt < issued {
		// Drawn ahead, so that a batch can stop there: the chance of none up to j is (issued-1)/j.
		m.randomAt = math.Floor((issued-1)/(1-m.random.Float64())) + 1
	}
	if m.randomAt == issued {
		return policy.Choice{Arm: m.randomArm(ready), Pulls: 1}, true
	}
	choice.Pulls = int(min(float64(choice.Pulls), m.randomAt-issued))
	return choice, true
}

// randomArm needs some arm to be ready.
func (m *maxMedian) randomArm(ready func(arm int) bool) int {
	for {
		if arm := m.random.IntN(m.Arms()); ready(arm) {
			return arm
		}
	}
}
