package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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

	tries     int
	lost      bool
	started   bool
	startedAt float64
}

// Lost reports whether the lease waits for another worker.
func (l *Lease) Lost() bool { return l.lost }

// Started reports whether Start was called since the lease last had no worker.
func (l *Lease) Started() bool { return l.started }

// load sums the open leases.
type load struct {
	pulls int64
	// The compute that leases with a worker are expected to take.
	expected float64
	// The slots of started leases, and the sum of their slots times their start.
	slots, slotStarts float64
}

func (l *load) release(lease *Lease) {
	l.expected = max(0, l.expected-lease.Seconds*float64(lease.Slots))
	lease.Seconds = 0
	if lease.started {
		lease.started = false
		l.slots -= float64(lease.Slots)
		l.slotStarts -= float64(lease.Slots) * lease.startedAt
	}
}

// runningCompute is what the started leases have used so far.
func (s *Study) runningCompute() float64 {
	return max(0, s.pending.slots*s.crew.now-s.pending.slotStarts)
}

// Usage is the compute that the study has had or been promised, for sharing a fleet fairly.
func (s *Study) Usage() float64 { return s.compute + max(s.pending.expected, s.runningCompute()) }

// Start says that a lease has left its worker's queue.
func (s *Study) Start(now float64, lease *Lease) {
	lease.started, lease.startedAt = true, now
	s.pending.slots += float64(lease.Slots)
	s.pending.slotStarts += float64(lease.Slots) * now
}

// Lease returns an open lease, or nil.
func (s *Study) Lease(number int64) *Lease { return s.leases[number] }

// Reserve keeps a number from new leases. After a backup is restored, workers can hold leases that
// the store has never granted, whose reports must not pass for those of new ones.
func (s *Study) Reserve(number int64) {
	const implausible = 1 << 53
	if number < implausible {
		s.lastLease = max(s.lastLease, number)
	}
}

// LeaseCount is the number of open leases.
func (s *Study) LeaseCount() int { return len(s.leases) }

// Wanted reports whether a lease should run on: the study is open and still has its arm.
func (s *Study) Wanted(lease *Lease) bool { return s.Open() && !s.arms[lease.Arm].dropped }

// Leases returns the open leases, oldest first.
func (s *Study) Leases() []*Lease {
	return slices.SortedFunc(maps.Values(s.leases), func(a, b *Lease) int { return cmp.Compare(a.Number, b.Number) })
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
	s.notify(&jackpotv1.Notice{
		Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Arm: s.arms[lease.Arm].Def.GetName(),
		Text: fmt.Sprintf("the pull with seed %d was lost with its worker %d times, so it counts as an error", s.seeds.Of(lease.First), maxTries),
	})
	s.close(lease, &storev1.Closed{
		Outcomes: []jackpotv1.Outcome{jackpotv1.Outcome_OUTCOME_ERROR}, Values: []float64{noValue}, Seconds: []float32{0}, Fatal: true,
	})
}

// close ends a lease with the given results, if any.
func (s *Study) close(lease *Lease, results *storev1.Closed) {
	if results == nil {
		results = &storev1.Closed{}
	}
	results.Number, results.Arm, results.First = lease.Number, int32(lease.Arm), lease.First
	s.emit(&storev1.Event{Change: &storev1.Event_Closed{Closed: results}})
}

// Solutions lists the hashes of the solutions that the study still needs.
func (s *Study) Solutions() []string {
	hashes := []string{s.best.GetSolutionSha256(), s.best.GetGiven().GetSolutionSha256(), s.proof.GetAnswerSha256()}
	for _, lease := range s.leases {
		if lease.Given != nil {
			hashes = append(hashes, lease.Given.GetSolutionSha256())
		}
	}
	return hashes
}

// LeaseUsesFile reports whether a file is an input or an incumbent of an open lease.
func (s *Study) LeaseUsesFile(hash string) bool {
	for _, lease := range s.leases {
		if lease.Given != nil && lease.Given.GetSolutionSha256() == hash {
			return true
		}
	}
	return len(s.leases) > 0 && slices.ContainsFunc(s.record.GetSpec().GetFiles(), func(file *jackpotv1.File) bool { return file.GetSha256() == hash })
}
