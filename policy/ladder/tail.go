package ladder

import (
	"math"

	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	tailSize = 64
	// The target is this many spans above the best, so that repeating the best is no success.
	margin = 0.1

	// Before an arm shows its own spread, that is taken to be this many spans plus this share of
	// its gap to the target: generous, since a poor arm with a wide spread may be the best.
	priorSpans, priorGapShare = 1.5, 0.15
	// That guess weighs as much as this many pulls.
	priorPulls = 0.35
	// The spread is widened by this many of its relative errors, times the root of the optimism.
	widening = 1.2
)

// tail fits a normal distribution to an arm's best payoffs alone, since its poor ones say little
// about how far it can go.
type tail struct {
	top sample.Top

	// The line through them on a normal probability plot: its centre and its slope.
	mean, meanScore, spread float64
	// fitted is the number of solutions at the time.
	fitted float64
}

func (t *tail) add(payoffs []float64) {
	for _, payoff := range payoffs {
		t.top.Add(tailSize, 0, payoff)
	}
}

// fit regresses the payoffs on Blom's normal scores of their ranks among all the arm's solutions.
func (t *tail) fit(solved float64) {
	var sumX, sumZ, sumXZ, sumZZ float64
	for rank, pull := range t.top.Pulls {
		x, z := pull.Payoff-t.top.Pulls[0].Payoff, math.Sqrt2*math.Erfcinv(2*(float64(rank)+0.625)/(solved+0.25))
		sumX, sumZ, sumXZ, sumZZ = sumX+x, sumZ+z, sumXZ+x*z, sumZZ+z*z
	}
	count := float64(len(t.top.Pulls))
	t.mean, t.meanScore, t.spread, t.fitted = t.top.Pulls[0].Payoff+sumX/count, sumZ/count, 0, solved
	if count > 1 {
		t.spread = max(0, (sumXZ-sumX*sumZ/count)/(sumZZ-sumZ*sumZ/count))
	}
}

// distance is the normal score of the target, on an optimistic view of the spread.
func (t *tail) distance(solved, best, span, optimism float64) float64 {
	if solved > surveyGrowth*t.fitted {
		t.fit(solved)
	}
	// In spans, so that nothing underflows however small the payoffs' scale is.
	gap, own := max(0, best-t.mean)/span+margin, float64(len(t.top.Pulls)-1)
	spread := (own*t.spread/span + priorPulls*(priorSpans+priorGapShare*gap)) / (own + priorPulls)
	return t.meanScore + gap/(spread*math.Exp(widening*math.Sqrt(optimism/(own+priorPulls))))
}

// logNormalTail is ln P(Z > z) for z >= 0, within 0.06 and without underflow (Boyd's bound).
func logNormalTail(z float64) float64 {
	return -z*z/2 - math.Log(math.Sqrt(math.Pi/2)*(z+math.Sqrt(z*z+8/math.Pi)))
}
