package wording

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Estimate spells a mean or a median, whose last digits say nothing.
func Estimate(value float64) string { return Rounded(value, 5) }

// Beside spells an estimate that is shown with an exact value, with enough digits that rounding
// does not move it onto or past that value.
func Beside(estimate, exact float64) string {
	for digits := 5; estimate != exact && digits < 17; digits++ {
		text := Rounded(estimate, digits)
		if shown, _ := strconv.ParseFloat(text, 64); cmp.Compare(shown, exact) == cmp.Compare(estimate, exact) {
			return text
		}
	}
	return spec.FormatValue(estimate)
}

// ExpectedBest spells an arm's expected best with its interval, or is empty without one.
func ExpectedBest(arm *jackpotv1.ArmStatus) string {
	expected := arm.GetExpectedBest()
	if expected == nil {
		return ""
	}
	top := arm.GetBest()
	if arm.Unconfirmed != nil {
		top = arm.GetUnconfirmed()
	}
	spell := func(value float64) string {
		const fittingError = 1e-9
		if math.Abs(value-top) <= fittingError*math.Abs(top) {
			value = top
		}
		return Beside(value, top)
	}
	// Two digits of the interval's width are all that it supports.
	if width := expected.GetHigh() - expected.GetLow(); width > 1e-6 && width < 1e15 {
		decimals := max(0, 1-int(math.Floor(math.Log10(width))))
		spell = func(value float64) string { return strconv.FormatFloat(value, 'f', decimals, 64) }
	}
	return fmt.Sprintf("%s (%s to %s)", spell(expected.GetValue()), spell(expected.GetLow()), spell(expected.GetHigh()))
}

// ExpectedBudget is the budget that ExpectedBest is for.
func ExpectedBudget(status *jackpotv1.StudyStatus) string {
	if status.GetState() == jackpotv1.State_STATE_RUNNING && status.Progress != nil {
		return "all the budget that is left"
	}
	return "as much as the study has spent"
}

// Bound is a clause on the proven bound and the gap, or empty without a bound.
func Bound(status *jackpotv1.StudyStatus) string {
	if status.Bound == nil {
		return ""
	}
	text := "bound " + spec.FormatValue(status.GetBound())
	if status.Gap != nil {
		text += ", gap " + Gap(status.GetGap())
	}
	return text
}

// TimeLeft is how long a running study's budget lasts at the pace so far. It is unknown while the study waits.
func TimeLeft(status *jackpotv1.StudyStatus) (left string, known bool) {
	used := status.GetProgress()
	if status.GetState() != jackpotv1.State_STATE_RUNNING || status.GetMessage() != "" || used <= 0 || used >= 1 {
		return "", false
	}
	return Duration(max(1, math.Round(status.GetElapsedSeconds()*(1-used)/used))), true
}

// NoBest is a clause for a study without a best value.
func NoBest(status *jackpotv1.StudyStatus) string {
	switch infeasible := status.GetEndReason() == jackpotv1.EndReason_END_REASON_INFEASIBLE; {
	case infeasible && !HasValues(status.GetGoal()):
		return "no solution: the instance is unsatisfiable"
	case infeasible:
		return "no solution: the instance is infeasible"
	case status.GetEndReason() == jackpotv1.EndReason_END_REASON_PROVED:
		return "no value: the answer is the output of the pull that gave the proof"
	case status.GetUnconfirmed() != nil:
		return "no confirmed solution"
	case status.GetState() == jackpotv1.State_STATE_RUNNING:
		return "no solution yet"
	default:
		return "no solution was found"
	}
}

// Mean describes a recommended arm's values: "a mean of 12.5 (12.1 to 12.9), certified".
func Mean(advice *jackpotv1.Recommendation) string {
	guarantee := "not certified"
	if advice.GetCertified() {
		guarantee = "certified"
	}
	return fmt.Sprintf("a mean of %s (%s to %s), %s", Estimate(advice.GetMean()), Estimate(advice.GetLow()), Estimate(advice.GetHigh()), guarantee)
}

// RankArms lists the arm that holds the best value, then the others by their wins in a set, and by
// their share of the budget.
func RankArms(status *jackpotv1.StudyStatus) []*jackpotv1.ArmStatus {
	rank := func(arm *jackpotv1.ArmStatus) float64 {
		if arm.GetName() == status.GetBest().GetArm() {
			return math.Inf(1)
		}
		return 2*float64(arm.GetWins()) + arm.GetShare()
	}
	return slices.SortedStableFunc(slices.Values(status.GetArms()), func(a, b *jackpotv1.ArmStatus) int { return cmp.Compare(rank(b), rank(a)) })
}

// ArmNamed returns an arm's status, or nil.
func ArmNamed(status *jackpotv1.StudyStatus, name string) *jackpotv1.ArmStatus {
	if i := slices.IndexFunc(status.GetArms(), func(arm *jackpotv1.ArmStatus) bool { return arm.GetName() == name }); i >= 0 {
		return status.GetArms()[i]
	}
	return nil
}
