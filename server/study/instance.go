package study

import (
	"math"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const maxImprovements = 512

// instance is one problem, and what is known of its optimum.
type instance struct {
	sign         float64
	files        []*jackpotv1.File
	best         *jackpotv1.Best
	improvements []*jackpotv1.Improvement
	proof        *storev1.Proved
}

// payoffOf is below every payoff for nil.
func (in *instance) payoffOf(pull *jackpotv1.Best) float64 {
	if pull == nil {
		return math.Inf(-1)
	}
	return in.sign * pull.GetValue()
}

// improvementIn finds the first pull with the best of the values, or -1 where none beats the best.
func (in *instance) improvementIn(values []float64) int {
	top, toBeat := -1, in.payoffOf(in.best)
	for i, value := range values {
		if payoff := in.sign * value; payoff > toBeat {
			top, toBeat = i, payoff
		}
	}
	return top
}

// addImprovement keeps the list short by dropping every second entry of its older half.
func (in *instance) addImprovement(step *jackpotv1.Improvement) {
	if len(in.improvements) == maxImprovements {
		kept := make([]*jackpotv1.Improvement, 0, maxImprovements) // Statuses share the old slice.
		for i, old := range in.improvements {
			if i%2 == 0 || i >= maxImprovements/2 {
				kept = append(kept, old)
			}
		}
		in.improvements = kept
	}
	in.improvements = append(in.improvements, step)
}

func (in *instance) incumbent() *jackpotv1.Incumbent {
	if in.best == nil {
		return nil
	}
	return &jackpotv1.Incumbent{Value: in.best.GetValue(), SolutionSha256: in.best.GetSolutionSha256()}
}

func (in *instance) solutions() []string {
	return []string{in.best.GetSolutionSha256(), in.best.GetGiven().GetSolutionSha256(), in.proof.GetAnswerSha256()}
}
