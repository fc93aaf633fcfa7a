package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

// load sums the open leases.
type load struct {
	pulls int64
	// The compute that leases with a worker are expected to take.
	expected float64
	// The slots of started leases, and of those among them that wait for their inputs.
	slots, staging float64
	// The sum over the other started leases of their slots times their start.
	slotStarts float64
}

func (l *load) release(lease *Lease) {
	l.expected = max(0, l.expected-lease.Seconds*float64(lease.Slots))
	lease.Seconds = 0
	if !lease.started {
		return
	}
	if l.slots -= float64(lease.Slots); lease.staging {
		l.staging -= float64(lease.Slots)
	} else {
		l.slotStarts -= float64(lease.Slots) * lease.startedAt
	}
	lease.started, lease.staging = false, false
}

// leaseTable holds a study's open leases.
type leaseTable struct {
	leases    map[int64]*Lease
	lost      []*Lease // oldest first
	lostPulls int64
	lastLease int64
	nextPull  int64
	pending   load
}

// Lease returns an open lease, or nil.
func (s *leaseTable) Lease(number int64) *Lease { return s.leases[number] }

// Reserve keeps a number from new leases. After a backup is restored, workers can hold leases that
// the store has never granted, whose reports must not pass for those of new ones.
func (s *leaseTable) Reserve(number int64) {
	const implausible = 1 << 53
	if number < implausible {
		s.lastLease = max(s.lastLease, number)
	}
}

// LeaseCount is the number of open leases.
func (s *leaseTable) LeaseCount() int { return len(s.leases) }

// Leases returns the open leases, oldest first.
func (s *leaseTable) Leases() []*Lease {
	return slices.SortedFunc(maps.Values(s.leases), func(a, b *Lease) int { return cmp.Compare(a.Number, b.Number) })
}

func (s *stored) applyGranted(granted *storev1.Granted) error {
	if err := s.checkArm(granted.GetArm()); err != nil {
		return err
	}
	if granted.GetNumber() <= s.lastLease || granted.GetCount() < 1 || granted.GetCount() > MaxLeasePulls {
		return fmt.Errorf("lease %d is out of order, or of an impossible size", granted.GetNumber())
	}
	if points := len(granted.GetChosen().GetPoint()); points != len(s.arms[granted.GetArm()].Def.GetRanges()) {
		return fmt.Errorf("the %d values of lease %d do not fit its arm's ranges", points, granted.GetNumber())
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
		chosen:     granted.GetChosen(),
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
		s.issuePoint(lease)
	}
	s.lastLease = lease.Number
	s.leases[lease.Number] = lease
	s.countRetry(lease, +1)
	return nil
}

// takeOver moves the first pull of a lost lease to a new one. For the policy it was pending all along.
func (s *stored) takeOver(lost, lease *Lease) error {
	if lost == nil || !lost.lost || lease.Span != (policy.Span{Arm: lost.Arm, First: lost.First, Count: 1}) {
		return fmt.Errorf("lease %d retries a pull that was not lost", lease.Number)
	}
	lease.tries = lost.tries
	lost.First++
	lost.Count--
	s.lostPulls--
	lost.Holder = 0 // Its old worker's report would no longer line up with it.
	if lost.Count == 0 {
		s.removeLease(lost)
	}
	return nil
}

func (s *stored) applyLost(change *storev1.Lost) error {
	lease := s.leases[change.GetNumber()]
	if lease == nil || lease.lost != change.GetFound() {
		return fmt.Errorf("lease %d cannot be lost or found", change.GetNumber())
	}
	s.countRetry(lease, -1)
	if change.GetFound() {
		lease.tries = 0 // The worker lives, so the pull did not kill it.
		s.unmarkLost(lease)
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

func (s *leaseTable) unmarkLost(lease *Lease) {
	lease.lost = false
	s.lostPulls -= int64(lease.Count)
	if at := slices.Index(s.lost, lease); at == 0 {
		s.lost = s.lost[1:]
	} else {
		s.lost = slices.Delete(s.lost, at, at+1)
	}
}

func (s *stored) removeLease(lease *Lease) {
	if lease.lost {
		s.unmarkLost(lease)
	}
	s.pending.release(lease)
	s.pending.pulls -= int64(lease.Count)
	s.countRetry(lease, -1)
	delete(s.leases, lease.Number)
}

func (s *stored) countRetry(lease *Lease, delta int) {
	if lease.tries > 0 {
		s.arms[lease.Arm].retries[min(lease.tries, maxTries-1)-1] += delta
	}
}

func (s *leaseTable) hasAskedLease() bool {
	for _, lease := range s.leases {
		if lease.AskSeconds > 0 && !lease.lost {
			return true
		}
	}
	return false
}
