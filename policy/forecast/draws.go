package forecast

import (
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	// leaderCount is how many of the best pulls stand for the arms that may beat the best.
	leaderCount = 16
	// tailCount is how many of the best pulls, at most, give the tail its scale.
	tailCount = 12
	// tailShrink allows for payoffs that crowd together as they near an optimum. It is fitted.
	tailShrink = 0.65
	// tailShape makes the tail a Lomax one, heavier than exponential, as its scale is uncertain.
	tailShape = 5
)

// predictDraws forecasts arms whose pulls are independent, from the best of their pulls.
//
// Were all pulls alike and no two equal, the best of them would be as likely anywhere, and the odds
// of an improvement further/spent. The rest corrects that for the allocation and for ties.
func (m *Model) predictDraws(top []sample.Pull, further float64) Prediction {
	if len(top) == 0 {
		return Prediction{}
	}
	leaders := first(top, leaderCount)
	hits := float64(ties(top))
	distinct := float64(len(gaps(leaders))+1) / float64(len(leaders))
	tail := fitTail(top)

	// Coarse payoffs turn some improvements into ties, but a best that came up again is one that
	// pulls reach more easily. The exponents are fitted.
	odds := m.growth(leaders, further) * math.Pow(distinct, 2.0/3) * math.Sqrt(hits)
	odds *= tail.survival(m.best - top[0].Payoff)

	// The odds of a gain above g are odds × survival(g).
	gain := func(larger float64) float64 { return tail.excess(larger / (1 + odds*(1-larger))) }
	return Prediction{Chance: roomLeft(hits-1) * odds / (1 + odds), Gain: gain(0.5), Low: gain(0.9), High: gain(0.1)}
}

// growth is further/spent for the arms of some pulls, on average, where each arm gets the share of
// the further cost that it had of the recent one.
func (m *Model) growth(pulls []sample.Pull, further float64) float64 {
	var sum float64
	for _, pull := range pulls {
		arm := &m.arms[pull.Arm]
		sum += further * (arm.recent / m.recent) / arm.spent
	}
	return sum / float64(len(pulls))
}

// tail describes by how much a payoff exceeds the best, given that it does. It is zero where the
// history shows no two different payoffs.
type tail struct {
	// step is the smallest distance seen between payoffs: 1 for most integer objectives.
	step  float64
	scale float64
}

// fitTail takes the scale from the mean excess of the best pulls over the next one.
func fitTail(top []sample.Pull) tail {
	distances := gaps(top)
	if len(distances) == 0 {
		return tail{}
	}
	count := min(tailCount, len(top)/2)
	var excess float64
	for _, pull := range top[:count] {
		excess += pull.Payoff - top[count].Payoff
	}
	return tail{step: slices.Min(distances), scale: tailShrink * excess / float64(count)}
}

// survival is the chance of an excess above an amount.
func (t tail) survival(amount float64) float64 {
	if amount == 0 {
		return 1
	}
	return math.Pow(1+amount/(tailShape*t.scale), -tailShape)
}

// excess is the inverse of survival, rounded up to whole steps.
func (t tail) excess(chance float64) float64 {
	amount := tailShape * t.scale * (math.Pow(chance, -1.0/tailShape) - 1)
	if amount <= t.step {
		return t.step
	}
	return amount - math.Mod(amount, t.step) + t.step
}
