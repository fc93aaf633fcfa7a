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
	// leaderCount is how many of the best pulls show how coarse the payoffs are.
	leaderCount = 16
	// hitsPower says how much easier to reach the repeats of a best show it to be. It is fitted.
	hitsPower = 0.4
	// ceilingRepeats is the number of repeats of the best at which a ceiling is as likely as not. It is fitted.
	ceilingRepeats = 9
	// maxGrowth caps a further cost, as a multiple of the spent one, to keep the figures finite.
	maxGrowth = 1e12
	// maxUnalikeShare is the share of the cost from which arms whose pulls are not alike matter.
	maxUnalikeShare = 0.1
)

// The reasons why a history supports no forecast, worded for users.
var (
	ErrNoSolution = errors.New("no pull has found a solution yet")
	ErrFewPulls   = fmt.Errorf("fewer than %d pulls have finished", minPulls)
	ErrOnlyBest   = errors.New("no finished pull has found a solution to compare with the best")
	ErrImprover   = errors.New("an arm builds on the best so far, so its past pulls do not tell its next ones")
	ErrRanges     = errors.New("the search of an arm's ranges moves on, so its past pulls do not tell its next ones")
	ErrLengths    = errors.New("the policy chooses how long pulls run, so past pulls do not tell the next ones")
)

// Known is what a study knows beside its finished pulls, as payoffs.
type Known struct {
	// Best may come from a pull that was interrupted or still runs. It is policy.NoSolution for none.
	Best float64
	// Ceiling is what no payoff can exceed, or infinity.
	Ceiling float64
}

// LikelyCeiling is the ceiling, or zero where that is nearer: costs, lengths and counts end there.
func (k Known) LikelyCeiling() float64 {
	if k.Best < 0 {
		return min(k.Ceiling, 0)
	}
	return k.Ceiling
}

// Prediction is what a further budget would bring.
type Prediction struct {
	// Chance is the probability that the best payoff improves.
	Chance float64
	// Gain is the median improvement if it does. One in ten is below Low, and one in ten above
	// High. All three are zero where the best pulls give no scale for it.
	Gain, Low, High float64
}

// Predict forecasts a further cost, spent as the earlier one was.
func (m *Model) Predict(further float64, known Known) (Prediction, error) {
	if known.Best = max(known.Best, m.best); known.Ceiling < known.Best {
		known.Ceiling = math.Inf(1)
	}
	if err := m.whyUnknown(known.Best); err != nil || further <= 0 {
		return Prediction{}, err
	}
	growth := min(further/m.spent, maxGrowth)
	all := predictFrom(m.top.Pulls, growth, known)
	// An arm that always gives the same payoff fills the top with ties, so judge the others without it too.
	varied := slices.DeleteFunc(slices.Clone(m.varied.Pulls), func(p sample.Pull) bool { return m.arms[p.Arm].constant() })
	if len(varied) == 0 || !m.arms[m.top.Pulls[0].Arm].constant() {
		return all, nil
	}
	if others := predictFrom(varied, growth, known); others.Chance > all.Chance {
		return others, nil
	}
	return all, nil
}

func (m *Model) whyUnknown(best float64) error {
	if best == policy.NoSolution {
		return ErrNoSolution
	}
	reason, unalike := m.arms[m.holder].unalike, 0.0
	for i := 0; i < len(m.arms) && reason == nil; i++ {
		if arm := &m.arms[i]; arm.unalike != nil {
			if unalike += arm.spent; unalike > maxUnalikeShare*m.spent {
				reason = arm.unalike
			}
		}
	}
	switch {
	case m.pulls < minPulls:
		return ErrFewPulls
	case reason == nil && len(m.top.Pulls) == 0:
		return ErrOnlyBest
	}
	return reason
}

// predictFrom forecasts some arms from the best of their pulls.
//
// Were all pulls alike and no two equal, the best of them would be as likely anywhere, and the odds
// of an improvement further/spent. The rest corrects that for ties.
func predictFrom(top []sample.Pull, growth float64, known Known) Prediction {
	leaders, hits := first(top, leaderCount), float64(ties(top))
	distinct := float64(len(gaps(leaders))+1) / float64(len(leaders))
	// Coarse payoffs turn some improvements into ties, but a best that came up again is an easier one to beat.
	odds := growth * math.Sqrt(distinct) * math.Pow(hits, hitsPower)
	// A few repeats of the best are luck. Many mean that nothing better is within reach.
	withinReach := 1 / (1 + math.Pow((hits-1)/ceilingRepeats, 4))

	p := fitTail(top).beyond(known, odds)
	p.Chance *= withinReach * odds / (1 + odds)
	return p
}
