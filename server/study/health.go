package study

import (
	"fmt"
	"math/big"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// Errors in a row that make a worker suspect: for an arm that it has never run properly, and
	// for one that it has, or across all arms.
	errorsUnproven, errorsProven = 3, 10
	// A suspect worker gets another try after this many seconds, doubled at each failure.
	firstBarSeconds = 10.0
)

// health is how one worker has fared in a study. Its methods accept nil.
type health struct {
	refused map[int]string
	proven  big.Int // the arms that it has run properly
	streaks map[int]*streak
	overall streak
	pace    pace
}

// streak is a run of errors.
type streak struct {
	errors      int
	barredUntil float64
	barSeconds  float64
}

func (k *streak) extend(errors, limit int, now float64) {
	k.errors += errors
	if k.errors >= limit && now >= k.barredUntil {
		k.barSeconds = max(firstBarSeconds, 2*k.barSeconds)
		k.barredUntil = now + k.barSeconds
	}
}

func (h *health) refusal(arm int) string {
	if h == nil {
		return ""
	}
	return h.refused[arm]
}

// barredUntil is zero unless the worker is suspect for the arm.
func (h *health) barredUntil(arm int) float64 {
	if h == nil {
		return 0
	}
	if k := h.streaks[arm]; k != nil {
		return max(k.barredUntil, h.overall.barredUntil)
	}
	return h.overall.barredUntil
}

// tried reports whether the worker has given the arm a chance.
func (h *health) tried(arm int) bool {
	return h != nil && (h.refused[arm] != "" || h.streaks[arm] != nil || h.proven.Bit(arm) == 1)
}

func (s *Study) healthOf(worker *Worker) *health {
	h := s.crew.health[worker.ID]
	if h == nil {
		if s.crew.health == nil {
			s.crew.health, s.crew.refusals = map[uint64]*health{}, map[int]int{}
		}
		h = &health{refused: map[int]string{}, streaks: map[int]*streak{}}
		s.crew.health[worker.ID] = h
	}
	return h
}

// ForgetWorker drops what the study knows of a worker that is gone for good.
func (s *Study) ForgetWorker(id uint64) { delete(s.crew.health, id) }

// barred reports whether a worker must keep off an arm. Where every worker is suspect, the fault
// is the arm's, and none is barred.
func (s *Study) barred(h *health, arm int) bool {
	if h == nil {
		return false
	}
	return h.refusal(arm) != "" || s.crew.now < h.barredUntil(arm) && s.anyCapable(arm, func(other *health) bool {
		return other.refusal(arm) == "" && other.barredUntil(arm) == 0
	})
}

// refusedByAll gives a refusal of an arm, where no capable worker is left that might start it.
func (s *Study) refusedByAll(arm int) (reason string) {
	if s.crew.refusals[arm] == 0 {
		return ""
	}
	s.anyCapable(arm, func(h *health) bool {
		reason = h.refusal(arm)
		return reason == ""
	})
	return reason
}

// judgeWorker notes what a report says about its worker, and returns how many of its results to
// keep: the errors of a worker that is barred for them say nothing of the arm, and spend no budget.
func (s *Study) judgeWorker(worker *Worker, lease *Lease, report *jackpotv1.Report) int {
	outcomes := report.GetOutcomes()
	if worker.External {
		return len(outcomes)
	}
	h := s.healthOf(worker)
	complain := func(text string) {
		s.notify(&jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_WORKER, Arm: s.arms[lease.Arm].Def.GetName(), Worker: worker.Name, Text: text})
	}
	if refusal := Clip(report.GetRefusal()); refusal != "" {
		h.refused[lease.Arm] = refusal
		s.crew.refusals[lease.Arm]++
		complain(refusal)
	}
	if trouble := report.GetTrouble(); trouble != "" {
		complain(trouble)
	}

	kept := len(outcomes)
	for kept > 0 && outcomes[kept-1] == jackpotv1.Outcome_OUTCOME_ERROR {
		kept--
	}
	if slices.ContainsFunc(outcomes, ranProperly) {
		h.succeed(lease.Arm)
	}
	if kept == len(outcomes) {
		return kept
	}
	h.fail(lease.Arm, len(outcomes)-kept, s.crew.now)
	if !s.barred(h, lease.Arm) {
		return len(outcomes)
	}
	complain(fmt.Sprintf("every pull of %q fails on this worker, so it is set aside while others can run that arm", s.arms[lease.Arm].Family))
	return kept
}

func ranProperly(outcome jackpotv1.Outcome) bool {
	return outcome == jackpotv1.Outcome_OUTCOME_OK || outcome == jackpotv1.Outcome_OUTCOME_NO_SOLUTION
}

func (h *health) succeed(arm int) {
	if h.proven.Bit(arm) == 0 {
		h.proven.SetBit(&h.proven, arm, 1)
	}
	delete(h.streaks, arm)
	h.overall = streak{}
}

func (h *health) fail(arm, errors int, now float64) {
	if h.streaks[arm] == nil {
		h.streaks[arm] = &streak{}
	}
	limit := errorsUnproven
	if h.proven.Bit(arm) == 1 {
		limit = errorsProven
	}
	h.streaks[arm].extend(errors, limit, now)
	h.overall.extend(errors, errorsProven, now)
}
