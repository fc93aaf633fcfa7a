package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	// minPulls is the shortest history that supports a figure.
	minPulls = 10
	// ceilingMisses is the number of misses at which a ceiling is as likely as not. It is fitted.
	ceilingMisses = 7
	// maxGrowth caps a further cost, as a multiple of the spent one, to keep the figures finite.
	maxGrowth = 1e12
)

// The reasons why a history supports no forecast, worded for users.
var (
	ErrNoSolution = errors.New("no pull has found a solution yet")
	ErrFewPulls   = fmt.Errorf("fewer than %d pulls have finished", minPulls)
)

// Prediction is what a further budget would bring.
type Prediction struct {
	// Chance is the probability that the best payoff improves.
	Chance float64
	// Gain is the median improvement if it does. One in ten is below Low, and one in ten above
	// High. All three are zero where the best pulls all have the same payoff.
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
	further = min(further, maxGrowth*m.spent)
	varied := slices.DeleteFunc(slices.Clone(m.varied.Pulls), func(p sample.Pull) bool { return m.arms[p.Arm].constant() })
	drawn := likelier(m.predictDraws(m.top.Pulls, further), m.predictDraws(varied, further))
	climbed := m.climb.predict(further * (m.climb.recent / m.recent))
	either := likelier(drawn, climbed)
	either.Chance = 1 - (1-drawn.Chance)*(1-climbed.Chance)
	return either, nil
}

func likelier(a, b Prediction) Prediction {
	if b.Chance > a.Chance {
		return b
	}
	return a
}

// roomLeft is the chance that anything better is within reach, after a number of occasions on
// which an improvement was due and did not come. A few are luck; many mean a ceiling.
func roomLeft(misses float64) float64 {
	return 1 / (1 + math.Pow(misses/ceilingMisses, 4))
}
