package maxbandit

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	boltzmannWarmUp = 5
	// coolingSteps keeps the inverse temperature finite.
	coolingSteps = 700
	// negligibleLogWeight is a weight that vanishes beside the top arm's, which is 1.
	negligibleLogWeight = -40
)

type boltzmann struct {
	*policy.Index
	random   *rand.Rand
	sketches []sketch
	weights  []float64
}

// NewBoltzmann returns a variant of the policy of Cicirello and Smith, "The max K-armed bandit: a new
// model of exploration applied to search heuristic selection" (AAAI 2005). It scores an arm by a
// kernel estimate of its chance to beat the best, and draws arms at a temperature that cools as
// exp(-pulls). Past sketchSize solutions of an arm, the estimate rests on a sketch of them.
func NewBoltzmann(setup policy.Setup) policy.Policy {
	b := &boltzmann{random: setup.Rand, sketches: make([]sketch, len(setup.Arms)), weights: make([]float64, len(setup.Arms))}
	b.Index = policy.NewIndex(setup, boltzmannWarmUp, b.chanceOfRecord)
	return b
}

func (b *boltzmann) Observe(pulls policy.Span, payoffs, costs []float64) {
	b.Index.Observe(pulls, payoffs, costs)
	for _, payoff := range payoffs {
		if payoff != policy.NoSolution {
			b.sketches[pulls.Arm].add(payoff)
		}
	}
}

func (b *boltzmann) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	top, ok := b.Index.Choose(ready)
	if !ok || !b.Warm() {
		return top, ok
	}
	draw := b.random.Float64() * b.weigh(b.Score(top.Arm), ready)
	for arm, weight := range b.weights {
		if draw -= weight; draw < 0 {
			return policy.Choice{Arm: arm, Pulls: b.Batch(arm)}, true
		}
	}
	return top, true
}

// weigh sets each arm's weight in the draw, and returns their sum.
func (b *boltzmann) weigh(topScore float64, ready func(arm int) bool) (sum float64) {
	sinceWarmUp := b.Clock() - 1 - boltzmannWarmUp*int64(b.ActiveArms())
	coldness := math.Exp(float64(min(sinceWarmUp, coolingSteps)))
	for arm := range b.weights {
		b.weights[arm] = 0
		if logWeight := (b.Score(arm) - topScore) * coldness; logWeight > negligibleLogWeight && ready(arm) {
			b.weights[arm] = math.Exp(logWeight)
			sum += b.weights[arm]
		}
	}
	return sum
}

// chanceOfRecord is the mass above the best of an Epanechnikov kernel estimate, per finished pull.
func (b *boltzmann) chanceOfRecord(arm int) float64 {
	tally, sketch := b.Tally(arm), &b.sketches[arm]
	if tally.Squares == 0 {
		return 0
	}
	spread := deviation(tally)
	if quartileRange := sketch.quantile(0.75) - sketch.quantile(0.25); quartileRange > 0 {
		spread = min(spread, quartileRange/1.34)
	}
	bandwidth := 0.79 * spread * math.Pow(float64(tally.Solved), -0.2)
	reach, best, mass := math.Sqrt(5)*bandwidth, b.Overall().Best, 0.0
	for payoff, weight := range sketch.descending {
		if best-payoff >= reach {
			break
		}
		distance := (best - payoff) / reach
		mass += weight * (2 - 3*distance + distance*distance*distance) / 4
	}
	return mass / float64(tally.Pulls)
}
