package study

import (
	"cmp"
	"math"
	"slices"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	maxImprovements = 512
	// A gain within this share of the value comes from rounding, and is no progress.
	rounding = 1e-9
)

// instance is one problem, and what is known of its optimum.
type instance struct {
	sign   float64
	inputs map[string]bool // the hashes of its files

	confirmed *jackpotv1.Best
	// unconfirmed is the best value that was not confirmed, and fallback the best of those that may
	// stand in while nothing is.
	unconfirmed *jackpotv1.Unconfirmed
	fallback    *jackpotv1.Best
	// lastGain is the newest pull that was better by more than rounding, confirmed or not.
	lastGain     *jackpotv1.Best
	improvements []*jackpotv1.Improvement
	ranking      ranking

	proof *storev1.Proved
	// bounds has, by arm, the payoff that it has proven nothing to exceed; bound is the least.
	bounds map[int]float64
	bound  float64
}

// best is the study's answer, or nil.
func (in *instance) best() *jackpotv1.Best { return cmp.Or(in.confirmed, in.fallback) }

// payoffOf is below every payoff for nil.
func (in *instance) payoffOf(pull *jackpotv1.Best) float64 {
	if pull == nil {
		return math.Inf(-1)
	}
	return in.sign * pull.GetValue()
}

// exceeds reports whether a payoff is above another by more than rounding.
func exceeds(payoff, other float64) bool { return payoff-other > rounding*math.Abs(payoff) }

// improvementIn finds the first pull with the best of the values, or -1 where none beats the
// confirmed best.
func (in *instance) improvementIn(values []float64) int {
	top, toBeat := -1, in.payoffOf(in.confirmed)
	for i, value := range values {
		if payoff := in.sign * value; payoff > toBeat {
			top, toBeat = i, payoff
		}
	}
	return top
}

// judgedByOutputAlone holds for an arm whose value nothing but its own line of output can spoil.
func judgedByOutputAlone(arm *jackpotv1.Arm) bool {
	return arm.GetReject() == "" && len(arm.GetConstraints()) == 0 && arm.GetCheck() == ""
}

// takesFallback reports whether an unconfirmed value of an arm may be the answer just now.
func (in *instance) takesFallback(arm *jackpotv1.Arm) bool {
	return in.confirmed == nil && arm.GetSolution() == "" && judgedByOutputAlone(arm)
}

// unconfirmedToBeat is the pull that an arm's unconfirmed value must beat to be worth keeping.
func (in *instance) unconfirmedToBeat(arm *jackpotv1.Arm) *jackpotv1.Best {
	if in.takesFallback(arm) {
		return in.fallback
	}
	return cmp.Or(in.unconfirmed.GetPull(), in.confirmed)
}

// take notes a new best pull, confirmed or not, and reports whether it is the answer now.
func (in *instance) take(pull *jackpotv1.Best, advice string) bool {
	payoff := in.payoffOf(pull)
	if exceeds(payoff, in.payoffOf(in.lastGain)) || in.lastGain == nil {
		in.lastGain = pull
	}
	if payoff >= in.payoffOf(in.unconfirmed.GetPull()) {
		in.unconfirmed = nil
		if !pull.GetConfirmed() {
			in.unconfirmed = &jackpotv1.Unconfirmed{Pull: pull, Advice: advice}
		}
	}
	switch {
	case pull.GetConfirmed():
		if in.fallback != nil { // The answer may get worse, and its history must not show otherwise.
			outdated := func(step *jackpotv1.Improvement) bool { return in.sign*step.GetValue() >= payoff }
			in.improvements = slices.DeleteFunc(slices.Clone(in.improvements), outdated)
		}
		in.confirmed, in.fallback = pull, nil
	case in.takesFallback(pull.GetDefinition()):
		in.fallback = pull
	}
	return in.best() == pull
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

// decisive is the best that may end the study. An arm with `complete` can do better than a fallback,
// whose solution is known not to be whole.
func (in *instance) decisive() *jackpotv1.Best {
	if in.fallback.GetDefinition().GetComplete() != "" {
		return nil
	}
	return in.best()
}

func bothWhole(a, b float64) bool { return a == math.Trunc(a) && b == math.Trunc(b) }

// gapOf is the distance from a payoff to the bound, as a share of its size. It is infinite without
// either, and zero where they meet.
func (in *instance) gapOf(payoff float64) float64 {
	switch {
	case math.IsInf(payoff, 0):
		return math.Inf(1)
	case in.bound <= payoff, in.bound-payoff <= rounding*math.Abs(payoff) && !bothWhole(in.bound, payoff):
		return 0
	}
	return (in.bound - payoff) / math.Abs(payoff)
}

func (in *instance) incumbent() *jackpotv1.Incumbent {
	if in.best() == nil {
		return nil
	}
	return &jackpotv1.Incumbent{Value: in.best().GetValue(), SolutionSha256: in.best().GetSolutionSha256()}
}

// files yields the hashes of the solutions and logs that must stay stored. Some are empty.
func (in *instance) files(yield func(string) bool) {
	ofPull := func(pull *jackpotv1.Best) bool {
		return yield(pull.GetSolutionSha256()) && yield(pull.GetLogSha256()) && yield(pull.GetGiven().GetSolutionSha256())
	}
	more := yield(in.proof.GetAnswerSha256()) && ofPull(in.best()) && ofPull(in.unconfirmed.GetPull())
	for i := 0; more && i < len(in.ranking.entries); i++ {
		more = ofPull(in.ranking.entries[i].GetPull())
	}
}

// describe fills in the status what concerns the instance, apart from the improvements.
func (in *instance) describe(status *jackpotv1.StudyStatus) {
	status.Best = in.best()
	if in.payoffOf(in.unconfirmed.GetPull()) > in.payoffOf(in.best()) {
		status.Unconfirmed = in.unconfirmed
	}
	if in.best() == nil {
		status.AnswerSha256 = in.proof.GetAnswerSha256()
	}
	if !math.IsInf(in.bound, 0) {
		status.Bound = new(in.sign * in.bound)
	}
	if gap := in.gapOf(in.payoffOf(in.best())); !math.IsInf(gap, 0) {
		status.Gap = &gap
	}
	if in.proofIsBound() {
		status.Bound, status.Gap = new(in.best().GetValue()), new(0.0)
	}
}

// proofIsBound reports whether a proof has closed the gap between the best and a bound.
func (in *instance) proofIsBound() bool {
	return in.proof != nil && in.best() != nil && !math.IsInf(in.bound, 0)
}
