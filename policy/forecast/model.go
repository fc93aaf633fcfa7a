// Package forecast estimates, from a study's history alone, what a further budget would bring and
// what an even split would have needed. It assumes a shape only for the very top of the payoffs.
// docs/forecast.md derives the model and shows its calibration.
package forecast

import (
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/sample"
)

// Model is a summary of a history, of a size that does not grow with it. The same pulls in the same
// order give the same model, however they are cut into calls. It is not safe for concurrent use.
type Model struct {
	arms  []armTotals
	pulls int64
	spent float64
	// best is the best payoff, and holder the first arm that gave it.
	best   float64
	holder int
	// top holds the best pulls of the arms that do not build on the best. So does varied, but
	// without the endless repeats of constant arms, which would hide what the others may do.
	top, varied sample.Top
}

type armTotals struct {
	improver bool
	// unalike says why its next pulls will not be like its earlier ones, or is nil.
	unalike error
	pulls   int64
	spent   float64
	// repeats counts its solutions while all have had the payoff first, and is -1 after that.
	repeats int64
	first   float64
}

// constantAfter is how many equal solutions, and no other, mark an arm as constant.
const constantAfter = 3

func (a *armTotals) constant() bool { return a.repeats >= constantAfter }

func (a *armTotals) countRepeat(payoff float64) {
	switch {
	case a.repeats == 0:
		a.first, a.repeats = payoff, 1
	case a.repeats > 0 && lead(max(payoff, a.first), min(payoff, a.first)) == 0:
		a.repeats++
	default:
		a.repeats = -1
	}
}

// New returns the model of an empty history.
func New(arms []policy.Arm) *Model {
	m := &Model{arms: make([]armTotals, len(arms)), best: policy.NoSolution}
	for i, arm := range arms {
		if m.arms[i].improver = arm.Improver; arm.Improver {
			m.MarkUnalike(i, ErrImprover)
		}
	}
	return m
}

// MarkUnalike says that an arm's pulls are not independent draws from one distribution. While that
// arm matters, Predict gives the reason in place of a forecast.
func (m *Model) MarkUnalike(arm int, reason error) {
	if m.arms[arm].unalike == nil {
		m.arms[arm].unalike = reason
	}
}

// Alike reports whether an arm's pulls are independent draws from one distribution.
func (m *Model) Alike(arm int) bool { return m.arms[arm].unalike == nil }

// Observe adds finished pulls of one arm, as policy.Policy.Observe gets them.
func (m *Model) Observe(arm int, payoffs, costs []float64) {
	totals := &m.arms[arm]
	for i, payoff := range payoffs {
		cost := costs[i]
		m.spent += cost
		totals.spent += cost
		if !totals.improver && payoff != policy.NoSolution {
			m.top.Add(topSize, arm, payoff)
			if totals.countRepeat(payoff); !totals.constant() {
				m.varied.Add(topSize, arm, payoff)
			}
		}
		if lead(payoff, m.best) > 0 {
			m.best, m.holder = payoff, arm
		}
	}
	totals.pulls += int64(len(payoffs))
	m.pulls += int64(len(payoffs))
}

// IsBest reports whether a payoff equals the best of the pulls, within rounding.
func (m *Model) IsBest(payoff float64) bool {
	return lead(payoff, m.best) == 0 && lead(m.best, payoff) == 0
}

// Spent is the cost of all pulls.
func (m *Model) Spent() float64 { return m.spent }

// Top lists the best pulls, best first: an eighth of all pulls, within a fixed limit. Tied pulls
// have equal chances of a place. Improvers' pulls are left out. Callers only read it.
func (m *Model) Top() []sample.Pull { return first(m.top.Pulls, int(min(m.pulls/8+1, topSize))) }
