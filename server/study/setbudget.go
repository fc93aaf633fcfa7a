package study

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// An instance of quick pulls leaves its first turn after this part of an equal share.
	firstShare = 1.0 / 3
	// A later turn adds this part of what the instance has spent, and at least that part of an equal share.
	laterGrowth, leastShare = 0.5, 1.0 / 30
	// A first turn has this much compute where nothing limits the spending.
	unlimitedTurnSeconds = 10
	// A set fails once this many instances in a row could not be started for the same cause.
	hopelessRefusals = 5
)

// waitingList is the instances that want a turn, and have none.
type waitingList struct {
	// next is the one to go first: in the order of the spec until all have started, and then the one
	// with the most promise for its spending.
	next      int
	unstarted int
	// rates has the promise for their spending of those that have started.
	rates   []float64
	topRate float64
	// changes is that of the setState that this follows from.
	changes int
}

// setLimits is the set's budget, with the share that added instances have brought.
func (s *stored) setLimits() (pulls int64, compute, time float64) {
	raised := s.set.extended.GetBudget()
	if pulls = s.budget.GetPulls(); pulls > 0 {
		pulls = max(pulls, raised.GetPulls())
	}
	if compute = s.budget.GetComputeSeconds(); compute > 0 {
		compute = max(compute, raised.GetComputeSeconds())
	}
	if time = s.budget.GetTimeSeconds(); time > 0 {
		time = max(time, raised.GetTimeSeconds())
	}
	return pulls, compute, time
}

func (s *Study) spentLimit(pulls int64, compute, time float64) (jackpotv1.EndReason, string) {
	switch {
	case pulls > 0 && s.pulls >= pulls:
		return jackpotv1.EndReason_END_REASON_PULLS, "the budget of pulls is spent"
	case reached(s.elapsed, time):
		return jackpotv1.EndReason_END_REASON_TIME, "the budget of time is spent"
	case reached(s.compute+s.turns.compute, compute):
		return jackpotv1.EndReason_END_REASON_COMPUTE, "the budget of compute is spent"
	}
	return notEnded, ""
}

// hasTurns reports whether an instance of a set has a turn, or is being loaded for one.
func (s *Study) hasTurns() bool {
	return s.IsSet() && (s.set.openTurns > 0 || len(s.turns.opening) > 0)
}

func (s *Study) setLimitReached() (jackpotv1.EndReason, string) {
	if s.set.refusals+1 >= hopelessRefusals && s.proper() == 0 && s.turns.busySlots == 0 &&
		!slices.ContainsFunc(s.turns.active, func(instance *Study) bool { return instance.proper() > 0 }) {
		return jackpotv1.EndReason_END_REASON_FAILED, s.set.refusal
	}
	reason, message := s.spentLimit(s.setLimits())
	if s.hasTurns() || s.waiting().next >= 0 {
		return reason, message
	}
	failed := 0
	for _, position := range s.set.order {
		switch r := &s.set.rows[position]; {
		case !r.final && reason != notEnded:
			return reason, message
		case !r.final && s.budget.GetTimeSeconds() > 0:
			return jackpotv1.EndReason_END_REASON_TIME, "too little time is left for another pull"
		case !r.final && s.budget.GetComputeSeconds() > 0:
			return jackpotv1.EndReason_END_REASON_COMPUTE, "too little compute is left for another pull"
		case r.status.GetEndReason() == jackpotv1.EndReason_END_REASON_FAILED:
			failed++
		}
	}
	if failed == len(s.set.order) {
		return jackpotv1.EndReason_END_REASON_FAILED, s.set.rows[s.set.order[0]].status.GetMessage()
	}
	return jackpotv1.EndReason_END_REASON_INSTANCES, "every instance has ended"
}

// extendForAdded gives the instances that were added to a spent set an equal share each, on top of
// its budget. Otherwise adding a file and running again would do nothing.
func (s *Study) extendForAdded(previous *jackpotv1.Budget) {
	first, added := int(s.phase.GetInstances()), 0
	for _, position := range s.set.order {
		if position >= first {
			added++
		}
	}
	// Pulls that are told their length leave a little of the seconds unspent.
	ranOut := s.phase.GetReason() == jackpotv1.EndReason_END_REASON_TIME || s.phase.GetReason() == jackpotv1.EndReason_END_REASON_COMPUTE
	nearlySpent := ranOut && proto.Equal(previous, s.budget)
	if reason, _ := s.spentLimit(s.setLimits()); s.Open() || added == 0 || reason == notEnded && !nearlySpent {
		return
	}
	share := float64(added) / float64(max(1, len(s.set.order)-added, min(first, len(s.set.order))))
	s.emit(&storev1.Event{Change: &storev1.Event_Extended{Extended: &storev1.Extended{First: int32(first), Budget: &jackpotv1.Budget{
		Pulls:          s.pulls + int64(math.Ceil(share*float64(s.budget.GetPulls()))),
		ComputeSeconds: s.compute + share*s.budget.GetComputeSeconds(),
		TimeSeconds:    s.elapsed + share*s.budget.GetTimeSeconds(),
	}}}})
}

// rate is an instance's promise for each pull or second that it has spent.
func (s *stored) rate(r *row) float64 {
	if s.costIsPulls {
		return r.promise / float64(max(1, r.status.GetPulls()))
	}
	return r.promise / max(r.status.GetComputeSeconds(), leastCost)
}

func (s *Study) waiting() *waitingList {
	list := &s.turns.waiting
	if list.changes == s.set.changes {
		return list
	}
	*list = waitingList{next: -1, rates: list.rates[:0], changes: s.set.changes}
	first := 0
	if reason, _ := s.spentLimit(s.budget.GetPulls(), s.budget.GetComputeSeconds(), s.budget.GetTimeSeconds()); reason != notEnded {
		first = int(s.set.extended.GetFirst())
	}
	for _, position := range s.set.order {
		switch r := &s.set.rows[position]; {
		case r.hasTurn || r.final || position < first || s.turns.passedOver(position):
		case !r.started:
			if list.unstarted++; list.unstarted == 1 {
				list.next = position
			}
		default:
			rate := s.rate(r)
			if list.rates = append(list.rates, rate); rate > list.topRate || len(list.rates) == 1 {
				if list.topRate = rate; list.unstarted == 0 {
					list.next = position
				}
			}
		}
	}
	return list
}

// candidates counts the waiting instances that deserve a turn now, up to the number of slots: those
// that have not started, or else those with at least half the best rate, which may be a running one's.
func (s *Study) candidates() int {
	list := s.waiting()
	if pulls, compute := s.leftToShare(); pulls <= 0 || compute <= 0 {
		return 0
	}
	if list.unstarted > 0 {
		return list.unstarted
	}
	count, toReach := 0, max(list.topRate, s.turns.topRate)/2
	for _, rate := range list.rates {
		if rate >= toReach {
			if count++; count >= s.turns.slots {
				break
			}
		}
	}
	return count
}

// leftToShare is the budget that no turn has spent or been promised, or infinity. A budget of time
// counts as the compute that it allows.
func (s *Study) leftToShare() (pulls, compute float64) {
	t := s.turns
	pullLimit, computeLimit, timeLimit := s.setLimits()
	pulls, compute = math.Inf(1), math.Inf(1)
	if pullLimit > 0 {
		pulls = float64(pullLimit - s.pulls - t.promisedPulls)
	}
	if computeLimit > 0 {
		compute = computeLimit - s.compute - t.compute - t.promisedCompute
	}
	if timeLimit > 0 {
		// Promises may outlast the time, and slots must not idle for that.
		capacity := (timeLimit - s.elapsed) * float64(max(1, t.slots))
		compute = min(compute, max(capacity-t.promisedCompute, capacity/float64(max(1, t.slots)*(1+s.waiting().unstarted))))
	}
	return pulls, compute
}

// turnFor cuts an instance's next turn from what is left, or returns nil where nothing is.
func (s *Study) turnFor(instance *Study) *storev1.Turn {
	pullsLeft, computeLeft := s.leftToShare()
	if pullsLeft <= 0 || computeLeft <= 0 {
		return nil
	}
	r, turn := &s.set.rows[instance.record.GetPosition()], &storev1.Turn{EarlyShare: 1}
	// The instance itself is among those that are opening.
	unstarted, rivals := float64(s.waiting().unstarted+len(s.turns.opening)), float64(s.candidates()+len(s.turns.opening))
	share := func(left, spentByAll, own float64) float64 {
		equal := (spentByAll + left) / float64(len(s.set.order))
		switch {
		case !r.started && s.satisfies(): // The time to an answer varies too widely to spend a whole share at once.
			return min(left/unstarted, firstShare*equal)
		case !r.started:
			turn.EarlyShare = min(turn.GetEarlyShare(), firstShare*equal/(left/unstarted))
			return left / unstarted
		case r.longPulls:
			return min(max(2*own, leastShare*equal), left/min(rivals, float64(max(1, s.turns.slots))))
		}
		return min(max(laterGrowth*own, leastShare*equal), max(left/rivals, min(left, leastShare*equal)))
	}
	if !math.IsInf(pullsLeft, 1) {
		turn.Pulls = instance.pulls + int64(math.Ceil(share(pullsLeft, float64(s.pulls+s.turns.promisedPulls), float64(instance.pulls))))
	}
	if !math.IsInf(computeLeft, 1) {
		turn.ComputeSeconds = instance.compute + max(share(computeLeft, s.compute+s.turns.compute+s.turns.promisedCompute, instance.compute), leastCost)
	}
	// Without any limit, a hard instance would keep its slot for ever.
	if each := s.instanceLimits; turn.GetPulls()+each.GetPulls() == 0 &&
		turn.GetComputeSeconds()+each.GetComputeSeconds()+each.GetTimeSeconds()+each.GetStallSeconds() == 0 {
		turn.ComputeSeconds = max(unlimitedTurnSeconds, 3*instance.compute)
	}
	return turn
}
