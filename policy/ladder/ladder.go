// Package ladder is the default policy. It asks which arm is likeliest to climb to the top of
// everything seen so far, per unit of cost, and answers from ranks, so payoffs need no known scale.
package ladder

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
)

type arm struct {
	improver bool
	pulls    float64 // finished
	pending  float64
	cost     float64
	ties     float64 // pulls that equalled tied
	tied     float64
	drought  float64 // an improver's cost since it last improved
	chance   float64 // ln of its chance to reach the top rung
	index    float64
}

type ladder struct {
	arms        []arm
	rand        *rand.Rand
	top         podium
	pulls, cost float64
	best        float64
	plainCost   float64
	bestIsPlain bool
	unranked    int // decisions since the chances were computed
}

// New returns the ladder policy.
func New(setup policy.Setup) policy.Policy {
	l := &ladder{arms: make([]arm, len(setup.Arms)), rand: setup.Rand, best: policy.NoSolution}
	l.top.floor = policy.NoSolution
	for i, a := range setup.Arms {
		l.arms[i].improver = a.Improver
		l.score(i)
	}
	return l
}

func (l *ladder) Choose(ready func(int) bool) (policy.Choice, bool) {
	if l.unranked++; l.unranked > len(l.arms)/32+int(min(l.pulls/64, 64)) {
		l.rank()
	}
	plain, improver := -1, -1
	for i := range l.arms {
		leader := &plain
		if l.arms[i].improver {
			leader = &improver
		}
		if (*leader < 0 || l.arms[i].index > l.arms[*leader].index) && ready(i) {
			*leader = i
		}
	}
	chosen := plain
	if improver >= 0 && (plain < 0 || l.improverIsDue(improver)) {
		chosen = improver
	}
	if chosen < 0 {
		return policy.Choice{}, false
	}
	a := &l.arms[chosen]
	pulls := 1.0
	if a.pulls > 0 {
		pulls = max(1, a.pulls*min(1, 0.01*l.cost/a.cost))
	}
	return policy.Choice{Arm: chosen, Pulls: int(pulls)}, true
}

func (l *ladder) improverIsDue(i int) bool {
	if l.plainCost < 0.1*l.cost {
		return false
	}
	patience := 3.0
	if l.bestIsPlain {
		patience = 0.15
	}
	return l.arms[i].drought <= patience*l.plainCost
}

func (l *ladder) score(i int) {
	a := &l.arms[i]
	switch {
	case a.pulls == 0 && a.pending == 0:
		a.index = 1e9 + l.rand.Float64()
	case a.pulls == 0:
		a.index = -1e9 - a.pending
	case a.improver:
		a.index = -a.drought - a.pending*a.cost/a.pulls
	default:
		started, mean := a.pulls+a.pending, a.cost/a.pulls
		a.index = a.chance - math.Log(mean) - 0.3*math.Log(mean*started) + 0.5*math.Log(l.pulls+1)/started
		if a.tied == l.best && a.ties > 1 {
			a.index -= math.Log((1 + a.ties) / 2)
		}
	}
}

func (l *ladder) Issue(pulls policy.Span) {
	l.arms[pulls.Arm].pending += float64(pulls.Count)
	l.score(pulls.Arm)
}

func (l *ladder) Abandon(pulls policy.Span) {
	l.arms[pulls.Arm].pending -= float64(pulls.Count)
	l.score(pulls.Arm)
}

func (l *ladder) Observe(pulls policy.Span, payoffs, costs []float64) {
	a := &l.arms[pulls.Arm]
	for i, payoff := range payoffs {
		a.cost += costs[i]
		l.cost += costs[i]
		if payoff > l.best {
			l.best, l.bestIsPlain = payoff, !a.improver
		}
		if a.improver {
			if a.drought += costs[i]; payoff > policy.NoSolution {
				a.drought = 0
			}
			continue
		}
		l.plainCost += costs[i]
		l.pulls++
		l.top.add(payoff, pulls.Arm)
		if payoff == l.best && payoff > policy.NoSolution {
			if a.tied != payoff {
				a.tied, a.ties = payoff, 0
			}
			a.ties++
		}
	}
	a.pulls += float64(pulls.Count)
	a.pending -= float64(pulls.Count)
	l.score(pulls.Arm)
}

func (l *ladder) SetAside(int, bool) {}

func (l *ladder) SetHorizon(policy.Horizon) {}
