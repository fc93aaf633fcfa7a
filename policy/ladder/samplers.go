package ladder

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
)

// The weights of the index. They were fitted by replay, and it is flat around them.
const (
	tailWeight   = 1.2
	heightWeight = 3
	// An arm starts with this much height, both earned and expected.
	heightPrior = 2
	// A pull without a solution counts as this much of one that was expected to earn height.
	failureWeight = 0.75
	// A pending pull counts as this much of one that earned none, which spreads many slots over near-equals.
	pendingWeight = 0.5
	// Optimism fades once an arm has had this share of what is left of the budget.
	explorationShare = 0.015
)

// What all arms share is worked out anew once the pulls, or the cost, have grown by this factor.
const surveyGrowth = 1.03

// samplers are the arms whose pulls are independent.
type samplers struct {
	team
	rungs rungs
	tails []tail
	grid  *grid // nil where no arms share evidence
	// Luck breaks ties, so that the order of the arms means nothing.
	luck []float64

	// As of the last survey.
	surveyed account
	left     float64
	// heightRate is the height that a pull earns on average.
	heightRate float64
}

func newSamplers(setup policy.Setup, arms []account) *samplers {
	s := &samplers{
		rungs: newRungs(len(arms)), tails: make([]tail, len(arms)), grid: newGrid(setup.Arms),
		luck: drawLuck(len(arms), setup.Rand),
	}
	s.team = newTeam(setup, arms, false, s.score)
	return s
}

func drawLuck(arms int, random *rand.Rand) []float64 {
	const slight = 1e-2
	luck := make([]float64, arms)
	for i := range luck {
		luck[i] = slight * random.Float64()
	}
	return luck
}

func (s *samplers) observe(arm int, payoffs []float64) {
	s.tails[arm].add(payoffs)
	s.rungs.add(arm, payoffs)
}

// choose takes the cost that is left of the budget.
func (s *samplers) choose(ready func(arm int) bool, left float64) (arm int, found bool) {
	now, then := &s.total, &s.surveyed
	if now.pulls > surveyGrowth*then.pulls || now.cost > surveyGrowth*then.cost || now.pulls+now.pending > surveyGrowth*(then.pulls+then.pending) {
		s.survey(left)
	}
	return s.top(ready)
}

func (s *samplers) survey(left float64) {
	s.surveyed, s.left = s.total, left
	s.rungs.survey(s.total.pulls)
	s.heightRate = s.rungs.height.total() / max(s.total.chances(failureWeight), 1)
	if s.grid != nil {
		s.grid.survey(s.arms, &s.total, &s.rungs, left)
	}
	s.board.RescoreAll()
}

// beforeResults ranks an arm with no finished pull: first if it has none running either, and else
// last, so that a slow arm neither holds up the others nor fills the slots.
func beforeResults(a *account) float64 {
	if a.pending == 0 {
		return first
	}
	return last - a.pending
}

func (s *samplers) score(arm int) float64 {
	a := &s.arms[arm]
	if a.pulls == 0 && (a.pending > 0 || s.grid == nil || s.grid.alone[arm]) {
		return beforeResults(a) + s.luck[arm]
	}
	return max(s.index(arm), last/2) + s.luck[arm]
}

// index is on the scale of ln(chance to beat the best / cost).
func (s *samplers) index(arm int) float64 {
	a := &s.arms[arm]
	expected := s.heightRate * (a.chances(failureWeight) + pendingWeight*a.pending)
	index := heightWeight*math.Log((s.rungs.height.of(arm)+heightPrior)/(expected+heightPrior)) - math.Log(max(1, (s.rungs.ties[arm]+1)/2))
	if s.grid == nil {
		return index + s.reach(arm, a.meanCost()) - math.Log(a.meanCost())
	}
	cost := a.meanCost()
	if a.pulls == 0 {
		cost = s.grid.likelyCost(arm)
	}
	trust := s.grid.trust
	return index + (1-trust)*s.reach(arm, cost) + trust*s.grid.promise(arm, a) - math.Log(cost)
}

// reach is the logarithm of an optimistic chance that a pull passes the target, per unit of cost.
// Height and reach each say how good a pull is, so each is charged for it: charged only once, a slow
// arm with few pulls and hence a generous tail would keep up with a quick one of the same values.
func (s *samplers) reach(arm int, cost float64) float64 {
	a := &s.arms[arm]
	if a.pulls == 0 {
		return -math.Log(cost)
	}
	z := 0.0
	if a.solved > 0 {
		optimism := math.Log1p(explorationShare * s.left / a.committed())
		z = s.tails[arm].distance(a.solved, s.rungs.best, s.rungs.span(), optimism)
	}
	return tailWeight*logNormalTail(z) + math.Log((a.solved+1)/(a.pulls+1)/cost)
}
