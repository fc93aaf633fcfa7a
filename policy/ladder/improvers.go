package ladder

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// Samplers keep this share of the cost, since an improver can be stuck where they are not.
	samplersFloor = 0.1
	// While the samplers hold the best, droughts may cost this much of what all else has.
	basePatience = 0.1
	// The samplers' chance to catch up falls by e for each such part of a span that they trail.
	spanPerFold = 0.1
	// However far ahead it is, a drought may cost at most stuckPatience of what all else has, plus
	// winsPatience times the arm's cost up to its last win, as a share of the drought.
	stuckPatience, winsPatience = 0.5, 10
	// An improver that has never won counts as if it had this much of a win.
	benefitOfDoubt = 0.05
)

// improvers are the arms that start from the best so far. Their chance changes with each new best,
// so only the recent past counts: an arm's drought is its cost since it last beat what it was given.
type improvers struct {
	team
	droughts []float64
	count    float64
	best     float64
}

func newImprovers(setup policy.Setup, arms []account) *improvers {
	m := &improvers{droughts: make([]float64, len(arms)), best: policy.NoSolution}
	m.team = newTeam(setup, arms, true, m.score)
	for _, arm := range setup.Arms {
		if arm.Improver && !arm.Dropped {
			m.count++
		}
	}
	return m
}

func (m *improvers) observe(arm int, payoffs, costs []float64) {
	for i, payoff := range payoffs {
		m.droughts[arm] += costs[i]
		if payoff > policy.NoSolution {
			m.droughts[arm], m.best = 0, max(m.best, payoff)
		}
	}
}

// drought takes pending pulls to fail: they start from one solution, so at most one win lasts.
func (m *improvers) drought(arm int) float64 {
	return m.droughts[arm] + m.arms[arm].pending*m.arms[arm].meanCost()
}

// score favours the shortest drought, and forgives more to an arm that has won often.
func (m *improvers) score(arm int) float64 {
	if m.arms[arm].pulls == 0 {
		return beforeResults(&m.arms[arm])
	}
	return max(last/2, -m.drought(arm)/math.Log1p(m.arms[arm].solved+benefitOfDoubt))
}

// chooseDue finds the best arm whose drought is still short beside the total cost. Sampled is the
// samplers' part of that, and best and span describe their payoffs.
func (m *improvers) chooseDue(ready func(arm int) bool, sampled, best, span float64) (arm int, found bool) {
	total := sampled + m.total.committed()
	patience := basePatience / m.count
	leadPatience := patience
	if m.best > best {
		leadPatience *= math.Exp((m.best - best) / span / spanPerFold)
	}
	return m.top(func(arm int) bool {
		a, drought := &m.arms[arm], m.drought(arm)
		switch {
		case a.pulls == 0:
			return a.pending == 0 && ready(arm)
		case sampled < samplersFloor*total:
			return false
		case a.solved > 0 && drought > 0:
			limit := stuckPatience + winsPatience*(a.cost-m.droughts[arm])/drought
			return drought/min(leadPatience, limit) <= total-drought && ready(arm)
		}
		return drought/patience <= total-drought && ready(arm)
	})
}
