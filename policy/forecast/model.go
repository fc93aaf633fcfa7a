// Package forecast estimates, from a study's history alone, what a further budget would bring and
// what an even split would have needed. It assumes no shape for the payoffs beyond their very top.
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
	// recent is the sum of the arms' field of that name.
	recent float64
	best   float64
	// top holds the best pulls of the arms whose pulls are independent. So does varied, but
	// without the endless repeats of constant arms, which would hide what the others may do.
	top, varied sample.Top
	climb       climb
}

type armTotals struct {
	improver bool
	pulls    int64
	spent    float64
	// recent weighs each cost by the cube of the study's cost by then, so that the last quarter
	// of any history makes up two thirds of it.
	recent float64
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
	case a.repeats > 0 && payoff == a.first:
		a.repeats++
	default:
		a.repeats = -1
	}
}

// New returns the model of an empty history.
func New(arms []policy.Arm) *Model {
	m := &Model{arms: make([]armTotals, len(arms)), best: policy.NoSolution}
	for i, arm := range arms {
		m.arms[i].improver = arm.Improver
	}
	return m
}

// Observe adds finished pulls of one arm, as policy.Policy.Observe gets them.
func (m *Model) Observe(arm int, payoffs, costs []float64) {
	totals := &m.arms[arm]
	for i, payoff := range payoffs {
		cost := costs[i]
		m.spent += cost
		totals.spent += cost
		weighted := cost * m.spent * m.spent * m.spent
		m.recent += weighted
		totals.recent += weighted

		if totals.improver {
			m.climb.add(payoff-m.best, cost, weighted)
		} else if payoff != policy.NoSolution {
			m.top.Add(topSize, arm, payoff)
			if totals.countRepeat(payoff); !totals.constant() {
				m.varied.Add(topSize, arm, payoff)
			}
		}
		if payoff > m.best {
			m.best = payoff
		}
	}
	totals.pulls += int64(len(payoffs))
	m.pulls += int64(len(payoffs))
}

// Spent is the cost of all pulls.
func (m *Model) Spent() float64 { return m.spent }

// TopArms lists the arm of each of the best pulls, best first: an eighth of all pulls, within a
// fixed limit. Tied pulls have equal chances of a place. Improvers' pulls are left out.
func (m *Model) TopArms() []int {
	leaders := first(m.top.Pulls, int(min(m.pulls/8+1, topSize)))
	arms := make([]int, len(leaders))
	for i, pull := range leaders {
		arms[i] = pull.Arm
	}
	return arms
}
