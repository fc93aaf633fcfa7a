package wording

import (
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// State is "running", "stopped", "finished" or "failed".
func State(state jackpotv1.State) string { return word(state.String(), "STATE_") }

// Goal is "minimize", "maximize" or "satisfy".
func Goal(goal jackpotv1.Goal) string { return word(goal.String(), "GOAL_") }

// Outcome is "ok", "no-solution", "error", "interrupted" or "stopped".
func Outcome(outcome jackpotv1.Outcome) string { return word(outcome.String(), "OUTCOME_") }

// EndReason is "pulls", "time", "proved" and so on, and empty while the study runs.
func EndReason(reason jackpotv1.EndReason) string { return word(reason.String(), "END_REASON_") }

// NoticeKind is "error", "hint" or "worker".
func NoticeKind(kind jackpotv1.NoticeKind) string { return word(kind.String(), "NOTICE_KIND_") }

func word(constant, prefix string) string {
	if constant == prefix+"UNSPECIFIED" {
		return ""
	}
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(constant, prefix)), "_", "-")
}
