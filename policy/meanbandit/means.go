// Package meanbandit holds the policies that seek the arm with the best mean payoff, after Mansour's
// lecture notes "Stochastic Bandits" (2018). All are a policy.Recommender.
//
// They work on payoffs scaled to [0, 1], where no solution is 0. Their guarantees need declared
// bounds; without those they scale by the range seen so far, and are heuristics.
package meanbandit

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// defaultRisk is the chance that a recommendation's interval misses, for a policy without a delta.
	defaultRisk = 0.05
	// aboveAnyMean outweighs every difference of scaled means.
	aboveAnyMean = 2
)

// means is what the policies know of the arms' means. Its Finished, PullsNeeded and Awaits are
// those of a policy that runs until its budget ends.
type means struct {
	board  *policy.Board
	bounds policy.Bounds
	risk   float64
	// learned has the pulls that the rule counts, clamped to the bounds.
	learned    []policy.Tally
	eliminated []bool
	arms       []policy.Arm
}

func newMeans(setup policy.Setup, board *policy.Board, bounds policy.Bounds) *means {
	m := &means{board: board, bounds: bounds, risk: defaultRisk, learned: make([]policy.Tally, len(setup.Arms)), arms: setup.Arms}
	for _, arm := range setup.Arms {
		m.eliminated = append(m.eliminated, arm.Dropped)
	}
	return m
}

// liveArms lists the arms that are not dropped.
func liveArms(arms []policy.Arm) (live []int) {
	for number, arm := range arms {
		if !arm.Dropped {
			live = append(live, number)
		}
	}
	return live
}

// seen summarizes the pulls of the arms that are not dropped.
func (m *means) seen() (seen policy.Tally) {
	for _, arm := range liveArms(m.arms) {
		seen = seen.Plus(m.board.Tally(arm))
	}
	return seen
}

func (*means) Awaits(int) bool { return false }

func (*means) Finished() bool { return false }

func (*means) PullsNeeded() int64 { return 0 }

func (m *means) learn(arm int, payoffs []float64) {
	m.learned[arm] = m.learned[arm].Plus(m.bounds.Tally(payoffs))
}

func (m *means) scaled(tally policy.Tally) float64 {
	return m.bounds.Or(m.board.Overall()).ScaledMean(tally)
}

func (m *means) mean(arm int) float64 { return m.scaled(m.learned[arm]) }

// survivorsFirst ranks arms by their means, and the eliminated ones below all others.
func (m *means) survivorsFirst(arm int) float64 {
	if m.eliminated[arm] {
		return m.mean(arm) - aboveAnyMean
	}
	return m.mean(arm)
}

// radius is the notes' confidence radius, sqrt(c·ln T / pulls).
func (m *means) radius(c float64, pulls int64) float64 {
	return math.Sqrt(c * math.Log(float64(m.board.Budget())) / float64(pulls))
}

// best is the arm of the highest merit among the live ones with a solution, the lowest of equals; or -1.
func (m *means) best(merit func(arm int) float64) int {
	best, highest := -1, math.Inf(-1)
	for arm := range m.learned {
		if value := merit(arm); value > highest && m.board.Tally(arm).Solved > 0 && !m.arms[arm].Dropped {
			best, highest = arm, value
		}
	}
	return best
}

// recommend describes an arm, or for -1 the one with the best mean. The figures come from all its
// pulls, unclamped, with no solution as the worst payoff. The interval is Hoeffding's, with the risk
// split over the arms because the one described was picked from them. It is wider by what
// abandoned pulls could have changed, since those may be just the slow ones.
func (m *means) recommend(arm int) (policy.Recommendation, bool) {
	if arm < 0 {
		if arm = m.best(m.mean); arm < 0 {
			return policy.Recommendation{}, false
		}
	}
	seen := m.seen()
	bounds := m.bounds.Or(seen)
	low, high := min(bounds.Low, seen.Lowest), max(bounds.High, seen.Best)
	tally := m.board.Tally(arm).CountingFailuresAs(low)
	radius := (high - low) * math.Sqrt(math.Log(2*float64(len(m.learned))/m.risk)/(2*float64(tally.Pulls)))
	radius += (high - low) * float64(m.board.Abandoned(arm)) / float64(tally.Pulls+m.board.Abandoned(arm))
	mean := min(max(tally.Mean, low), high)
	return policy.Recommendation{Arm: arm, Mean: mean, Low: max(mean-radius, low), High: min(mean+radius, high)}, true
}
