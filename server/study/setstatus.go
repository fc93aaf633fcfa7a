package study

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// eachInstance calls a function with the status of each instance of the spec, in its order.
func (s *Study) eachInstance(visit func(*jackpotv1.InstanceStatus)) {
	running := make(map[int]*Study, len(s.turns.active))
	for _, instance := range s.turns.active {
		running[int(instance.record.GetPosition())] = instance
	}
	for _, position := range s.set.order {
		r := &s.set.rows[position]
		if r.hasTurn && running[position] != nil {
			status := running[position].instanceStatus()
			status.Running, status.EndReason, status.Message = true, notEnded, ""
			visit(s.withSpec(status, r.spec))
			continue
		}
		if reason, message := s.endOf(r); r.shown == nil || r.shown.GetEndReason() != reason {
			r.shown = cmp.Or(proto.CloneOf(r.status), &jackpotv1.InstanceStatus{Counts: &jackpotv1.Counts{}})
			r.shown.EndReason, r.shown.Message = reason, message
			s.withSpec(r.shown, r.spec)
		}
		visit(r.shown)
	}
}

// endOf says why an instance has ended. One that could have had another turn ends with its set.
func (s *stored) endOf(r *row) (jackpotv1.EndReason, string) {
	switch {
	case r.final:
		return r.status.GetEndReason(), r.status.GetMessage()
	case s.State() == jackpotv1.State_STATE_RUNNING:
		return notEnded, ""
	case r.status.GetEndReason() == jackpotv1.EndReason_END_REASON_FAILED:
		return r.status.GetEndReason(), r.status.GetMessage()
	case s.State() == jackpotv1.State_STATE_FINISHED && onlyErrors(r.status):
		return jackpotv1.EndReason_END_REASON_FAILED, "every pull ended in an error"
	}
	return s.phase.GetReason(), s.phase.GetMessage()
}

func (s *stored) withSpec(status *jackpotv1.InstanceStatus, instance *jackpotv1.Instance) *jackpotv1.InstanceStatus {
	status.Name, status.Known = instance.GetName(), instance.Known
	if instance.Known == nil || status.GetBest() == nil {
		return status
	}
	if behind := s.sign * (instance.GetKnown() - status.GetBest().GetValue()); behind == 0 {
		status.GapToKnown = new(0.0)
	} else if instance.GetKnown() != 0 {
		status.GapToKnown = new(behind / math.Abs(instance.GetKnown()))
	}
	return status
}

// describeSet adds the running turns to a set's brief status, and sums up its instances.
func (s *Study) describeSet(status *jackpotv1.StudyStatus) {
	total := s.tally
	for _, instance := range s.turns.active {
		spent := instance.since(&instance.turn.start)
		total.merge(&spent)
		status.PendingPulls += instance.pending.pulls
	}
	status.Pulls, status.Counts, status.ComputeSeconds = total.pulls, total.counts(), total.compute

	sum, gaps := &jackpotv1.SetStatus{Instances: int32(len(s.set.order)), Each: s.record.GetSpec().GetEach()}, 0.0
	ended := 0.0
	count := func(counter *int32, holds bool) {
		if holds {
			*counter++
		}
	}
	s.eachInstance(func(instance *jackpotv1.InstanceStatus) {
		count(&sum.Started, instance.GetStudy() != "")
		count(&sum.Running, instance.GetRunning())
		count(&sum.Answered, answered(instance))
		count(&sum.Proved, proved(instance))
		count(&sum.Failed, instance.GetEndReason() == jackpotv1.EndReason_END_REASON_FAILED)
		count(&sum.Compared, instance.GapToKnown != nil)
		if gaps += instance.GetGapToKnown(); instance.GetEndReason() != notEnded {
			ended++
		}
	})
	if status.Set = sum; sum.GetCompared() > 0 {
		sum.MeanGapToKnown = new(gaps / float64(sum.GetCompared()))
	}

	pulls, compute, time := s.setLimits()
	used, limited := largestShare([2]float64{float64(total.pulls), float64(pulls)}, [2]float64{s.compute + s.turns.compute, compute}, [2]float64{s.elapsed, time})
	if status.Progress = &used; !limited && s.Open() {
		used = ended / float64(sum.GetInstances())
	} else if !limited {
		status.Progress = nil
	}
	status.Budget = &jackpotv1.Budget{
		Pulls: pulls, ComputeSeconds: compute, TimeSeconds: time, Target: s.budget.Target, Gap: s.budget.Gap, StallSeconds: s.budget.GetStallSeconds(),
	}
}

// listSet fills the lists of a set's status.
func (s *Study) listSet(status *jackpotv1.StudyStatus) {
	status.Instances = make([]*jackpotv1.InstanceStatus, 0, len(s.set.order))
	s.eachInstance(func(instance *jackpotv1.InstanceStatus) { status.Instances = append(status.Instances, instance) })

	tallies, total := make([]tally, len(s.arms)), s.tally
	for i := range s.arms {
		tallies[i] = s.arms[i].tally
	}
	for _, instance := range s.turns.active {
		for i := range min(len(instance.arms), len(tallies)) {
			spent := instance.armInTurn(i)
			tallies[i].merge(&spent)
			total.merge(&spent)
		}
		if len(status.Running) >= maxRunningShown {
			status.OmittedRunning += int32(len(instance.runs.byLease))
			continue
		}
		own := &jackpotv1.StudyStatus{}
		instance.describeRunning(own)
		for _, pull := range own.GetRunning() {
			pull.Instance = instance.record.GetInstance().GetName()
		}
		room := min(len(own.GetRunning()), maxRunningShown-len(status.Running))
		status.Running = slices.Concat(status.Running, own.GetRunning()[:room])
		status.OmittedRunning += int32(len(instance.runs.byLease) - room)
	}
	for i, arm := range status.GetArms() {
		t, standing := &tallies[i], s.set.standings[i]
		arm.Pulls, arm.Counts, arm.ComputeSeconds, arm.Best = t.pulls, t.counts(), t.compute, nil
		if arm.Share = t.compute / max(total.compute, leastCost); s.costIsPulls {
			arm.Share = float64(t.pulls) / float64(max(1, total.pulls))
		}
		if arm.Instances, arm.Wins = standing.instances, standing.wins; standing.instances > 0 {
			arm.MeanGap = new(max(0, standing.gaps) / float64(standing.instances))
		}
	}
}
