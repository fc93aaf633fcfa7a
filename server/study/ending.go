package study

import (
	"fmt"
	"slices"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	notEnded = jackpotv1.EndReason_END_REASON_UNSPECIFIED
	// An arm with this many errors is given up, in a study that has no value yet.
	hopelessErrors = 10
	// A study that every worker refuses waits this long, since more workers may be starting.
	refusalWaitSeconds = 2.0
	// A lease is on its way, or its report is, for up to about this many seconds.
	transitSeconds = 0.1

	turnIsOver = "it has had its share of the set's budget"
)

// goodEnds are the reasons to end that rest on the best's value.
var goodEnds = []jackpotv1.EndReason{jackpotv1.EndReason_END_REASON_PROVED, jackpotv1.EndReason_END_REASON_TARGET, jackpotv1.EndReason_END_REASON_GAP}

// Stop begins to end an open study, or one that is ending but might open again.
func (s *Study) Stop(now float64) {
	s.advance(now)
	if s.Open() || s.State() == jackpotv1.State_STATE_RUNNING && slices.Contains(goodEnds, s.phase.GetReason()) {
		s.beginEnd(jackpotv1.EndReason_END_REASON_STOPPED, "stopped")
	}
	s.settle()
}

// Resume continues a stopped or failed study, or the failed instances of a set.
func (s *Study) Resume(now float64) {
	s.advance(now)
	if s.endedEarly() || s.IsSet() && spec.Resumable(s.Brief()) {
		s.reopen()
	}
	s.settle()
}

// Reconsider continues a finished study where the limit that ended it no longer holds, or ends it
// anew where another does.
func (s *Study) Reconsider() {
	switch reason, _ := s.limitReached(); {
	case s.Open() || s.endedEarly():
	case reason == notEnded:
		s.reopen()
	case s.State() == jackpotv1.State_STATE_FINISHED && reason != s.phase.GetReason():
		s.reopen()
		s.settle()
	}
}

func (s *Study) endedEarly() bool {
	reason := s.phase.GetReason()
	return reason == jackpotv1.EndReason_END_REASON_STOPPED || reason == jackpotv1.EndReason_END_REASON_FAILED
}

func (s *Study) reopen() {
	s.workers, s.hopelessSince = workerPool{now: s.workers.now, servedAt: s.workers.now, list: s.workers.list}, 0
	if s.enter(jackpotv1.State_STATE_RUNNING, notEnded, ""); s.IsSet() {
		clear(s.turns.idle)
		s.set.changes++
	}
	s.hint(noArm, s.shortBudgetHint())
}

func (s *Study) enter(state jackpotv1.State, reason jackpotv1.EndReason, message string) {
	phase := &storev1.Phase{State: state, Reason: reason, Message: message, Instances: int32(len(s.record.GetInstances()))}
	s.emit(&storev1.Event{Change: &storev1.Event_Phase{Phase: phase}})
}

// beginEnd drops the leases that nobody can be told to interrupt.
func (s *Study) beginEnd(reason jackpotv1.EndReason, message string) {
	s.hintAtSilentResidents(closingSilenceSeconds)
	s.enter(jackpotv1.State_STATE_RUNNING, reason, message)
	for _, lease := range s.Leases() {
		if lease.lost || lease.AskSeconds > 0 {
			s.close(lease, nil)
		}
	}
}

// settle begins the end once a limit is reached, and completes it once no lease is open.
func (s *Study) settle() {
	if s.State() != jackpotv1.State_STATE_RUNNING {
		return
	}
	reason, message := s.limitReached()
	reached := reason != notEnded
	if s.Open() && reached {
		s.beginEnd(reason, message)
	}
	if s.Open() || len(s.leases) > 0 || s.hasTurns() {
		return
	}
	if !reached && slices.Contains(goodEnds, s.phase.GetReason()) { // A confirmed value has replaced a better fallback.
		s.reopen()
		return
	}
	// The last results can reach a limit, or a better one, in a study that was already ending.
	if !reached || s.phase.GetReason() == jackpotv1.EndReason_END_REASON_FAILED && !s.hasResult() && !s.set.has(proved) {
		reason, message = s.phase.GetReason(), s.phase.GetMessage()
	}
	switch {
	case reason == jackpotv1.EndReason_END_REASON_STOPPED:
		s.enter(jackpotv1.State_STATE_STOPPED, reason, message)
	case reason == jackpotv1.EndReason_END_REASON_FAILED:
		s.enter(jackpotv1.State_STATE_FAILED, reason, message)
	case reason == jackpotv1.EndReason_END_REASON_TURN:
		s.enter(jackpotv1.State_STATE_FINISHED, reason, message)
	case s.errors > 0 && s.proper() == 0 && !s.hasResult() && !s.hasProof():
		s.enter(jackpotv1.State_STATE_FAILED, jackpotv1.EndReason_END_REASON_FAILED, "every pull ended in an error")
	default:
		gaveValue := func(a arm) bool { return a.hasValue() }
		if s.pulls == 0 && s.interrupted > 0 && s.Best() == nil && !slices.ContainsFunc(s.arms, gaveValue) && !s.hasProof() {
			s.hint(noArm, wording.NothingFinished)
		}
		s.enter(jackpotv1.State_STATE_FINISHED, reason, message)
	}
}

func (s *Study) limitReached() (jackpotv1.EndReason, string) {
	if s.IsSet() {
		return s.setLimitReached()
	}
	budget := s.budget
	switch proof := s.endingProof(); {
	case s.satisfies() && s.instance.decisive() != nil:
		return jackpotv1.EndReason_END_REASON_PROVED, fmt.Sprintf("arm %q found a solution", s.Best().GetArm())
	case proof == jackpotv1.Proof_PROOF_INFEASIBLE:
		return jackpotv1.EndReason_END_REASON_INFEASIBLE, fmt.Sprintf("the instance is infeasible: arm %q showed that it has no solution", s.provingArm())
	case proof != jackpotv1.Proof_PROOF_UNSPECIFIED:
		return jackpotv1.EndReason_END_REASON_PROVED, fmt.Sprintf("arm %q proved that nothing better exists", s.provingArm())
	}
	if reason, message := s.goodEnough(s.instance.payoffOf(s.instance.decisive())); reason != notEnded {
		return reason, message
	}
	switch {
	case s.recommender != nil && s.recommender.Finished():
		return jackpotv1.EndReason_END_REASON_DECIDED, "the policy has its answer"
	case s.pullsLeft() == 0:
		return jackpotv1.EndReason_END_REASON_PULLS, "the budget of pulls is spent"
	case s.nextPull == spec.MaxPulls && s.pending.pulls == 0:
		return jackpotv1.EndReason_END_REASON_PULLS, "every seed is used"
	case reached(s.elapsed, budget.GetTimeSeconds()):
		return jackpotv1.EndReason_END_REASON_TIME, "the budget of time is spent"
	case reached(s.compute+max(0, s.runningCompute()-transitSeconds*s.pending.slots), s.computeLimit()):
		return jackpotv1.EndReason_END_REASON_COMPUTE, "the budget of compute is spent"
	case reached(s.elapsed-max(s.instance.lastGain.GetElapsedSeconds(), s.runs.gainedAt), budget.GetStallSeconds()):
		return jackpotv1.EndReason_END_REASON_STALL, "the best value has stalled"
	case len(s.leases) == 0 && s.turnIsSpent():
		return jackpotv1.EndReason_END_REASON_TURN, turnIsOver
	}
	return notEnded, ""
}

// endingProof is the kind of the study's proof, where that ends it. A user who names a number of
// pulls, and no proof, gets that number.
func (s *stored) endingProof() jackpotv1.Proof {
	if proof := s.instance.proof.GetProof(); proof != jackpotv1.Proof_PROOF_OPTIMAL || s.budget.GetPulls() == 0 {
		return proof
	}
	return jackpotv1.Proof_PROOF_UNSPECIFIED
}

func (s *stored) provingArm() string { return s.arms[s.instance.proof.GetArm()].Def.GetName() }

// goodEnough says why a best of this payoff would end the study, if it would.
func (s *stored) goodEnough(payoff float64) (jackpotv1.EndReason, string) {
	switch gap := s.instance.gapOf(payoff); {
	case gap == 0:
		return jackpotv1.EndReason_END_REASON_PROVED, fmt.Sprintf("the bound of arm %q proves that nothing better exists", s.arms[s.boundingArm()].Def.GetName())
	case s.budget.Target != nil && payoff >= s.sign*s.budget.GetTarget():
		return jackpotv1.EndReason_END_REASON_TARGET, "the target is reached"
	case s.budget.Gap != nil && gap <= s.budget.GetGap()*(1+rounding):
		return jackpotv1.EndReason_END_REASON_GAP, "the gap is small enough"
	}
	return notEnded, ""
}

// endIfOutOfTime ends a study whose arms must all be told their length, once too little is left for any.
func (s *Study) endIfOutOfTime() {
	mayRun := func(a arm) bool { return !a.aside && !s.tooLateFor(&a) }
	if len(s.leases) > 0 || !slices.ContainsFunc(s.arms, func(a arm) bool { return !a.aside }) || slices.ContainsFunc(s.arms, mayRun) {
		return
	}
	const residue = 1e-3 // The sum of what the running pulls have used does not come back to exactly zero.
	switch left, compute, time := s.situation().SecondsLeft+residue, s.computeLimit(), s.budget.GetTimeSeconds(); {
	case compute > 0 && compute-s.compute <= left:
		s.beginEnd(jackpotv1.EndReason_END_REASON_COMPUTE, "the budget of compute is spent")
	case s.turn.Turn == nil || time > 0 && time-s.elapsed <= left:
		s.beginEnd(jackpotv1.EndReason_END_REASON_TIME, "the budget of time is spent")
	default:
		s.beginEnd(jackpotv1.EndReason_END_REASON_TURN, turnIsOver)
	}
	s.settle()
}

func reached(used, limit float64) bool { return limit > 0 && used >= limit }

// usedShare is the used share of the nearest limit on spending, if there is one.
func (s *stored) usedShare() (used float64, limited bool) {
	return largestShare([2]float64{float64(s.pulls), float64(s.plannedPulls())}, [2]float64{s.elapsed, s.budget.GetTimeSeconds()}, [2]float64{s.compute, s.plannedCompute()})
}

// largestShare takes pairs of what is spent and its limit, which is zero for none.
func largestShare(pairs ...[2]float64) (used float64, limited bool) {
	for _, pair := range pairs {
		if pair[1] > 0 {
			used, limited = max(used, pair[0]/pair[1]), true
		}
	}
	return min(used, 1), limited
}

func (s *Study) failIfHopeless() {
	cause, refused := s.whyHopeless()
	switch {
	case cause == "":
		s.hopelessSince = 0
	case refused && s.hopelessSince == 0:
		s.hopelessSince = s.workers.now
	case !refused || s.workers.now-s.hopelessSince >= refusalWaitSeconds:
		s.beginEnd(jackpotv1.EndReason_END_REASON_FAILED, "no arm works: "+cause)
	}
}

// whyHopeless names the fault of the first arm where every arm has one, and says whether workers
// refused any. A study with a value waits for better workers, unless it has only its own.
func (s *Study) whyHopeless() (cause string, refused bool) {
	found := s.hasResult()
	if found && (s.workers.attached || len(s.workers.list) == 0 || slices.ContainsFunc(s.workers.list, func(w *Worker) bool { return !w.Local })) {
		return "", false
	}
	for i := range s.arms {
		a := &s.arms[i]
		fault := s.workers.refusalByAll(a)
		switch {
		case a.Dropped, a.Improver && s.Best() == nil:
			continue
		case fault != "":
			refused = true
		case a.deadly:
			fault = s.whyAside(a)
		case !found && s.keepsFailing(a):
			fault = "its pulls keep failing"
		default:
			return "", false
		}
		if cause == "" {
			cause = a.Def.GetName() + ": " + fault
		}
	}
	return cause, refused
}

// endIfWaitingInVain ends a study whose policy awaits only arms that will never run: their pulls
// take workers down, or the study has only its own workers and they refuse them.
func (s *Study) endIfWaitingInVain() {
	if s.recommender == nil || !s.Open() || s.Best() == nil {
		return
	}
	onlyLocal := !slices.ContainsFunc(s.workers.list, func(w *Worker) bool { return !w.Local })
	message := ""
	for i := range s.arms {
		if a := &s.arms[i]; s.recommender.Awaits(i) {
			if !a.deadly && (!onlyLocal || s.workers.refusalByAll(a) == "") {
				return
			}
			message = fmt.Sprintf("the answer leaves out arm %q, and is not certified: %s", a.Def.GetName(), s.whyAside(a))
		}
	}
	if message != "" {
		s.beginEnd(jackpotv1.EndReason_END_REASON_DECIDED, message)
	}
}

// keepsFailing reports whether an arm has had enough errors, on enough workers, to be given up. An
// instance of a set fails alone and may be one of many, so it gets fewer tries.
func (s *Study) keepsFailing(a *arm) bool {
	const enoughWorkers = 3
	triedByAll := func() bool { return !s.workers.anyCapable(a, func(h *health) bool { return !h.tried(a.number) }) }
	if s.turn.Turn != nil && s.proper() == 0 && a.recentErrors > 0 && s.errors >= hopelessErrors {
		return len(s.workers.health) >= enoughWorkers || triedByAll()
	}
	return a.recentErrors >= hopelessErrors && triedByAll()
}
