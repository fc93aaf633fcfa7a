package wording

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Estimate spells a mean or a median, whose last digits say nothing.
func Estimate(value float64) string { return Rounded(value, 5) }

// TimeLeft is how long a running study's budget lasts at the pace so far.
func TimeLeft(status *jackpotv1.StudyStatus) (left string, known bool) {
	used := status.GetProgress()
	if status.GetState() != jackpotv1.State_STATE_RUNNING || used <= 0 || used >= 1 {
		return "", false
	}
	return Duration(max(status.GetElapsedSeconds()*(1-used)/used, 1)), true
}

// NoBest is a clause for a study without a best value.
func NoBest(status *jackpotv1.StudyStatus) string {
	switch {
	case status.GetEndReason() == jackpotv1.EndReason_END_REASON_INFEASIBLE:
		return "no solution: the instance is infeasible"
	case status.GetEndReason() == jackpotv1.EndReason_END_REASON_PROVED:
		return "no value: the answer is the output of the pull that gave the proof"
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

// RankArms lists the arm that holds the best value, then the others by their share of the budget.
func RankArms(status *jackpotv1.StudyStatus) []*jackpotv1.ArmStatus {
	rank := func(arm *jackpotv1.ArmStatus) float64 {
		if arm.GetName() == status.GetBest().GetArm() {
			return math.Inf(1)
		}
		return arm.GetShare()
	}
	return slices.SortedStableFunc(slices.Values(status.GetArms()), func(a, b *jackpotv1.ArmStatus) int { return cmp.Compare(rank(b), rank(a)) })
}
