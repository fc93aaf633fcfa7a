package ladder

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/credit"
	"github.com/jackpot-search/jackpot/policy/memory"
)

// The weights of the index, where the logarithm of a pull's cost has the weight 1. They were fitted
// by replay, and the score is flat around them.
const (
	heightWeight, tailWeight = 2.6, 0.4
	// The bonus for little data, in standard errors of the height.
	heightOptimism = 2.4
	// What earlier instances say of an arm has this weight, and half of it after this many pulls.
	memoryWeight, memoryPulls = 6.5, 80
)

const (
	// A pending pull counts as this much of one that earned nothing, which spreads many slots over
	// arms that are nearly equal.
	pendingWeight = 0.5
	// An arm is in doubt until it has had this many times ln(all pulls).
	doubtPulls = 2
	// An arm in doubt keeps this much of an even share of the cost, whatever its index.
	doubtShare = 0.04
	// An arm that has given one value this often, and nothing else, is taken to be constant. It runs
	// again only while it is in doubt, and within this share of the cost.
	constantAfter, constantShare = 4, 0.05
	// What all arms share is worked out anew once the pulls, or the cost, have grown by this factor.
	refreshGrowth = 1.03
)

// samplers are the arms whose pulls are independent.
type samplers struct {
	pool
	leaders credit.Leaders
	tails   []tail
	grid    *grid          // nil where no arms share evidence
	belief  *memory.Belief // nil without a prior
	// tieBreaks are tiny and random, so that the order of the arms means nothing.
	tieBreaks []float64

	// A score depends on the arm's own pulls and on these alone, which are as of the last refresh.
	// So it is the same whenever it is asked for, and after a restart.
	refreshed        counts
	best, span, left float64
	credits          []float64 // by arm
	creditPerTrial   float64
}

func newSamplers(setup policy.Setup, arms []counts) *samplers {
	s := &samplers{
		tails: make([]tail, len(arms)), credits: make([]float64, len(arms)),
		grid: newGrid(setup.Arms), belief: memory.NewBelief(setup.Prior, len(arms)), tieBreaks: drawTieBreaks(len(arms), setup.Rand),
	}
	s.pool = newPool(setup, arms, false, s.score)
	return s
}

func drawTieBreaks(arms int, random *rand.Rand) []float64 {
	const slight = 1e-2
	tieBreaks := make([]float64, arms)
	for i := range tieBreaks {
		tieBreaks[i] = slight * random.Float64()
	}
	return tieBreaks
}

func (s *samplers) observe(arm int, payoffs []float64) {
	s.tails[arm].add(payoffs, s.arms[arm].solved)
	s.leaders.Add(arm, payoffs)
}

func (s *samplers) outgrown() bool {
	now, then := &s.total, &s.refreshed
	return now.pulls > refreshGrowth*then.pulls || now.cost > refreshGrowth*then.cost || now.issued() > refreshGrowth*then.issued()
}

// refresh takes the cost that is left of the budget.
func (s *samplers) refresh(left float64) {
	s.refreshed, s.best, s.span, s.left = s.total, s.leaders.Best(), s.leaders.Span(), left
	if s.grid != nil || s.belief != nil {
		s.shareEvidence(s.leaders.Award(credit.Gentle, s.credits))
	}
	s.creditPerTrial = s.leaders.Award(credit.Steep, s.credits) / max(s.total.trials(), 1)
	s.board.RescoreAll()
}

func (s *samplers) shareEvidence(totalCredit float64) {
	if s.grid != nil {
		s.grid.refit(s.arms, &s.total, s.credits, totalCredit, s.left)
	}
	if s.belief != nil {
		results := make([]memory.Result, len(s.arms))
		for i, a := range s.arms {
			if !a.improver {
				results[i] = memory.Result{Pulls: a.pulls, Solved: a.solved, Cost: a.cost, Credit: s.credits[i]}
			}
		}
		s.belief.Update(results, s.total.cost+s.left, func(arm int) bool { return !s.board.Aside(arm) })
	}
}

// putOff reports that earlier instances make an arm not worth its first pull, for now.
func (s *samplers) putOff(arm int) bool { return s.belief != nil && !s.belief.WorthTrying(arm) }

func (s *samplers) inDoubt(a *counts) bool {
	return a.issued() < doubtPulls*math.Log(s.refreshed.pulls)
}

// resting reports that an arm seems constant, and has been checked often enough for now.
func (s *samplers) resting(arm int) bool {
	a := &s.arms[arm]
	return a.pulls >= constantAfter && s.tails[arm].ties == a.pulls && (!s.inDoubt(a) || a.committed() > constantShare*s.refreshed.cost)
}

func (s *samplers) score(arm int) float64 {
	// An arm that is put off gets a slot once the others have this many pulls running without a result.
	const putOffBehind = 2.5
	switch a := &s.arms[arm]; {
	case s.resting(arm):
		return 2*last - math.Log(a.committed())
	case a.pulls > 0 && a.committed() < doubtShare*s.refreshed.cost/float64(len(s.arms)) && s.inDoubt(a):
		return first/2 - a.issued()
	case a.pulls > 0, a.pending == 0 && s.grid != nil && !s.grid.alone[arm]:
		return max(s.index(arm), last/2) + s.tieBreaks[arm]
	case a.pending == 0 && s.putOff(arm):
		return last - putOffBehind + s.tieBreaks[arm]
	case a.pending == 0 && s.belief != nil && arm == s.belief.Favourite():
		// The others follow in random order, since trying only the likely ones would never expose a wrong prior.
		return 2 * first
	default:
		return beforeResults(a) + s.tieBreaks[arm]
	}
}

// index is on the scale of ln(chance to beat the best / cost).
func (s *samplers) index(arm int) float64 {
	a := &s.arms[arm]
	cost := a.meanCost()
	if a.pulls == 0 {
		cost = s.grid.likelyCost(arm)
	}
	// An arm that keeps repeating its own best has probably reached its ceiling.
	height := heightWeight*s.height(arm, cost) - math.Log(max(1, (s.tails[arm].ties+1)/2))
	z := s.tails[arm].distance(s.best, s.span)
	index := height - tailWeight*z*z + math.Log((a.solved+1)/(a.pulls+1)/cost)
	if s.grid != nil {
		index += s.grid.trust * (s.grid.index(arm, a, height, cost) - index)
	}
	if s.belief != nil {
		index += memoryWeight * s.belief.LogRate(arm) / (1 + a.pulls/memoryPulls)
	}
	return index
}

// height is the logarithm of an arm's credit over that of as many average pulls, plus a bonus for
// little data that fades as the budget runs out.
func (s *samplers) height(arm int, cost float64) float64 {
	if s.refreshed.pulls == 0 {
		return 0
	}
	a := &s.arms[arm]
	expected := s.creditPerTrial*(a.trials()+pendingWeight*a.pending) + 1
	worth := s.left / s.refreshed.cost
	if s.grid != nil { // Cheaper arms can teach much of what a costly one would.
		worth *= math.Sqrt(min(1, s.refreshed.meanCost()/cost))
	}
	return math.Log((s.credits[arm]+1)/expected) + heightOptimism*math.Sqrt(math.Log1p(worth)/expected)
}
