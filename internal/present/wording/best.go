package wording

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// HasValues is false for a goal whose answers have no value.
func HasValues(goal jackpotv1.Goal) bool { return goal != jackpotv1.Goal_GOAL_SATISFY }

// IsStart reports whether a best is the portfolio's start solution. Only that has no seed.
func IsStart(best *jackpotv1.Best) bool { return best != nil && best.GetSeed() == 0 }

// Shown returns a status without the zeros that stand in for values where the goal has none. Only
// the best and the unconfirmed pull keep theirs.
func Shown(status *jackpotv1.StudyStatus) *jackpotv1.StudyStatus {
	if HasValues(status.GetGoal()) {
		return status
	}
	status = proto.CloneOf(status)
	status.Improvements, status.Forecast, status.EvenSplitFactor, status.Recommendation = nil, nil, nil, nil
	for _, arm := range status.GetArms() {
		arm.Best, arm.Unconfirmed, arm.Median, arm.ExpectedBest, arm.MeanGap = nil, nil, nil, nil, nil
	}
	for _, pull := range status.GetRunning() {
		pull.Value, pull.Curve = nil, nil
	}
	return status
}

// NotConfirmed is the caveat of a best that is not confirmed.
const NotConfirmed = "This result is unconfirmed, so its output may be incomplete."

// Kept lists a study's best and then its runners-up.
func Kept(status *jackpotv1.StudyStatus) []*jackpotv1.Best {
	if status.GetBest() == nil {
		return nil
	}
	return append([]*jackpotv1.Best{status.GetBest()}, status.GetRunnersUp()...)
}

// AtRank is the kept pull of a rank, which counts from 1, or nil.
func AtRank(status *jackpotv1.StudyStatus, rank int) *jackpotv1.Best {
	if kept := Kept(status); rank >= 1 && rank <= len(kept) {
		return kept[rank-1]
	}
	return nil
}

// RunnersUp says how many solutions a study keeps. It is empty where that is only the best.
func RunnersUp(status *jackpotv1.StudyStatus) string {
	kept := Kept(status)
	if len(kept) < 2 {
		return ""
	}
	return fmt.Sprintf("Kept: %d distinct solutions, the last of value %s (`jackpot best --rank N`).", len(kept), spec.FormatValue(kept[len(kept)-1].GetValue()))
}

// Result spells a value, or "satisfiable" where the goal has none.
func Result(goal jackpotv1.Goal, value float64) string {
	if !HasValues(goal) {
		return "satisfiable"
	}
	return spec.FormatValue(value)
}

// BestCell spells a best for a table, with a better value that is unconfirmed: "100 (50 unconfirmed)".
// It is empty without either.
func BestCell(best, unconfirmed *float64) string {
	switch {
	case best == nil && unconfirmed == nil:
		return ""
	case unconfirmed == nil:
		return spec.FormatValue(*best)
	default:
		return cmp.Or(BestCell(best, nil), "none") + " (" + spec.FormatValue(*unconfirmed) + " unconfirmed)"
	}
}

// Headline is a study's result in a list of studies, or empty without one.
func Headline(status *jackpotv1.StudyStatus) string {
	if set := status.GetSet(); set != nil {
		return fmt.Sprintf("%d of %d answered", set.GetAnswered(), set.GetInstances())
	}
	if status.GetBest() == nil {
		return ""
	}
	return Result(status.GetGoal(), status.GetBest().GetValue())
}

// Unconfirmed describes a value that would be the best if it were confirmed, or is empty without
// one. It holds an arm's name.
func Unconfirmed(status *jackpotv1.StudyStatus) string {
	pull := status.GetUnconfirmed().GetPull()
	if pull == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("Unconfirmed: %s by %s with seed %d. `jackpot best --unconfirmed --out FILE` gives its output. %s",
		Result(status.GetGoal(), pull.GetValue()), pull.GetArm(), pull.GetSeed(), Sentence(status.GetUnconfirmed().GetAdvice())))
}

// Caveat says what is unconfirmed about a study's result, or is empty.
func Caveat(status *jackpotv1.StudyStatus) string {
	if best := status.GetBest(); best != nil && !best.GetConfirmed() {
		return strings.TrimSpace(NotConfirmed + " " + Unconfirmed(status))
	}
	return Unconfirmed(status)
}

// Sentence turns a clause into one.
func Sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}
