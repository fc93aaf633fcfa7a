package forecast

import (
	"errors"
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

// minPulls is the shortest history that supports a figure.
const minPulls = 10

// The reasons why a history supports no forecast, worded for users.
var (
	ErrNoSolution = errors.New("no pull has found a solution yet")
	ErrFewPulls   = errors.New("fewer than 10 pulls have finished")
)

// Prediction is what a further budget would bring.
type Prediction struct {
	// Chance is the probability that the best payoff improves.
	Chance float64
	// Gain is the median improvement if it does. One in ten is below Low, and one in ten above
	// High. All three are zero where every solution so far has had the same payoff.
	Gain, Low, High float64
}

// Predict forecasts a further cost, spent as the recent one was.
func (m *Model) Predict(further float64) (Prediction, error) {
	switch {
	case m.best == policy.NoSolution:
		return Prediction{}, ErrNoSolution
	case m.pulls < minPulls:
		return Prediction{}, ErrFewPulls
	case further <= 0:
		return Prediction{}, nil
	}
	drawn := m.predictDraws(further)
	climbed := m.climb.predict(further * m.climb.recent / m.recent)
	likelier := drawn
	if climbed.Chance > drawn.Chance {
		likelier = climbed
	}
	likelier.Chance = 1 - (1-drawn.Chance)*(1-climbed.Chance)
	return likelier, nil
}

// predictDraws forecasts the arms whose pulls are independent.
func (m *Model) predictDraws(further float64) Prediction {
	leaders := m.top.first(9)
	if len(leaders) == 0 {
		return Prediction{}
	}
	var odds, scale float64
	for i, pull := range leaders {
		arm := m.arms[pull.arm]
		odds += further * arm.recent / m.recent / arm.spent / float64(len(leaders))
		if i > 0 {
			scale += float64(i) * (leaders[i-1].payoff - pull.payoff) / float64(len(leaders)-1)
		}
	}
	odds /= float64(m.top.ties)
	if lead := m.best - leaders[0].payoff; lead > 0 {
		odds *= math.Exp(-lead / scale)
	}
	gain := func(above float64) float64 { return scale * math.Log((1+odds*(1-above))/above) }
	return Prediction{Chance: odds / (1 + odds), Gain: gain(0.5), Low: gain(0.9), High: gain(0.1)}
}
