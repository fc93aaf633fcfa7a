package ladder

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	tailSize = 64
	// The target is this many spans above the best, so that repeating the best is no success.
	margin = 0.08
	// Before an arm shows its own spread, that is taken to be this many spans plus this share of its
	// gap to the target: so wide that one poor pull counts for little.
	guessedSpans, guessedGapShare = 9, 0.15
	// That guess weighs as much as this many pulls.
	guessPulls = 0.1
	// Distances are cut to this many spans, so that their squares stay finite.
	farthest = 1e100
)

// tail fits a normal distribution to an arm's best payoffs alone, since its poor ones say little
// about how far it can go.
type tail struct {
	top sample.Top
	// ties counts the payoffs that equal the arm's best.
	ties float64

	// The line through the payoffs on a normal probability plot: its centre and its slope.
	mean, meanScore, spread float64
	// evidence is the number of pulls that the spread rests on. Equal payoffs alone are none.
	evidence float64
	// fitted is the number of solutions at the time of the fit.
	fitted float64
}

// add takes the arm's number of solutions, these included.
func (t *tail) add(payoffs []float64, solved float64) {
	for _, payoff := range payoffs {
		switch {
		case payoff == policy.NoSolution:
		case t.ties == 0 || payoff > t.top.Pulls[0].Payoff:
			t.ties = 1
		case payoff == t.top.Pulls[0].Payoff:
			t.ties++
		}
		t.top.Add(tailSize, 0, payoff)
	}
	if solved > refreshGrowth*t.fitted {
		t.fit(solved)
	}
}

// fit regresses the payoffs on Blom's normal scores of their ranks among all the arm's solutions.
func (t *tail) fit(solved float64) {
	var sumX, sumZ, sumXZ, sumZZ float64
	best, count := t.top.Pulls[0].Payoff, float64(len(t.top.Pulls))
	for rank, pull := range t.top.Pulls {
		x, z := pull.Payoff-best, math.Sqrt2*math.Erfcinv(2*(float64(rank)+0.625)/(solved+0.25))
		sumX, sumZ, sumXZ, sumZZ = sumX+x, sumZ+z, sumXZ+x*z, sumZZ+z*z
	}
	t.mean, t.meanScore, t.spread, t.evidence, t.fitted = best+sumX/count, sumZ/count, 0, 0, solved
	if sumX < 0 || solved > count {
		t.spread, t.evidence = max(0, (sumXZ-sumX*sumZ/count)/(sumZZ-sumZ*sumZ/count)), count-1
	}
}

// distance is the normal score of the target: how many spreads it lies above the arm's centre. It is
// 0 before the first solution.
func (t *tail) distance(best, span float64) float64 {
	if t.fitted == 0 {
		return 0
	}
	// In spans, so that nothing underflows however small the payoffs' scale is.
	gap := min(max(0, best-t.mean)/span, farthest) + margin
	spread := (t.evidence*min(t.spread/span, farthest) + guessPulls*(guessedSpans+guessedGapShare*gap)) / (t.evidence + guessPulls)
	return t.meanScore + gap/spread
}
