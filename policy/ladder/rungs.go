package ladder

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

const podiumSize = 1024

type entry struct {
	payoff float64
	arm    int
}

// podium keeps the best payoffs.
type podium struct {
	entries []entry
	floor   float64
}

func (p *podium) add(payoff float64, arm int) {
	if payoff <= p.floor {
		return
	}
	if p.entries = append(p.entries, entry{payoff, arm}); len(p.entries) >= 2*podiumSize {
		p.settle()
	}
}

func (p *podium) settle() {
	slices.SortFunc(p.entries, func(a, b entry) int { return cmp.Compare(b.payoff, a.payoff) })
	if len(p.entries) >= podiumSize {
		p.entries = p.entries[:podiumSize]
		p.floor = p.entries[podiumSize-1].payoff
	}
}

// rungs gives the number of pulls above each rung, from the lowest rung up.
func (p *podium) rungs(pulls int) []int {
	var above []int
	for position := pulls / 2; position > 0; position /= 2 {
		if position >= podiumSize {
			continue
		}
		payoff := policy.NoSolution
		if position < len(p.entries) {
			payoff = p.entries[position].payoff
		}
		count, _ := slices.BinarySearchFunc(p.entries, payoff, func(e entry, v float64) int { return cmp.Compare(v, e.payoff) })
		if count > 0 && (len(above) == 0 || count < above[len(above)-1]) {
			above = append(above, count)
		}
	}
	return above
}

// rank recomputes every arm's chance to reach the top rung.
func (l *ladder) rank() {
	l.unranked = 0
	l.top.settle()
	reached, edge := make([]float64, len(l.arms)), make([]float64, len(l.arms))
	for i := range l.arms {
		reached[i], edge[i], l.arms[i].chance = l.arms[i].pulls, 1, 0
	}
	pool := l.pulls
	for _, count := range l.top.rungs(int(l.pulls)) {
		passed := make([]float64, len(l.arms))
		for _, e := range l.top.entries[:count] {
			passed[e.arm]++
		}
		poolOdds := float64(count) / (pool - float64(count))
		for i := range l.arms {
			odds := poolOdds * math.Pow(edge[i], 0.7)
			q := (passed[i] + 4*odds/(1+odds)) / (reached[i] + 4)
			edge[i] = q / (1 - q) / poolOdds
			l.arms[i].chance += math.Log(q)
		}
		reached, pool = passed, float64(count)
	}
	for i := range l.arms {
		l.score(i)
	}
}
