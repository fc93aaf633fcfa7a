package study

import (
	"fmt"

	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// MaxLeasePulls keeps a lease's messages far below gRPC's limit.
	MaxLeasePulls = 1 << 15
	// A pull that is lost with its worker this often becomes an error.
	maxTries = 3
	// A lost lease is retried pull by pull, to find one that kills workers. A larger one holds
	// pulls so quick that new ones are cheaper.
	maxRetriedPulls = 64
)

// Lease is consecutive pulls of one arm in the hands of one worker. One report closes it.
type Lease struct {
	policy.Span
	Study  uint64
	Number int64
	Holder uint64
	Slots  int
	// Given is the best at the time, where the arm builds on it or the lease is from Ask.
	Given *jackpotv1.Incumbent
	// Local is set where the worker ends with the coordinator's process.
	Local bool
	// AskSeconds is set for a lease from Ask: how long it lasts without renewal.
	AskSeconds float64
	// Seconds is how long it should run, or zero where that is not known.
	Seconds float64
	// Urgent is set where its result should be known before more work is queued behind it.
	Urgent bool

	chosen    *storev1.Chosen
	stop      *storev1.Stopped
	tries     int
	lost      bool
	started   bool
	staging   bool
	startedAt float64
}

// Lost reports whether the lease waits for another worker.
func (l *Lease) Lost() bool { return l.lost }

// Stopped is the decision to stop one of its pulls, or nil.
func (l *Lease) Stopped() *storev1.Stopped { return l.stop }

// Started reports whether Start was called since the lease last had no worker.
func (l *Lease) Started() bool { return l.started }

// runningCompute is what the started leases have used so far.
func (s *Study) runningCompute() float64 {
	return max(0, (s.pending.slots-s.pending.staging)*s.workers.now-s.pending.slotStarts)
}

// Usage is the compute that the study has had or been promised, for sharing a fleet fairly.
func (s *Study) Usage() float64 {
	if s.IsSet() {
		return s.compute + s.turns.usage
	}
	return s.compute + max(s.pending.expected, s.runningCompute())
}

// Start says that a lease has left its worker's queue.
func (s *Study) Start(now float64, lease *Lease) {
	s.advance(now)
	s.workers.noteService(true)
	lease.started, lease.startedAt = true, now
	s.pending.slots += float64(lease.Slots)
	s.pending.slotStarts += float64(lease.Slots) * now
}

// SetStaging says whether a started lease waits for its worker to put the inputs in place. It spends
// no compute meanwhile, and a study whose started leases all wait spends no time.
func (s *Study) SetStaging(now float64, lease *Lease, staging bool) {
	if !lease.started || lease.staging == staging {
		return
	}
	s.advance(now)
	slots := float64(lease.Slots)
	if lease.staging = staging; staging {
		s.pending.staging += slots
		s.pending.slotStarts -= slots * lease.startedAt
	} else {
		lease.startedAt = now
		s.pending.staging -= slots
		s.pending.slotStarts += slots * now
	}
}

func (s *Study) onlyStaging() bool {
	if s.turns != nil {
		return s.turns.stagingSlots > 0 && s.turns.stagingSlots == s.turns.busySlots
	}
	return s.pending.staging > 0 && s.pending.staging == s.pending.slots
}

// Release takes back a lease that its worker does not have, or has given up.
func (s *Study) Release(now float64, lease *Lease) {
	s.advance(now)
	s.close(lease, nil)
	s.settle()
}

// Lose says that a lease's worker is gone. Blamed means that one of its pulls may be the cause.
// The pulls go to the next worker that asks; until then, Reclaim can give them back.
func (s *Study) Lose(now float64, lease *Lease, blamed bool) {
	s.advance(now)
	switch {
	case !s.Open():
		s.close(lease, nil)
	case blamed && lease.tries+1 >= maxTries:
		s.giveUp(lease)
	default:
		s.runs.remove(lease)
		s.emit(&storev1.Event{Change: &storev1.Event_Lost{Lost: &storev1.Lost{Number: lease.Number, Blamed: blamed}}})
	}
	s.settle()
}

// Reclaim gives a lost lease back to its worker.
func (s *Study) Reclaim(lease *Lease) {
	s.emit(&storev1.Event{Change: &storev1.Event_Lost{Lost: &storev1.Lost{Number: lease.Number, Found: true}}})
}

func (s *Study) giveUp(lease *Lease) {
	if s.pullsLeft() == 0 {
		s.close(lease, nil)
		return
	}
	seed, asked := s.seeds.Of(lease.First), lease.AskSeconds > 0
	if asked { // Its program may only be slow.
		s.blame(lease.Arm, fmt.Sprintf("the lease of the pull with seed %d expired %d times, so it counts as an error; raise lease_seconds, or renew", seed, maxTries))
	} else {
		s.blame(lease.Arm, fmt.Sprintf("the pull with seed %d was lost with its worker %d times, so it counts as an error", seed, maxTries))
	}
	s.close(lease, &storev1.Closed{
		Outcomes: []jackpotv1.Outcome{jackpotv1.Outcome_OUTCOME_ERROR}, Values: []float64{noValue}, Seconds: []float32{0}, Fatal: !asked,
	})
}

// close ends a lease with the given results, if any.
func (s *Study) close(lease *Lease, results *storev1.Closed) {
	if results == nil {
		results = &storev1.Closed{}
	}
	results.Number, results.Arm, results.First = lease.Number, int32(lease.Arm), lease.First
	if len(results.GetOutcomes()) > 0 {
		results.Chosen = lease.chosen
	}
	s.runs.remove(lease)
	s.workers.noteService(true)
	s.emit(&storev1.Event{Change: &storev1.Event_Closed{Closed: results}})
}
