package ladder

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// Samplers keep this share of the cost, since an improver can be stuck where they are not.
	samplersFloor = 0.1
	// An improver runs while its idle cost is at most its allowance times all other cost. The
	// improvers share this much of an allowance, and this much once they have won.
	baseAllowance, winnersAllowance = 0.1, 0.4
	// Where improvers hold the best, a winner's allowance grows by a factor of e for each such part
	// of a span that the samplers are behind, since those are then unlikely to catch up.
	spanPerFold = 0.1
	// It is never more than stuckAllowance, plus winsAllowance times the ratio of the arm's cost up
	// to its last win to its idle cost.
	stuckAllowance, winsAllowance = 0.5, 10
	// An improver that has never won counts as if it had this much of a win.
	benefitOfDoubt = 0.05
)

// improvers are the arms that start from the best so far. Their chance changes with each new best,
// so only the recent past counts: an arm's idle cost is its cost since it last beat what it was given.
type improvers struct {
	pool
	idleCosts []float64
	count     float64
	best      float64
}

func newImprovers(setup policy.Setup, arms []counts) *improvers {
	m := &improvers{idleCosts: make([]float64, len(arms)), best: policy.NoSolution}
	m.pool = newPool(setup, arms, true, m.score)
	for _, arm := range setup.Arms {
		if arm.Improver && !arm.Dropped {
			m.count++
		}
	}
	return m
}

func (m *improvers) observe(arm int, payoffs, costs []float64) {
	for i, payoff := range payoffs {
		m.idleCosts[arm] += costs[i]
		if payoff > policy.NoSolution {
			m.idleCosts[arm], m.best = 0, max(m.best, payoff)
		}
	}
}

// idleCost counts pending pulls as failures: they start from one solution, so at most one win lasts.
func (m *improvers) idleCost(arm int) float64 {
	return m.idleCosts[arm] + m.arms[arm].pending*m.arms[arm].meanCost()
}

// score favours the least idle cost, and forgives more to an arm that has won often.
func (m *improvers) score(arm int) float64 {
	if m.arms[arm].pulls == 0 {
		return beforeResults(&m.arms[arm])
	}
	return max(last/2, -m.idleCost(arm)/math.Log1p(m.arms[arm].solved+benefitOfDoubt))
}

// chooseDue finds the best arm whose idle cost is within its allowance. Sampled is the
// samplers' part of that, and best and span describe their payoffs.
func (m *improvers) chooseDue(ready func(arm int) bool, sampled, best, span float64) (arm int, found bool) {
	total := sampled + m.total.committed()
	allowance := baseAllowance / m.count
	leadAllowance := winnersAllowance / m.count
	if m.best > best {
		leadAllowance *= math.Exp((m.best - best) / span / spanPerFold)
	}
	return m.top(func(arm int) bool {
		a, idleCost := &m.arms[arm], m.idleCost(arm)
		switch {
		case a.pulls == 0:
			return a.pending == 0 && ready(arm)
		case sampled < samplersFloor*total:
			return false
		case a.solved > 0 && idleCost > 0:
			limit := stuckAllowance + winsAllowance*(a.cost-m.idleCosts[arm])/idleCost
			return idleCost/min(leadAllowance, limit) <= total-idleCost && ready(arm)
		}
		return idleCost/allowance <= total-idleCost && ready(arm)
	})
}
