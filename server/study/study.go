// Package study is one study as a state machine: calls in, leases and events out. It does no I/O
// and reads no clock; callers pass the time, in seconds from any origin.
//
// Every lasting change is an event. A method of Study decides and emits events, and Apply carries
// them out on the stored state, so replaying them rebuilds the study and its policy. The caller
// must store the events of TakeEvents before it lets anybody see their effects.
package study

import (
	"fmt"

	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Study is not safe for concurrent use.
type Study struct {
	*stored
	live
	// readyFunc is the method ready, bound once so that a grant allocates no closure.
	readyFunc func(arm int) bool
}

// live is all that a study knows beside its events. A restart loses it, and InheritFrom keeps it.
type live struct {
	workers workerPool
	runs    runTable
	// fleetSlots is Offer.FleetSlots as of the last grant.
	fleetSlots int
	// events are emitted and not yet taken.
	events []*storev1.Event
	// asking is the worker for which the policy is choosing.
	asking asking
	// hopelessSince is when every arm was first found unable to give a value, or zero.
	hopelessSince float64
	// silenceCheckedAt is when the leases were last searched for a silent resident.
	silenceCheckedAt float64

	// turns is set for a set, and siblings is that of its set for an instance that has a turn.
	turns, siblings *turnTable
	// servedBy has the workers that an instance has used in this turn.
	servedBy []uint64
	// width is how many slots an instance may hold at once.
	width int
	// emptyFrom has the worker that alone has tried an instance, in vain; isHard is set once a second has.
	emptyFrom []*Worker
	isHard    bool
}

// Config is what a study is built from.
type Config struct {
	// Record is a result of NewRecord or Revise. The study keeps it, and only reads it.
	Record *storev1.Study
	// Summarize keeps the summaries behind medians, the forecast and charts.
	Summarize bool
}

// New returns a running study with no history. Feed it the stored events, if any, then call Begin.
func New(config Config) (*Study, error) {
	state, err := newStored(config)
	if err != nil {
		return nil, err
	}
	s := &Study{stored: state, live: live{runs: runTable{byLease: map[int64]*run{}, top: policy.NoSolution}}}
	if s.readyFunc = s.ready; s.IsSet() {
		s.turns = newTurnTable(s)
	}
	return s, nil
}

// InheritFrom takes the place of another study of the same log. Call it after replaying the events
// that were taken from that one. It applies those that were not, and keeps all that is not stored.
func (s *Study) InheritFrom(old *Study) error {
	for _, event := range old.events {
		if err := s.Apply(event); err != nil {
			return err
		}
	}
	s.live, s.elapsed, s.lastLease, s.pending = old.live, old.elapsed, old.lastLease, old.pending
	for number, lease := range old.leases {
		s.leases[number] = lease
	}
	if s.lost = old.lost; s.IsSet() {
		s.turns.set, s.turns.waiting.changes = s, -1
		clear(s.turns.idle)
		s.stopOutdatedTurns(old.record.GetSpec())
		s.extendForAdded(old.budget)
	}
	return nil
}

// Begin ends the replay and starts the clock.
func (s *Study) Begin(now float64) {
	s.workers.now, s.workers.servedAt = now, now
	// The gains of running pulls are not stored, so after a restart they may have gained until just now.
	if restarted := s.workers.list == nil; restarted && len(s.leases) > 0 {
		s.runs.gainedAt = s.elapsed
	}
	s.takeKeep()
	s.takeStart()
	s.hint(noArm, s.noLessonsHint())
	s.hint(noArm, s.shortBudgetHint())
	s.settle()
}

// TakeEvents returns the events since the last call.
func (s *Study) TakeEvents() []*storev1.Event {
	events := s.events
	s.events = nil
	return events
}

func (s *Study) emit(event *storev1.Event) {
	event.ElapsedSeconds = s.elapsed
	s.events = append(s.events, event)
	if err := s.Apply(event); err != nil {
		panic(fmt.Sprintf("study %q emitted an event that does not apply: %v", s.record.GetName(), err))
	}
}

// advance moves the clock. The study's own time runs only while it can get pulls.
func (s *Study) advance(now float64) {
	if now <= s.workers.now {
		return
	}
	// An instance of a set may wait for a slot at any time, so only its running pulls count.
	if s.workers.attached && s.Open() && !s.workers.busyElsewhere && !s.onlyStaging() && (s.turn.Turn == nil || s.pending.slots > 0) {
		s.elapsed += now - s.workers.now
	}
	s.workers.now = now
}

// Asked says that a program wants pulls.
func (s *Study) Asked(now float64) {
	s.advance(now)
	absent := now >= s.workers.askedUntil
	s.workers.askedUntil = now + askerAttachedSeconds
	if absent {
		s.Review(now, s.workers.list)
	}
}

// Review tells the study which workers are attached; the study keeps the slice. It sets aside the
// arms that none can run, and ends the study where a limit is reached or nothing works. Call it
// when the workers change, and several times a second.
func (s *Study) Review(now float64, workers []*Worker) {
	s.advance(now)
	s.runs.forgetTopIfGone(s.workers.list, workers)
	s.workers.list = workers
	if !s.Open() {
		return
	}
	s.setArmsAside()
	if s.IsSet() {
		s.reviewSet()
	} else {
		s.workers.noteService(s.pending.slots > 0)
		s.stopAtTurnsEnd()
		s.reviewRuns()
		s.failIfHopeless()
		s.endIfWaitingInVain()
	}
	if s.workers.now-s.silenceCheckedAt >= silenceSeconds/2 {
		s.silenceCheckedAt = s.workers.now
		s.hintAtSilentResidents(silenceSeconds)
	}
	s.settle()
	// Store the clock, so that a crash forgets at most a second or a thousandth of the time spent.
	if s.elapsed-s.lastLogged > max(1, s.elapsed/1000) {
		s.emit(&storev1.Event{})
	}
}

// setArmsAside records which arms no attached worker can run, and notes whether any arm can run.
func (s *Study) setArmsAside() {
	anybody := len(s.workers.list) > 0
	for _, n := range s.needs {
		n.unmet = s.workers.whyUnmet(n, s.stored)
		anybody = anybody || n.unmet == ""
	}
	// A worker near the end of its allocation takes nothing new, but what it has still runs.
	s.workers.attached = len(s.workers.list) > 0 && s.pending.slots > 0
	for i := range s.arms {
		a := &s.arms[i]
		if a.Dropped {
			continue
		}
		reason := a.need.unmet
		if reason == "" {
			reason = s.workers.refusalByAll(a)
		}
		// With no workers at all, set no arm aside: a phased policy would otherwise drop its plan.
		if anybody && reason != a.noWorker {
			s.emit(&storev1.Event{Change: &storev1.Event_Aside{Aside: &storev1.Aside{Arm: int32(i), Reason: reason}}})
		}
		s.workers.attached = s.workers.attached || reason == "" && !a.aside
	}
}

// ForgetWorker drops what the study knows of a worker that is gone for good.
func (s *Study) ForgetWorker(id uint64) { delete(s.workers.health, id) }

// Best is the best confirmed pull, or the one that stands in for it, or nil.
func (s *stored) Best() *jackpotv1.Best { return s.instance.best() }
