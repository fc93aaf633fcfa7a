package study

import (
	"fmt"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// constantHint is for an arm that has just given its tenth value, where all ten are the same.
func (a *arm) constantHint(valuesBefore int64) string {
	const enoughSeeds = 10
	if valuesBefore >= enoughSeeds || a.ok < enoughSeeds || a.top != a.bottom || a.Improver || spec.KindOf(a.Def) == spec.Solver {
		return ""
	}
	return fmt.Sprintf("%d seeds gave the same value: the solver may ignore its seed, or need an option that makes it random", enoughSeeds)
}

// shortBudgetHint is for a budget that may end before the policy can certify its answer.
func (s *stored) shortBudgetHint() string {
	if s.recommender == nil || !s.Open() {
		return ""
	}
	switch needed, limit := s.recommender.PullsNeeded(), s.budget.GetPulls(); {
	case needed == 0 || s.costIsPulls && needed <= limit:
		return ""
	case limit > 0 && needed > limit:
		return fmt.Sprintf("%s needs %d pulls for its guarantee and the budget has %d, so its answer will not be certified", s.policyName(), needed, limit)
	default:
		return fmt.Sprintf("%s needs %d pulls for its guarantee; if the budget ends sooner, its answer will not be certified", s.policyName(), needed)
	}
}

// A resident's first answer is overdue after this many seconds, or fewer where the study ends.
const silenceSeconds, closingSilenceSeconds = 10.0, 1.0

// hintAtSilentResidents is for residents that have never answered, and that no timeout will stop.
func (s *Study) hintAtSilentResidents(overdue float64) {
	for _, lease := range s.leases {
		a := &s.arms[lease.Arm]
		if a.pulls == 0 && a.Def.GetResident() != "" && a.Def.GetTimeoutSeconds() == 0 && lease.started && s.workers.now-lease.startedAt >= overdue {
			s.hint(lease.Arm, wording.SilentResident)
		}
	}
}
