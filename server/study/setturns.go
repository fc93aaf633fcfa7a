package study

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// An instance waits this long for its own worker, which has its files, before it takes another.
const ownWorkerSeconds = 0.02

// turnTable is the live state of a set, which the instances that have a turn share.
type turnTable struct {
	set    *Study
	active []*Study // oldest first
	// opening has the positions that NextInstance gave out and BeginTurn has not had yet, and idle
	// those whose last turn was too short for a pull.
	opening, idle map[int]bool
	waiting       waitingList
	byWorker      map[uint64][]*Study
	reputations

	// slots is how many the set can use, and suitingSlots those of stream workers.
	slots, suitingSlots int

	// Sums over the active instances, as of the last count.
	wanting                                    int
	refused                                    int // those that no worker can start, which only wait for more workers
	topRate, stagingSlots                      float64
	busySlots, compute, usage, promisedCompute float64
	promisedPulls                              int64
}

func newTurnTable(set *Study) *turnTable {
	return &turnTable{
		set: set, opening: map[int]bool{}, idle: map[int]bool{}, waiting: waitingList{changes: -1}, byWorker: map[uint64][]*Study{},
		reputations: reputations{valued: map[uint64]bool{}, strikes: map[uint64]*streak{}},
	}
}

func (t *turnTable) passedOver(position int) bool {
	return len(t.opening) > 0 && t.opening[position] || len(t.idle) > 0 && t.idle[position]
}

// count renews the sums.
func (t *turnTable) count() {
	t.wanting, t.topRate, t.busySlots, t.compute, t.usage, t.promisedCompute, t.promisedPulls = 0, 0, 0, 0, 0, 0, 0
	t.stagingSlots, t.refused = 0, 0
	for _, instance := range t.active {
		turn, used := &instance.turn, instance.compute+instance.runningCompute()
		t.busySlots += instance.pending.slots
		t.stagingSlots += instance.pending.staging
		t.compute += used - turn.start.compute
		t.usage += instance.Usage() - turn.start.compute
		t.promisedCompute += max(0, turn.GetComputeSeconds()-used)
		t.promisedPulls += max(turn.GetPulls(), instance.pulls+instance.pending.pulls) - turn.start.pulls
		if instance.hopelessSince != 0 {
			t.refused++
		}
		if instance.wantsSlots() {
			t.wanting++
			if r := &t.set.set.rows[instance.record.GetPosition()]; r.started {
				t.topRate = max(t.topRate, t.set.rate(r))
			}
		}
	}
	set := t.set
	if t.slots = t.suitingSlots; set.workers.now < set.workers.askedUntil {
		t.slots = max(t.slots, int(t.busySlots)) + 1
	}
	sharing := max(1, t.wanting+len(t.opening)+set.candidates())
	// The oldest instances get the slots that do not divide evenly. Rounding up for all would leave the last with none.
	spare := t.slots % sharing
	for _, instance := range t.active {
		if instance.width = max(1, t.slots/sharing); spare > 0 && t.slots > sharing && instance.wantsSlots() {
			instance.width, spare = instance.width+1, spare-1
		}
	}
}

// Active lists the instances of a set that have a turn. The caller must not keep the slice.
func (s *Study) Active() []*Study {
	if s.turns == nil {
		return nil
	}
	return s.turns.active
}

// WantsInstance reports whether NextInstance is worth calling.
func (s *Study) WantsInstance() bool {
	t := s.turns
	if t == nil || !s.Open() || !s.workers.attached {
		return false
	}
	// Instances that only collect their last results hold no more than a share of the fleet.
	const activePerSlot, mostOpening = 3, 64
	return len(t.opening) < mostOpening && t.wanting+len(t.opening) < t.slots && len(t.active)-t.refused+len(t.opening) < activePerSlot*t.slots && s.candidates() > 0
}

// NextInstance names the instance that should get a turn now, if any. The caller builds its study
// from InstanceRecord and its log, which takes time, and must then call BeginTurn or CancelTurn.
func (s *Study) NextInstance() (position int, wanted bool) {
	if !s.WantsInstance() {
		return 0, false
	}
	position = s.waiting().next
	s.turns.opening[position] = true
	s.set.changes++
	return position, true
}

// CancelTurn takes back what NextInstance gave out.
func (s *Study) CancelTurn(position int) {
	delete(s.turns.opening, position)
	s.set.changes++
}

// BeginTurn gives an instance its share of the budget, and reports false where it gets none after
// all. The events of both studies must be stored together.
func (s *Study) BeginTurn(now float64, instance *Study) bool {
	s.advance(now)
	position := instance.record.GetPosition()
	turn := s.turnFor(instance)
	s.CancelTurn(int(position))
	if turn == nil || !s.Open() {
		return false
	}
	s.emit(&storev1.Event{Change: &storev1.Event_TurnBegan{TurnBegan: &storev1.TurnBegan{Instance: position}}})
	instance.workers.now = now
	instance.emit(&storev1.Event{Change: &storev1.Event_Turn{Turn: turn}})
	if !instance.Open() {
		instance.reopen()
	}
	instance.workers.askedUntil = s.workers.askedUntil
	instance.Review(now, s.workers.list)
	s.Adopt(instance)
	return true
}

// Adopt tells a set of an instance whose turn has begun.
func (s *Study) Adopt(instance *Study) {
	instance.siblings, s.turns.active = s.turns, append(s.turns.active, instance)
	s.turns.count()
}

// ReviewTurns records the turns that have ended, and ends those that must. It returns the instances
// that it has dealt with, whose events must be stored with the set's. Call it before each commit.
func (s *Study) ReviewTurns(now float64) (changed []*Study) {
	s.advance(now)
	t := s.turns
	t.count()
	s.settle()
	t.active = slices.DeleteFunc(t.active, func(instance *Study) bool {
		position := int(instance.record.GetPosition())
		if instance.Open() && (!s.Open() || s.set.rows[position].spec == nil) {
			instance.Stop(now)
			changed = append(changed, instance)
		}
		if instance.State() == jackpotv1.State_STATE_RUNNING {
			return false
		}
		if spent := instance.since(&instance.turn.start); spent.pulls+spent.interrupted == 0 && instance.phase.GetReason() == jackpotv1.EndReason_END_REASON_TURN {
			t.idle[position] = true
		} else if instance.turn.GetComputeSeconds()-instance.compute > 1 {
			clear(t.idle) // What it has left of its share may be enough for them.
		}
		result := instance.turnResult()
		if !s.set.rows[position].started && instance.State() == jackpotv1.State_STATE_FINISHED {
			result.Evidence = encodeEvidence(instance.turn.recorder.Evidence())
		}
		s.emit(&storev1.Event{Change: &storev1.Event_TurnEnded{TurnEnded: result}})
		t.forget(instance)
		changed = append(changed, instance)
		return true
	})
	if len(changed) > 0 {
		t.count()
		s.settle()
	}
	return changed
}

// stopOutdatedTurns ends the turns of instances that run under other arms or limits than the set's
// spec now has. They go on in a new turn.
func (s *Study) stopOutdatedTurns(previous *jackpotv1.StudySpec) {
	next := s.record.GetSpec()
	pulls := previous.GetBudget().GetPulls()
	if proto.Equal(spec.ForInstance(previous, next.GetInstances()[0]), spec.ForInstance(next, next.GetInstances()[0])) && lower(pulls, next.GetBudget().GetPulls()) == pulls {
		return
	}
	for _, instance := range s.turns.active {
		instance.Stop(s.workers.now)
		// What its last pulls find must not go to the arm that has taken their arm's name.
		for i := range instance.arms {
			if a, name := &instance.arms[i], s.arms[i].Def.GetName(); a.Def.GetName() != name {
				a.Def = proto.CloneOf(a.Def)
				a.Def.Name = name
			}
		}
	}
}

func (t *turnTable) forget(instance *Study) {
	instance.siblings = nil
	for _, id := range instance.servedBy {
		if t.byWorker[id] = slices.DeleteFunc(t.byWorker[id], func(other *Study) bool { return other == instance }); len(t.byWorker[id]) == 0 {
			delete(t.byWorker, id)
		}
	}
}

// reviewSet is a set's part of Review.
func (s *Study) reviewSet() {
	t := s.turns
	t.suitingSlots = 0
	for _, worker := range s.workers.list {
		if s.workers.suits(worker, s.needs) {
			t.suitingSlots += worker.Slots
		}
	}
	t.count()
	s.workers.attached = s.workers.attached || t.busySlots > 0
	s.workers.noteService(t.busySlots > 0 || t.wanting == 0)
}

// grantInSet leases pulls of an instance: one whose files the worker has, or else the oldest with room.
func (s *Study) grantInSet(now float64, offer Offer) *Lease {
	t, worker := s.turns, offer.Worker
	s.workers.noteService(true)
	try := func(instance *Study) *Lease {
		if offer.FleetSlots = instance.width; worker.External {
			instance.Asked(now)
		} else if !offer.Ahead && int(instance.pending.slots) >= instance.width {
			return nil
		}
		if !instance.HasWork() || t.distrusts(worker, instance) {
			return nil
		}
		lease := instance.Grant(now, offer)
		if lease != nil {
			t.usage += lease.Seconds * float64(lease.Slots)
		}
		return lease
	}
	for _, instance := range t.byWorker[worker.ID] {
		holds := func(lease *Lease) bool { return lease.Study == instance.record.GetId() }
		if offer.Ahead && !slices.ContainsFunc(offer.Held, holds) {
			continue
		}
		if lease := try(instance); lease != nil {
			return lease
		}
	}
	if offer.Ahead {
		return nil
	}
	for _, instance := range t.active {
		if instance.width == 1 && len(instance.servedBy) > 0 && now-instance.workers.servedAt < ownWorkerSeconds && !worker.External {
			continue
		}
		if lease := try(instance); lease != nil {
			if !worker.External && !slices.Contains(t.byWorker[worker.ID], instance) {
				t.byWorker[worker.ID], instance.servedBy = append(t.byWorker[worker.ID], instance), append(instance.servedBy, worker.ID)
			}
			return lease
		}
	}
	return nil
}
