package study

import (
	"math"

	"github.com/jackpot-search/jackpot/policy/memory"
	"github.com/jackpot-search/jackpot/policy/sample"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// A turn ends early only after this many pulls, none of them stopped.
	manyPulls = 16
	// An instance's promise follows from the spread of its best so many pulls.
	topPulls = 8
	// unknownPromise is that of an instance without two values to compare, and the most that any has.
	unknownPromise = 0.02
	// leastPromise lets instances that seem settled share a budget that nothing else wants.
	leastPromise = 1e-6
	// An instance without a solution may run to this many times its turn, once, where a stop would give none.
	overtime = 3
	// A pull of an arm that ends by itself outlasts a turn, up to this many times the arm's mean length.
	usualSpread = 2
)

// turnState is what an instance of a set knows of its share of the set's budget. Its zero value,
// which any other study has, limits nothing.
type turnState struct {
	*storev1.Turn
	// start and armsAtStart are the tallies when the turn began.
	start       tally
	armsAtStart []tally
	top         sample.Top
	recorder    memory.Recorder
}

func (s *stored) applyTurn(turn *storev1.Turn) {
	s.turn.Turn, s.turn.start, s.turn.armsAtStart = turn, s.tally, s.turn.armsAtStart[:0]
	for i := range s.arms {
		s.turn.armsAtStart = append(s.turn.armsAtStart, s.arms[i].tally)
	}
	s.updateHorizon()
}

// notePulls keeps what the set wants to know of an instance's latest payoffs and costs.
func (s *stored) notePulls(arm int) {
	if s.turn.Turn == nil {
		return
	}
	for _, payoff := range s.payoffs {
		s.turn.top.Add(topPulls, arm, payoff)
	}
	if key := s.memoryKeys[arm]; key != "" {
		s.turn.recorder.Observe(key, s.payoffs, s.costs)
	}
}

// lower is the lower of two limits, where zero is none.
func lower[N int64 | float64](a, b N) N {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// plannedPulls and plannedCompute are the limits that a policy should plan for, or zero.
func (s *stored) plannedPulls() int64     { return lower(s.budget.GetPulls(), s.turn.GetPulls()) }
func (s *stored) plannedCompute() float64 { return lower(s.computeLimit(), s.turn.GetComputeSeconds()) }

// turnIsSpent reports whether the turn's share is used up, or promised to open leases.
func (s *Study) turnIsSpent() bool {
	turn := &s.turn
	if turn.Turn == nil {
		return false
	}
	share := 1.0
	if !s.hasLongPulls() {
		share = turn.GetEarlyShare()
	}
	pulls, compute := float64(turn.GetPulls()-turn.start.pulls), turn.GetComputeSeconds()-turn.start.compute
	return turn.GetPulls() > 0 && float64(s.pulls+s.pending.pulls-turn.start.pulls) >= share*pulls ||
		turn.GetComputeSeconds() > 0 && s.Usage()-turn.start.compute >= share*compute
}

func (s *stored) hasLongPulls() bool { return s.pulls < manyPulls || s.stopped > s.turn.start.stopped }

// wantsSlots reports whether an instance may still start pulls in this turn.
func (s *Study) wantsSlots() bool { return s.HasWork() && len(s.emptyFrom) == 0 }

// stopAtTurnsEnd stops the pulls whose length the policy chooses. All others run to their end.
func (s *Study) stopAtTurnsEnd() {
	limit := s.turn.GetComputeSeconds()
	used, start := s.compute+s.runningCompute(), s.turn.start.compute
	if limit == 0 || used < limit {
		return
	}
	inOvertime := s.Best() == nil && s.stopped == 0 && !s.satisfies() && used-start < overtime*(limit-start)
	for i := len(s.runs.owners) - 1; i >= 0; i-- {
		run, a := &s.runs.timed[i], &s.arms[s.runs.timed[i].Arm]
		endsSoon := 2*a.stopped < a.proper() && s.workers.now-s.runs.owners[i].began < usualSpread*a.meanSeconds()
		if givesNothing := run.Fragile || len(run.Curve) == 0; run.Stoppable && !endsSoon && (!inOvertime || !givesNothing) {
			s.stop(s.runs.owners[i])
		}
	}
}

// promise estimates the gain from spending as much again, as a share of the best value. It is the
// mean of two guesses. One is the gain over the latter half of the spending. The other is the usual
// distance between the best pulls, which is zero where they tie, and fades while the best stands.
func (s *stored) promise() float64 {
	in, top := &s.instance, s.turn.top.Pulls
	switch {
	case s.proper() == 0 && s.errors > 0:
		return leastPromise
	case len(top) < 2 || in.best() == nil:
		return unknownPromise
	}
	best, lowest, harmonic := in.payoffOf(in.best()), top[len(top)-1].Payoff, 0.0
	for rank := 1; rank < len(top); rank++ {
		harmonic += 1 / float64(rank)
	}
	halfway, lastGainAt := in.sign*in.improvements[0].GetValue(), 0.0
	for _, step := range in.improvements {
		if lastGainAt = step.GetComputeSeconds() / max(s.compute, leastCost); s.costIsPulls {
			lastGainAt = float64(step.GetPulls()) / float64(s.pulls)
		}
		if lastGainAt <= 0.5 {
			halfway = in.sign * step.GetValue()
		}
	}
	gain := (best - halfway + min(lastGainAt, 1)*(top[0].Payoff-lowest)/harmonic) / 2
	return max(leastPromise, min(gain/max(math.Abs(best), math.Abs(lowest), leastCost), in.gapOf(best), unknownPromise))
}

// instanceStatus leaves out what the set's spec says of the instance.
func (s *stored) instanceStatus() *jackpotv1.InstanceStatus {
	whole := &jackpotv1.StudyStatus{}
	s.instance.describe(whole)
	status := &jackpotv1.InstanceStatus{
		Study: s.record.GetName(), EndReason: s.phase.GetReason(), Message: s.phase.GetMessage(), AnswerSha256: whole.GetAnswerSha256(),
		Bound: whole.Bound, Gap: whole.Gap, Counts: s.counts(), Pulls: s.pulls, ComputeSeconds: s.compute,
	}
	if best := whole.GetBest(); best != nil {
		status.Best = &jackpotv1.Best{
			Value: best.GetValue(), Arm: best.GetArm(), Seed: best.GetSeed(), SolutionSha256: best.GetSolutionSha256(), Confirmed: best.GetConfirmed(),
			Definition: &jackpotv1.Arm{Name: best.GetArm(), Params: best.GetDefinition().GetParams()}, ElapsedSeconds: best.GetElapsedSeconds(), Worker: best.GetWorker(),
		}
	}
	if pull := whole.GetUnconfirmed().GetPull(); pull != nil {
		status.Unconfirmed = new(pull.GetValue())
	}
	return status
}

// armInTurn is what an arm has done since the turn began.
func (s *stored) armInTurn(number int) tally {
	if number >= len(s.turn.armsAtStart) {
		return s.arms[number].tally
	}
	return s.arms[number].since(&s.turn.armsAtStart[number])
}

// turnResult describes a turn that has ended, for the set's log.
func (s *stored) turnResult() *storev1.TurnEnded {
	result := &storev1.TurnEnded{
		Instance: s.record.GetPosition(), Status: s.instanceStatus(), Limits: s.budget, ArmCount: int32(len(s.arms)),
		Promise: s.promise(), LongPulls: s.hasLongPulls(),
	}
	result.EndingArm, result.BoundingArm = s.claimingArms()
	if s.phase.GetReason() == jackpotv1.EndReason_END_REASON_DECIDED {
		result.Policy = s.record.GetSpec().GetPolicy()
	}
	for i := range s.arms {
		a, spent := &s.arms[i], s.armInTurn(i)
		entry := &storev1.ArmTurn{Arm: int32(i), Counts: spent.counts(), ComputeSeconds: spent.compute}
		entry.Best, entry.Unconfirmed = s.instance.bestOf(a)
		if a.hasValue() || spent.pulls+spent.interrupted > 0 {
			result.Arms = append(result.Arms, entry)
		}
	}
	return result
}

// claimingArms gives the arm on whose proof or bound the instance has ended, and that of its bound.
func (s *stored) claimingArms() (ending, bounding *int32) {
	if arm := s.boundingArm(); arm >= 0 {
		bounding = new(int32(arm))
	}
	switch reason := s.phase.GetReason(); {
	case s.satisfies() && s.instance.decisive() != nil: // A solution needs nobody's word.
	case s.endingProof() != jackpotv1.Proof_PROOF_UNSPECIFIED:
		ending = new(s.instance.proof.GetArm())
	case reason == jackpotv1.EndReason_END_REASON_PROVED, reason == jackpotv1.EndReason_END_REASON_GAP:
		ending = bounding
	}
	if s.instance.proofIsBound() {
		bounding = new(s.instance.proof.GetArm())
	}
	return ending, bounding
}
