// Package credit scores pulls by how near they came to the best of all. A shift or a change of scale
// of the payoffs changes no score.
package credit

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	// Only this many of the best pulls earn credit.
	leaderCount = 256
	// No distance between two payoffs overflows in spans of this size.
	leastSpan = 1e-280
	// failureWeight is small because an arm that often fails may still give the best solutions.
	failureWeight = 0.17
)

// Scale says how credit falls with a pull's distance from the best.
type Scale struct {
	// A pull this many spans below the best earns a quarter as much.
	quarterAt float64
	// Each of k equal pulls earns k to the power of minus this.
	tieDiscount float64
}

var (
	// Steep tells the good arms apart, for an arm that is judged on its own pulls.
	Steep = Scale{quarterAt: 0.5}
	// Gentle gets more from few pulls, for evidence that arms or instances share. It discounts a value
	// that comes up again and again, which is a plateau more than a sign of better ones.
	Gentle = Scale{quarterAt: 1.5, tieDiscount: 0.5}
)

// Trials is how many pulls count as having tried for credit: a failed one counts only in part.
func Trials(pulls, solved float64) float64 { return solved + failureWeight*(pulls-solved) }

// Leaders holds the best pulls of all arms. The zero value has none.
type Leaders struct {
	top   sample.Top
	pulls int
	// runnerUp is the best payoff below the best, once varied is set.
	runnerUp float64
	varied   bool
}

// Add takes finished pulls of an arm.
func (l *Leaders) Add(arm int, payoffs []float64) {
	l.pulls += len(payoffs)
	for _, payoff := range payoffs {
		best := l.Best()
		if lower := min(best, payoff); payoff != best && lower > policy.NoSolution && (!l.varied || lower > l.runnerUp) {
			l.runnerUp, l.varied = lower, true
		}
		l.top.Add(leaderCount, arm, payoff)
	}
}

// Best is the best payoff, or NoSolution.
func (l *Leaders) Best() float64 {
	if len(l.top.Pulls) == 0 {
		return policy.NoSolution
	}
	return l.top.Pulls[0].Payoff
}

// Span is the unit of distance: from the best down to the upper quartile, or to the next distinct
// payoff if that is lower. While all solutions are equal it is tiny, so that any other payoff is far off.
func (l *Leaders) Span() float64 {
	if !l.varied {
		return leastSpan
	}
	quartile := l.top.Pulls[min(len(l.top.Pulls)-1, l.pulls/4)].Payoff
	return max(leastSpan, l.Best()-min(quartile, l.runnerUp))
}

// Award sets each arm's credit, and returns the total. The unit is the one in which the pulls'
// credits and their squares have the same sum, which makes credits about as noisy as counts of events.
func (l *Leaders) Award(scale Scale, byArm []float64) (total float64) {
	clear(byArm)
	best, unit, squares := l.Best(), scale.quarterAt*l.Span(), 0.0
	for rest := l.top.Pulls; len(rest) > 0; {
		equal := 1
		for equal < len(rest) && rest[equal].Payoff == rest[0].Payoff {
			equal++
		}
		distance := 1 + (best-rest[0].Payoff)/unit
		earned := 1 / (distance * distance)
		if equal > 1 {
			earned *= math.Pow(float64(equal), -scale.tieDiscount)
		}
		for _, pull := range rest[:equal] {
			byArm[pull.Arm] += earned
			total, squares = total+earned, squares+earned*earned
		}
		rest = rest[equal:]
	}
	if total == 0 {
		return 0
	}
	for arm := range byArm {
		byArm[arm] *= total / squares
	}
	return total * total / squares
}
