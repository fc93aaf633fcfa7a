package study

import (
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
	speed   speed
	// blanks is by family, and blankStreaks counts all that it has had.
	blanks       map[int]*blankStreak
	blankStreaks int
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
func (h *health) barredUntil(a *arm) float64 {
	if h == nil {
		return 0
	}
	until := h.overall.barredUntil
	if errors := h.streaks[a.number]; errors != nil {
		until = max(until, errors.barredUntil)
	}
	if blanks := h.blanks[a.family]; blanks != nil {
		until = max(until, blanks.bar.barredUntil)
	}
	return until
}

// sound reports whether nothing speaks against the worker running an arm.
func (h *health) sound(a *arm) bool { return h.refusal(a.number) == "" && h.barredUntil(a) == 0 }

// tried reports whether the worker has given the arm a chance.
func (h *health) tried(arm int) bool {
	return h != nil && (h.refused[arm] != "" || h.streaks[arm] != nil || h.proven.Bit(arm) == 1)
}

func (p *workerPool) healthOf(worker *Worker) *health {
	h := p.health[worker.ID]
	if h == nil {
		if p.health == nil {
			p.health, p.refused, p.timings, p.soleReporter = map[uint64]*health{}, map[int]bool{}, map[int]timing{}, map[int]*health{}
		}
		h = &health{refused: map[int]string{}, streaks: map[int]*streak{}, blanks: map[int]*blankStreak{}}
		p.health[worker.ID] = h
	}
	return h
}

// barred reports whether a worker must keep off an arm. Where every worker is suspect, the fault
// is the arm's, and none is barred.
func (p *workerPool) barred(h *health, a *arm) bool {
	if h == nil {
		return false
	}
	return h.refusal(a.number) != "" || p.waitsForComparison(h, a) ||
		p.now < h.barredUntil(a) && p.anyCapable(a, func(other *health) bool { return other.sound(a) })
}

// refusalByAll gives a refusal of an arm, where no capable worker is left that might start it.
func (p *workerPool) refusalByAll(a *arm) (reason string) {
	if p.refused[a.number] {
		p.anyCapable(a, func(h *health) bool {
			reason = h.refusal(a.number)
			return reason == ""
		})
	}
	return reason
}

func (p *workerPool) refuse(worker *Worker, arms []int, reason string) {
	h := p.healthOf(worker)
	for _, arm := range arms {
		h.refused[arm], p.refused[arm] = reason, true
	}
}

// countErrors notes how a worker's pulls ended, and returns how many of them to keep. The last
// errors of a worker that is barred for them say nothing of the arm, and spend no budget.
func (p *workerPool) countErrors(worker *Worker, a *arm, outcomes []jackpotv1.Outcome) int {
	h, kept := p.healthOf(worker), len(outcomes)
	for kept > 0 && outcomes[kept-1] == jackpotv1.Outcome_OUTCOME_ERROR {
		kept--
	}
	if slices.ContainsFunc(outcomes, ranProperly) {
		h.succeed(a.number)
	}
	if kept < len(outcomes) {
		if h.fail(a.number, len(outcomes)-kept, p.now); p.barred(h, a) {
			return kept
		}
	}
	return len(outcomes)
}

func ranProperly(outcome jackpotv1.Outcome) bool {
	return outcome != jackpotv1.Outcome_OUTCOME_ERROR && outcome != jackpotv1.Outcome_OUTCOME_INTERRUPTED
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
