package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/summary"
)

// leastCost is the floor of a pull's cost: a clock can read zero, and policies take logarithms.
const leastCost = 1e-9

// Apply carries out a stored event. An error means that the log does not belong to this record.
func (s *stored) Apply(event *storev1.Event) error {
	s.elapsed, s.lastLogged = event.GetElapsedSeconds(), event.GetElapsedSeconds()
	switch change := event.GetChange().(type) {
	case *storev1.Event_Granted:
		return s.applyGranted(change.Granted)
	case *storev1.Event_Closed:
		return s.applyClosed(change.Closed)
	case *storev1.Event_Lost:
		return s.applyLost(change.Lost)
	case *storev1.Event_Improved:
		return s.applyImproved(change.Improved, true, "")
	case *storev1.Event_Doubted:
		return s.applyImproved(change.Doubted.GetImproved(), false, change.Doubted.GetAdvice())
	case *storev1.Event_Ranked:
		return s.instance.applyRanked(change.Ranked)
	case *storev1.Event_Unranked:
		s.instance.applyUnranked(change.Unranked)
	case *storev1.Event_Keep:
		s.instance.applyKeep(int(change.Keep))
	case *storev1.Event_Stopped:
		return s.applyStopped(change.Stopped)
	case *storev1.Event_Bounded:
		return s.applyBounded(change.Bounded)
	case *storev1.Event_Refuted:
		return s.applyRefuted(change.Refuted)
	case *storev1.Event_Refunded:
		return s.applyRefunded(change.Refunded)
	case *storev1.Event_Proved:
		return s.applyProved(change.Proved)
	case *storev1.Event_Turn:
		if s.record.GetSet() == 0 {
			return errors.New("only an instance of a set has turns")
		}
		s.applyTurn(change.Turn)
	case *storev1.Event_TurnBegan:
		return s.applyTurnBegan(change.TurnBegan.GetInstance())
	case *storev1.Event_TurnEnded:
		return s.applyTurnEnded(change.TurnEnded)
	case *storev1.Event_Extended:
		if !s.IsSet() {
			return errors.New("only a set can be extended")
		}
		s.set.extended = change.Extended
		s.set.changes++
	case *storev1.Event_Aside:
		return s.applyAside(change.Aside)
	case *storev1.Event_Notice:
		return s.applyNotice(event)
	case *storev1.Event_Phase:
		s.applyPhase(change.Phase)
	default:
		if change != nil || len(event.ProtoReflect().GetUnknown()) > 0 {
			return errors.New("the log has an event that this release does not know")
		}
	}
	return nil
}

func (s *stored) checkArm(arm int32) error {
	if arm < 0 || int(arm) >= len(s.arms) {
		return fmt.Errorf("there is no arm %d", arm)
	}
	return nil
}

func (s *stored) applyClosed(closed *storev1.Closed) error {
	lease := s.leases[closed.GetNumber()]
	reported := len(closed.GetOutcomes())
	if lease == nil || reported > lease.Count || len(closed.GetValues()) != reported || len(closed.GetSeconds()) != reported || checkCurve(closed.GetCurve()) != nil {
		return fmt.Errorf("the results of lease %d do not fit it", closed.GetNumber())
	}
	s.removeLease(lease)
	arm := &s.arms[lease.Arm]
	arm.doubted = arm.doubted || closed.GetUnconfirmed()
	for i, value := range closed.GetValues() {
		arm.addValue(value, s.sign, i < reported-1 || !closed.GetUnconfirmed())
	}

	// Interrupted pulls come last in a lease, and teach the policy nothing.
	finished := reported
	for finished > 0 && closed.GetOutcomes()[finished-1] == jackpotv1.Outcome_OUTCOME_INTERRUPTED {
		finished--
		seconds := float64(closed.GetSeconds()[finished])
		arm.addInterrupted(seconds * float64(arm.slots))
		s.addInterrupted(seconds * float64(arm.slots))
		if s.summary != nil && !s.costIsPulls && seconds > 0 {
			s.summary.AddInterrupted(lease.Arm, seconds*float64(arm.slots), s.compute, s.elapsed)
		}
	}
	if finished > 0 {
		s.observe(lease, closed, finished)
	}
	if finished < lease.Count {
		s.policy.Abandon(policy.Span{Arm: lease.Arm, First: lease.First + int64(finished), Count: lease.Count - finished})
	}
	if closed.GetFatal() && arm.proper() == 0 {
		arm.deadly = true
		s.tellPolicyAside(lease.Arm)
	}
	return nil
}

// observe counts a lease's finished pulls and shows them to the policy.
func (s *stored) observe(lease *Lease, closed *storev1.Closed, finished int) {
	arm := &s.arms[lease.Arm]
	slots, slowness := float64(arm.slots), float64(closed.GetSlowness())
	if slowness == 0 {
		slowness = 1
	}
	toBeat := policy.NoSolution
	if arm.Improver && lease.Given != nil {
		toBeat = s.sign*lease.Given.GetValue() + rounding*math.Abs(lease.Given.GetValue())
	}

	var batch tally
	s.payoffs, s.costs = s.payoffs[:0], s.costs[:0]
	values := closed.GetValues()[:finished]
	for i, outcome := range closed.GetOutcomes()[:finished] {
		compute := float64(closed.GetSeconds()[i]) * slots
		cost := 1.0
		if !s.costIsPulls {
			cost = max(compute/slowness, leastCost)
		}
		batch.add(outcome, compute, cost)
		payoff := policy.NoSolution
		if s.sign*values[i] > toBeat { // False for NaN.
			payoff = s.sign * values[i]
		}
		s.payoffs, s.costs = append(s.payoffs, payoff), append(s.costs, cost)
	}
	// An arm that fails at once must not look cheap to the policy.
	leastErrorCost := s.meanProperCost()
	arm.merge(&batch)
	s.merge(&batch)
	arm.evenSeconds += batch.properCompute / slots / slowness
	arm.recentErrors += batch.errors

	if s.summary != nil {
		s.summary.Add(summary.Batch{
			Arm: lease.Arm, Values: values, Payoffs: s.payoffs, Costs: s.costs, Compute: s.compute, Elapsed: s.elapsed,
			Cut: batch.stopped > 0 || arm.Told && arm.Timed,
		})
	}
	for i := 0; i < finished && batch.errors > 0; i++ {
		if closed.GetOutcomes()[i] == jackpotv1.Outcome_OUTCOME_ERROR {
			s.costs[i] = max(s.costs[i], leastErrorCost)
		}
	}
	s.notePulls(lease.Arm)
	s.showRun(arm, closed, finished)
	s.policy.Observe(policy.Span{Arm: lease.Arm, First: lease.First, Count: finished}, s.payoffs, s.costs)
	s.observePoint(lease)
	if s.pulls >= s.nextHorizon {
		s.updateHorizon()
	}
}

func (s *stored) applyImproved(improved *storev1.Improved, confirmed bool, advice string) error {
	pull, in := improved.GetBest(), &s.instance
	if pull == nil || !spec.CheckValue(pull.GetValue()) {
		return errors.New("a best has no value")
	}
	a := &arm{} // The start is no arm of the study.
	if improved.GetArm() != startArm {
		if err := s.checkArm(improved.GetArm()); err != nil {
			return err
		}
		a = &s.arms[improved.GetArm()]
	}
	if confirmed && !pull.GetConfirmed() { // The kind of event says so, and others may be reading this one.
		pull = proto.CloneOf(pull)
		pull.Confirmed = true
	}
	before := in.best()
	a.addValue(pull.GetValue(), s.sign, confirmed)
	if !in.take(pull, advice) || before.GetConfirmed() && before.GetValue() == pull.GetValue() {
		return nil
	}
	in.addImprovement(&jackpotv1.Improvement{
		Value: pull.GetValue(), Arm: cmp.Or(a.Def.GetName(), pull.GetArm()), Pulls: improved.GetPulls(),
		ComputeSeconds: s.compute + improved.GetRunningCompute(), ElapsedSeconds: s.elapsed,
	})
	a.improvements++
	if exceeds(in.payoffOf(pull), in.payoffOf(before)) {
		a.pullsAtImprovement = a.pulls
	}
	if before == nil {
		s.tellPolicyOfAllArms()
	}
	return nil
}

func (s *stored) applyAside(aside *storev1.Aside) error {
	if err := s.checkArm(aside.GetArm()); err != nil {
		return err
	}
	s.arms[aside.GetArm()].noWorker = aside.GetReason()
	s.tellPolicyAside(int(aside.GetArm()))
	return nil
}

func (s *stored) applyPhase(phase *storev1.Phase) {
	s.phase = phase
	if s.Open() { // It has resumed, perhaps after the user mended what failed.
		s.notices.dropKind(jackpotv1.NoticeKind_NOTICE_KIND_WORKER)
		for i := range s.arms {
			s.arms[i].recentErrors, s.arms[i].deadly = 0, false
			s.tellPolicyAside(i)
		}
		s.set.forgiveFailures()
	}
}

// updateHorizon estimates the whole budget from the share of it that is spent.
func (s *stored) updateHorizon() {
	s.nextHorizon = max(1, 2*s.pulls)
	if s.costIsPulls {
		s.nextHorizon = math.MaxInt64
		s.policy.SetHorizon(policy.Horizon{Pulls: max(1, s.plannedPulls()), Cost: float64(max(1, s.plannedPulls())), Exact: true})
		return
	}
	horizon := policy.Horizon{Pulls: 2 * max(s.pulls, int64(len(s.arms))), Cost: s.plannedCompute()}
	if used, limited := s.usedShare(); limited && used > 0 {
		horizon.Pulls = max(s.pulls, int64(min(float64(s.pulls)/used, spec.MaxPulls)))
		horizon.Cost = s.cost / used
	}
	if limit := s.plannedPulls(); limit > 0 {
		horizon.Pulls, horizon.Exact = limit, true
	}
	s.policy.SetHorizon(horizon)
}
