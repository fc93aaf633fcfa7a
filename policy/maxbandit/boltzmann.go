package maxbandit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	boltzmannWarmUp = 5
	sketchSize      = 512
	// After this many pulls the temperature is so low that only the top arms have any weight. They
	// then take turns, which spares each decision a draw over all arms.
	coolingSteps = 100
	// negligibleLogWeight is a weight that vanishes beside the top arm's, which is 1.
	negligibleLogWeight = -40
)

type boltzmann struct {
	*policy.Index
	random   *rand.Rand
	sketches []sample.Sketch
	weights  []float64
}

// NewBoltzmann returns a variant of the policy of Cicirello and Smith, "The max K-armed bandit: a new
// model of exploration applied to search heuristic selection" (AAAI 2005). It scores an arm by a
// kernel estimate of its chance to beat the best, and draws arms at a temperature that cools as
// exp(-pulls). Past sketchSize solutions of an arm, the estimate rests on a sketch of them.
func NewBoltzmann(setup policy.Setup) policy.Policy {
	b := &boltzmann{random: setup.Rand, sketches: slices.Repeat([]sample.Sketch{sample.NewSketch(sketchSize)}, len(setup.Arms)), weights: make([]float64, len(setup.Arms))}
	b.Index = policy.NewIndex(setup, boltzmannWarmUp, b.chanceOfRecord)
	return b
}

func (b *boltzmann) Observe(pulls policy.Span, payoffs, costs []float64) {
	b.Index.Observe(pulls, payoffs, costs)
	for _, payoff := range payoffs {
		if payoff != policy.NoSolution {
			b.sketches[pulls.Arm].Add(payoff)
		}
	}
}

func (b *boltzmann) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	top, ok := b.Index.Choose(ready)
	if !ok || !b.Warm() || b.sinceWarmUp() > coolingSteps {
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

func (b *boltzmann) sinceWarmUp() int64 { return b.Clock() - 1 - boltzmannWarmUp*int64(b.ActiveArms()) }

// weigh sets each arm's weight in the draw, and returns their sum.
func (b *boltzmann) weigh(topScore float64, ready func(arm int) bool) (sum float64) {
	coldness := math.Exp(float64(min(b.sinceWarmUp(), coolingSteps)))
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
	if quartileRange := quantile(sketch.Sample, 0.75) - quantile(sketch.Sample, 0.25); quartileRange > 0 {
		spread = min(spread, quartileRange/1.34)
	}
	bandwidth := 0.79 * spread * math.Pow(float64(tally.Solved), -0.2)
	reach, best, mass := math.Sqrt(5)*bandwidth, b.Overall().Best, 0.0
	for payoff, weight := range sketch.Descending {
		if best-payoff >= reach {
			break
		}
		distance := (best - payoff) / reach
		mass += weight * (2 - 3*distance + distance*distance*distance) / 4
	}
	return mass / float64(tally.Pulls)
}
