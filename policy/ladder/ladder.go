// Package ladder is the default policy. It pulls the arm that is likeliest to beat the best so far,
// per unit of cost. It needs no bounds, and a shift or a change of scale of the payoffs changes
// nothing. docs/ladder.md gives the rule with its figures.
//
// Samplers, whose pulls are independent, are judged by how near their pulls come to the best
// (samplers.go), by how far their own spread reaches (tail.go), and by what their options have done
// elsewhere in a grid (grid.go). Improvers are judged by when they last improved (improvers.go).
package ladder

import (
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/credit"
)

// One choice spends at most this share of the cost so far.
const batchShare = 0.02

// Scores that are above and below every index. Multiples of them order the arms that have one.
const first, last = 1e12, -1e12

type ladder struct {
	arms      []counts
	samplers  *samplers
	improvers *improvers
	horizon   float64
}

// New returns the ladder policy.
func New(setup policy.Setup) policy.Policy {
	arms := make([]counts, len(setup.Arms))
	for i, arm := range setup.Arms {
		arms[i].improver = arm.Improver
	}
	return &ladder{arms: arms, samplers: newSamplers(setup, arms), improvers: newImprovers(setup, arms)}
}

// counts sums the pulls of an arm, or of several.
type counts struct {
	pulls, solved, pending float64
	cost                   float64
	improver               bool
}

func (a *counts) meanCost() float64 { return a.cost / max(a.pulls, 1) }

// committed is the cost once the pending pulls are in.
func (a *counts) committed() float64 { return a.cost + a.pending*a.meanCost() }

func (a *counts) issued() float64 { return a.pulls + a.pending }

func (a *counts) trials() float64 { return credit.Trials(a.pulls, a.solved) }

// beforeResults ranks an arm with no finished pull: first if it has none running either, and else
// last, so that a slow arm neither holds up the others nor fills the slots.
func beforeResults(a *counts) float64 {
	if a.pending == 0 {
		return first
	}
	return last - a.pending
}

// record adds finished pulls.
func (a *counts) record(batch counts) {
	a.pulls += batch.pulls
	a.pending -= batch.pulls
	a.solved += batch.solved
	a.cost += batch.cost
}

// pool is the arms of one kind, ranked on a board where the others are set aside for good.
type pool struct {
	board *policy.Board
	arms  []counts // of both kinds
	total counts
}

func newPool(setup policy.Setup, arms []counts, improvers bool, score func(arm int) float64) pool {
	board := policy.NewBoard(setup, func(arm int) float64 {
		if arms[arm].improver != improvers {
			return last
		}
		return score(arm)
	})
	for i := range arms {
		board.SetAside(i, arms[i].improver != improvers)
	}
	return pool{board: board, arms: arms}
}

func (p *pool) top(ready func(arm int) bool) (arm int, found bool) {
	choice, found := p.board.Choose(ready)
	return choice.Arm, found
}

func (l *ladder) poolOf(arm int) *pool {
	if l.arms[arm].improver {
		return &l.improvers.pool
	}
	return &l.samplers.pool
}

func (l *ladder) spent() float64 { return l.samplers.total.cost + l.improvers.total.cost }

// Choose implements policy.Policy.
func (l *ladder) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	arm, found := l.samplers.top(ready)
	if l.improvers.count > 0 {
		arm, found = l.weighImprovers(arm, found, ready)
	}
	if !found {
		return policy.Choice{}, false
	}
	return l.batchOf(arm), true
}

// weighImprovers takes the best sampler, if one was found, and decides between it and the improvers.
func (l *ladder) weighImprovers(sampler int, found bool, ready func(arm int) bool) (int, bool) {
	s := l.samplers
	if found && s.board.Score(sampler) >= first {
		return sampler, true
	}
	if improver, due := l.improvers.chooseDue(ready, s.total.committed(), s.leaders.Best(), s.leaders.Span()); due {
		// A grid may be too large to try whole, so its untried arms only hold the improvers to half.
		if s.grid != nil && l.improvers.total.committed() > s.total.committed() {
			if untried, ok := s.top(func(arm int) bool { return l.arms[arm].issued() == 0 && !s.putOff(arm) && ready(arm) }); ok {
				return untried, true
			}
		}
		return improver, true
	}
	if !found || s.resting(sampler) {
		if improver, ok := l.improvers.top(ready); ok {
			return improver, true
		}
	}
	return sampler, found
}

// left takes a budget with no known end, or one that has been passed, to be half spent.
func (l *ladder) left() float64 {
	if l.horizon > l.spent() {
		return l.horizon - l.spent()
	}
	return l.spent()
}

// batchOf lets an arm's pulls grow by a half at most, so that an estimate from few is soon checked.
func (l *ladder) batchOf(arm int) policy.Choice {
	choice := policy.Choice{Arm: arm, Pulls: 1}
	if l.arms[arm].pulls > 0 {
		choice.Pulls = int(max(1, l.arms[arm].pulls*min(0.5, batchShare*l.spent()/l.arms[arm].cost)))
	}
	return choice
}

// Issue implements policy.Policy.
func (l *ladder) Issue(pulls policy.Span) { l.addPending(pulls.Arm, float64(pulls.Count)) }

// Abandon implements policy.Policy.
func (l *ladder) Abandon(pulls policy.Span) { l.addPending(pulls.Arm, -float64(pulls.Count)) }

func (l *ladder) addPending(arm int, pulls float64) {
	pool := l.poolOf(arm)
	l.arms[arm].pending += pulls
	pool.total.pending += pulls
	pool.board.Rescore(arm)
	l.refreshIfDue()
}

// refreshIfDue is never called from Choose, which a restart does not replay.
func (l *ladder) refreshIfDue() {
	if l.samplers.outgrown() {
		l.samplers.refresh(l.left())
	}
}

// Observe implements policy.Policy.
func (l *ladder) Observe(pulls policy.Span, payoffs, costs []float64) {
	batch := counts{pulls: float64(len(payoffs))}
	for i, payoff := range payoffs {
		batch.cost += costs[i]
		if payoff > policy.NoSolution {
			batch.solved++
		}
	}
	pool := l.poolOf(pulls.Arm)
	l.arms[pulls.Arm].record(batch)
	pool.total.record(batch)
	pool.board.Rescore(pulls.Arm)
	if l.arms[pulls.Arm].improver {
		l.improvers.observe(pulls.Arm, payoffs, costs)
	} else {
		l.samplers.observe(pulls.Arm, payoffs)
		l.refreshIfDue()
	}
}

// SetAside implements policy.Policy.
func (l *ladder) SetAside(arm int, aside bool) { l.poolOf(arm).board.SetAside(arm, aside) }

// SetHorizon implements policy.Policy.
func (l *ladder) SetHorizon(horizon policy.Horizon) {
	l.horizon = horizon.Cost
	l.samplers.refresh(l.left())
}
