package worker

import (
	"slices"
	"sync"
	"time"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// maxRoundTrip caps a sample, so that one stall of the coordinator is not taken for a slow network.
const maxRoundTrip = 2 * time.Second

type leaseKey struct {
	study  uint64
	number int64
}

func keyOf(id *jackpotv1.LeaseID) leaseKey { return leaseKey{id.GetStudy(), id.GetNumber()} }

// heldLeases has each lease from its arrival until its report is acknowledged. Slots put reports in
// and the stream takes them out, so neither waits for the other.
type heldLeases struct {
	// changed is ready when take may have something new.
	changed chan struct{}
	// settled is closed once the worker is leaving and holds nothing.
	settled chan struct{}

	mu        sync.Mutex
	held      map[leaseKey]*report // nil until the lease has ended
	unsent    []*report
	leaving   bool
	roundTrip time.Duration
}

func newHeldLeases() *heldLeases {
	return &heldLeases{changed: make(chan struct{}, 1), settled: make(chan struct{}), held: map[leaseKey]*report{}}
}

// open reports whether a lease is new and has to be reported on. Those that arrive after settled
// is closed are returned by closing the stream.
func (l *heldLeases) open(id *jackpotv1.LeaseID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, repeated := l.held[keyOf(id)]; repeated || l.isSettled() {
		return false
	}
	l.held[keyOf(id)] = nil
	return true
}

// finish ends an open lease with its report.
func (l *heldLeases) finish(report *report) {
	l.mu.Lock()
	defer l.mu.Unlock()
	report.finishedAt = time.Now()
	l.held[report.key] = report
	l.unsent = append(l.unsent, report)
	signal(l.changed)
}

// take returns the reports that this stream has not had yet, and the state to send with them.
func (l *heldLeases) take() (reports []*report, roundTrip time.Duration, leaving bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reports, l.unsent = l.unsent, nil
	return reports, l.roundTrip, l.leaving
}

// restart is for a new stream: it lists the held leases, and has take return every report again.
func (l *heldLeases) restart() []*jackpotv1.LeaseID {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := make([]*jackpotv1.LeaseID, 0, len(l.held))
	l.unsent = nil
	for key, report := range l.held {
		held = append(held, &jackpotv1.LeaseID{Study: key.study, Number: key.number})
		if report != nil {
			report.delayed = true
			l.unsent = append(l.unsent, report)
		}
	}
	slices.SortFunc(l.unsent, func(a, b *report) int { return a.finishedAt.Compare(b.finishedAt) })
	signal(l.changed)
	return held
}

func (l *heldLeases) acknowledge(id *jackpotv1.LeaseID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	report := l.held[keyOf(id)]
	if report == nil {
		return
	}
	report.removeFiles()
	delete(l.held, report.key)
	if !report.delayed && len(report.uploads) == 0 {
		l.sampleRoundTrip(time.Since(report.finishedAt))
	}
	if l.isSettled() {
		close(l.settled)
	}
}

// sampleRoundTrip follows a rise faster than a fall, since too low an estimate leaves slots idle.
func (l *heldLeases) sampleRoundTrip(sample time.Duration) {
	step := min(sample, maxRoundTrip) - l.roundTrip
	switch {
	case l.roundTrip == 0:
		l.roundTrip = step
	case step > 0:
		l.roundTrip += step / 4
	default:
		l.roundTrip += step / 16
	}
}

// leave is called once, before pulls are interrupted, so that the coordinator does not answer their
// reports with new leases.
func (l *heldLeases) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leaving = true
	signal(l.changed)
	if l.isSettled() {
		close(l.settled)
	}
}

func (l *heldLeases) isSettled() bool { return l.leaving && len(l.held) == 0 }
