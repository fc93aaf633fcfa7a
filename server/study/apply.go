package study

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/summary"
)

const (
	maxImprovements = 512
	// A clock can read zero for a very quick pull, and policies take logarithms of costs.
	leastCost = 1e-9
)

// Apply carries out a stored event. An error means that the log does not belong to this record.
func (s *Study) Apply(event *storev1.Event) error {
	s.elapsed, s.lastLogged = event.GetElapsedSeconds(), event.GetElapsedSeconds()
	switch change := event.GetChange().(type) {
	case *storev1.Event_Granted:
		return s.applyGranted(change.Granted)
	case *storev1.Event_Closed:
		return s.applyClosed(change.Closed)
	case *storev1.Event_Lost:
		return s.applyLost(change.Lost)
	case *storev1.Event_Improved:
		return s.applyImproved(change.Improved)
	case *storev1.Event_Proved:
		s.proof = change.Proved
		return s.checkArm(change.Proved.GetArm())
	case *storev1.Event_Aside:
		return s.applyAside(change.Aside)
	case *storev1.Event_Notice:
		s.notices.add(change.Notice)
	case *storev1.Event_Phase:
		s.applyPhase(change.Phase)
	}
	return nil
}

func (s *Study) checkArm(arm int32) error {
	if arm < 0 || int(arm) >= len(s.arms) {
		return fmt.Errorf("there is no arm %d", arm)
	}
	return nil
}

func (s *Study) applyGranted(granted *storev1.Granted) error {
	if err := s.checkArm(granted.GetArm()); err != nil {
		return err
	}
	if granted.GetNumber() <= s.lastLease || granted.GetCount() < 1 || granted.GetCount() > MaxLeasePulls {
		return fmt.Errorf("lease %d is out of order, or of an impossible size", granted.GetNumber())
	}
	lease := &Lease{
		Span:       policy.Span{Arm: int(granted.GetArm()), First: granted.GetFirst(), Count: int(granted.GetCount())},
		Study:      s.record.GetId(),
		Number:     granted.GetNumber(),
		Holder:     granted.GetHolder(),
		Slots:      s.arms[granted.GetArm()].slots,
		Given:      granted.GetGiven(),
		Local:      granted.GetLocal(),
		AskSeconds: granted.GetAskSeconds(),
	}
	if granted.GetRetryOf() != 0 {
		if err := s.takeOver(s.leases[granted.GetRetryOf()], lease); err != nil {
			return err
		}
	} else {
		if lease.First != s.nextPull {
			return fmt.Errorf("lease %d does not start at the next pull", lease.Number)
		}
		s.nextPull += int64(lease.Count)
		s.pending.pulls += int64(lease.Count)
		s.policy.Issue(lease.Span)
	}
	s.lastLease = lease.Number
	s.leases[lease.Number] = lease
	s.countRetry(lease, +1)
	return nil
}

// takeOver moves the first pull of a lost lease to a new one. For the policy it was pending all along.
func (s *Study) takeOver(lost, lease *Lease) error {
	if lost == nil || !lost.lost || lease.Span != (policy.Span{Arm: lost.Arm, First: lost.First, Count: 1}) {
		return fmt.Errorf("lease %d retries a pull that was not lost", lease.Number)
	}
	lease.tries = lost.tries
	lost.First++
	lost.Count--
	s.lostPulls--
	lost.Holder = 0 // Its old worker's report would no longer line up with it.
	if lost.Count == 0 {
		s.forget(lost)
	}
	return nil
}

func (s *Study) applyLost(change *storev1.Lost) error {
	lease := s.leases[change.GetNumber()]
	if lease == nil || lease.lost != change.GetFound() {
		return fmt.Errorf("lease %d cannot be lost or found", change.GetNumber())
	}
	s.countRetry(lease, -1)
	if change.GetFound() {
		lease.tries = 0 // The worker lives, so the pull did not kill it.
		s.markFound(lease)
	} else {
		if change.GetBlamed() {
			lease.tries++
		}
		s.pending.release(lease)
		lease.lost = true
		s.lost = append(s.lost, lease)
		s.lostPulls += int64(lease.Count)
	}
	s.countRetry(lease, +1)
	return nil
}

func (s *Study) markFound(lease *Lease) {
	lease.lost = false
	s.lostPulls -= int64(lease.Count)
	if at := slices.Index(s.lost, lease); at == 0 {
		s.lost = s.lost[1:]
	} else {
		s.lost = slices.Delete(s.lost, at, at+1)
	}
}

func (s *Study) forget(lease *Lease) {
	if lease.lost {
		s.markFound(lease)
	}
	s.pending.release(lease)
	s.pending.pulls -= int64(lease.Count)
	s.countRetry(lease, -1)
	delete(s.leases, lease.Number)
}

func (s *Study) countRetry(lease *Lease, delta int) {
	if lease.tries > 0 {
		s.arms[lease.Arm].retries[min(lease.tries, maxTries-1)-1] += delta
	}
}

func (s *Study) applyClosed(closed *storev1.Closed) error {
	lease := s.leases[closed.GetNumber()]
	reported := len(closed.GetOutcomes())
	if lease == nil || reported > lease.Count || len(closed.GetValues()) != reported || len(closed.GetSeconds()) != reported {
		return fmt.Errorf("the results of lease %d do not fit it", closed.GetNumber())
	}
	s.forget(lease)
	arm := &s.arms[lease.Arm]

	// Interrupted pulls come last in a lease, and teach the policy nothing.
	finished := reported
	for finished > 0 && closed.GetOutcomes()[finished-1] == jackpotv1.Outcome_OUTCOME_INTERRUPTED {
		finished--
		seconds := float64(closed.GetSeconds()[finished])
		arm.addInterrupted(seconds * float64(arm.slots))
		s.addInterrupted(seconds * float64(arm.slots))
		arm.addValue(closed.GetValues()[finished], s.sign)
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
func (s *Study) observe(lease *Lease, closed *storev1.Closed, finished int) {
	arm := &s.arms[lease.Arm]
	slots, slowness := float64(arm.slots), float64(closed.GetSlowness())
	if slowness == 0 {
		slowness = 1
	}
	toBeat := policy.NoSolution
	if arm.Improver && lease.Given != nil {
		toBeat = s.sign * lease.Given.GetValue()
	}

	var batch tally
	s.payoffs, s.costs = s.payoffs[:0], s.costs[:0]
	values := closed.GetValues()[:finished]
	for i, outcome := range closed.GetOutcomes()[:finished] {
		compute := float64(closed.GetSeconds()[i]) * slots
		cost := 1.0
		if !s.costIsPulls {
			cost = max(compute/slowness, leastCost)
			if outcome == jackpotv1.Outcome_OUTCOME_ERROR {
				cost = max(cost, s.meanProperCost())
			}
		}
		batch.add(outcome, compute, cost)
		arm.addValue(values[i], s.sign)
		payoff := policy.NoSolution
		if s.sign*values[i] > toBeat { // False for NaN.
			payoff = s.sign * values[i]
		}
		s.payoffs, s.costs = append(s.payoffs, payoff), append(s.costs, cost)
	}
	arm.merge(&batch)
	s.merge(&batch)
	arm.evenSeconds += batch.properCompute / slots / slowness
	arm.recentErrors += batch.errors

	s.policy.Observe(policy.Span{Arm: lease.Arm, First: lease.First, Count: finished}, s.payoffs, s.costs)
	if s.summary != nil {
		s.summary.Add(summary.Batch{
			Arm: lease.Arm, Values: values, Payoffs: s.payoffs, Costs: s.costs, Compute: s.compute, Elapsed: s.elapsed,
		})
	}
	if s.pulls >= s.nextHorizon {
		s.updateHorizon()
	}
}

func (s *Study) applyImproved(improved *storev1.Improved) error {
	if err := s.checkArm(improved.GetArm()); err != nil {
		return err
	}
	if improved.GetBest() == nil || !spec.CheckValue(improved.GetBest().GetValue()) {
		return errors.New("a best has no value")
	}
	first := s.best == nil
	s.best = improved.GetBest()
	arm := &s.arms[improved.GetArm()]
	arm.improvements++
	arm.pullsAtImprovement = arm.pulls

	if len(s.improvements) == maxImprovements {
		s.improvements = thinOlderHalf(s.improvements)
	}
	s.improvements = append(s.improvements, &jackpotv1.Improvement{
		Value: s.best.GetValue(), Arm: arm.Def.GetName(), Pulls: improved.GetPulls(), ComputeSeconds: s.compute, ElapsedSeconds: s.elapsed,
	})
	if first {
		for i := range s.arms {
			s.tellPolicyAside(i)
		}
	}
	return nil
}

// thinOlderHalf returns a copy without every second entry of the older half.
func thinOlderHalf[T any](entries []T) []T {
	kept := make([]T, 0, len(entries))
	for i, entry := range entries {
		if i%2 == 0 || i >= len(entries)/2 {
			kept = append(kept, entry)
		}
	}
	return kept
}

func (s *Study) applyAside(aside *storev1.Aside) error {
	if err := s.checkArm(aside.GetArm()); err != nil {
		return err
	}
	s.arms[aside.GetArm()].noWorker = aside.GetReason()
	s.tellPolicyAside(int(aside.GetArm()))
	return nil
}

func (s *Study) applyPhase(phase *storev1.Phase) {
	s.phase = phase
	if s.Open() { // It has resumed, perhaps after the user mended what failed.
		for i := range s.arms {
			s.arms[i].recentErrors, s.arms[i].deadly = 0, false
			s.tellPolicyAside(i)
		}
	}
}

// updateHorizon estimates the whole budget from the share of it that is spent.
func (s *Study) updateHorizon() {
	s.nextHorizon = max(1, 2*s.pulls)
	if s.costIsPulls {
		s.nextHorizon = math.MaxInt64
		s.policy.SetHorizon(policy.Horizon{Pulls: s.budget.GetPulls(), Cost: float64(s.budget.GetPulls()), Exact: true})
		return
	}
	horizon := policy.Horizon{Pulls: 2 * max(s.pulls, int64(len(s.arms))), Cost: s.budget.GetComputeSeconds()}
	if used, limited := s.progress(); limited && used > 0 {
		horizon.Pulls = max(s.pulls, int64(min(float64(s.pulls)/used, spec.MaxPulls)))
		horizon.Cost = s.cost / used
	}
	if limit := s.budget.GetPulls(); limit > 0 {
		horizon.Pulls, horizon.Exact = limit, true
	}
	s.policy.SetHorizon(horizon)
}
