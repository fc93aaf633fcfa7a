package study

import (
	"cmp"
	"math"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

// Offer is a worker's room for one lease.
type Offer struct {
	Worker *Worker
	// FleetSlots is the number of slots that draw on this study; at least 1.
	FleetSlots int
	// Seconds is the work wanted, where that is more than LeaseSeconds.
	Seconds float64
	// MaxPulls limits the lease where it is positive.
	MaxPulls int
	// AskSeconds is set by Ask: how long the lease lasts without renewal.
	AskSeconds float64
	// Held is the worker's other leases, of any study.
	Held []*Lease
	// Ahead is set where the lease would wait behind those.
	Ahead bool
}

// asking is what the policy's ready function needs to know.
type asking struct {
	worker *Worker
	health *health
	// Arms whose only pulls so far were lost at least this often get no new ones.
	suspectFrom int
}

// HasWork reports cheaply whether Grant is worth calling.
func (s *Study) HasWork() bool {
	if s.IsSet() {
		return s.Open() && len(s.turns.active) > 0
	}
	return s.Open() && s.workers.attached && (len(s.lost) > 0 || s.mayIssue())
}

func (s *Study) mayIssue() bool {
	limit := s.computeLimit()
	return s.pullsToIssue() > 0 && !s.turnIsSpent() && (limit == 0 || s.pending.pulls == s.lostPulls || s.Usage() < limit)
}

func (s *Study) pullsLeft() int64 {
	if limit := s.budget.GetPulls(); limit > 0 {
		return max(0, limit-s.pulls)
	}
	return math.MaxInt64
}

func (s *Study) pullsToIssue() int64 {
	left := spec.MaxPulls - s.nextPull
	if limit := s.plannedPulls(); limit > 0 {
		left = min(left, limit-s.pulls-s.pending.pulls)
	}
	return left
}

// Grant leases pulls to a worker: lost ones first, then the policy's choice. It returns nil where
// the study has nothing for that worker now. A set returns a lease of one of its instances.
func (s *Study) Grant(now float64, offer Offer) *Lease {
	s.advance(now)
	s.settle()
	if !s.Open() || !s.workers.suits(offer.Worker, s.needs) {
		return nil
	}
	if s.IsSet() {
		return s.grantInSet(now, offer)
	}
	s.workers.noteService(true)
	if s.fleetSlots = offer.FleetSlots; s.timer != nil {
		s.timer.Plan(s.situation())
	}
	s.asking = asking{worker: offer.Worker, health: s.workers.health[offer.Worker.ID]}
	if lost := s.nextRetry(offer); lost != nil {
		return s.grant(offer, &storev1.Granted{Arm: int32(lost.Arm), First: lost.First, Count: 1, RetryOf: lost.Number}, lost.chosen.GetPoint())
	}
	if !s.mayIssue() {
		return nil
	}
	choice, found := s.choose()
	if !found {
		s.endIfOutOfTime()
		return nil
	}
	size := s.leaseSize(offer, choice, s.pullsToIssue(), s.plannedCompute()-s.Usage())
	return s.grant(offer, &storev1.Granted{Arm: int32(choice.Arm), First: s.nextPull, Count: int32(size)}, s.pointFor(&s.arms[choice.Arm]))
}

// choose keeps an arm that may be killing workers away from further ones. After a single loss,
// which is usually a preemption, it does so only while there is other work.
func (s *Study) choose() (policy.Choice, bool) {
	for s.asking.suspectFrom = 1; s.asking.suspectFrom < maxTries; s.asking.suspectFrom++ {
		if choice, found := s.chooseLearner(); found {
			return choice, true
		}
		if choice, found := s.policy.Choose(s.readyFunc); found {
			return choice, true
		}
	}
	return policy.Choice{}, false
}

func (s *Study) ready(number int) bool {
	a := &s.arms[number]
	if a.proper() == 0 {
		for _, leases := range a.retries[s.asking.suspectFrom-1:] {
			if leases > 0 {
				return false
			}
		}
	}
	return s.mayRun(number)
}

func (s *Study) mayRun(number int) bool {
	a := &s.arms[number]
	return !a.aside && a.need.metBy(s.asking.worker, s.workers.now) && !s.workers.barred(s.asking.health, a) &&
		(!a.Told || s.longestTold(a, s.asking.worker) > 0)
}

// nextRetry finds a lost lease for the asking worker. A last try never shares a worker with
// another retry, so that a deadly pull does not take an innocent one with it.
func (s *Study) nextRetry(offer Offer) *Lease {
	if len(s.lost) == 0 {
		return nil
	}
	heldTries := 0
	for _, held := range offer.Held {
		heldTries = max(heldTries, held.tries)
	}
	for i := 0; i < len(s.lost); {
		lost := s.lost[i]
		if a := &s.arms[lost.Arm]; lost.Count > maxRetriedPulls || a.aside || s.tooLateFor(a) {
			s.close(lost, nil)
			continue
		}
		shared := heldTries > 0 && lost.tries > 0 && max(heldTries, lost.tries) == maxTries-1
		if !shared && s.mayRun(lost.Arm) {
			return lost
		}
		i++
	}
	return nil
}

func (s *Study) grant(offer Offer, granted *storev1.Granted, point []float64) *Lease {
	const pullsOnAStreak = 4
	a := &s.arms[granted.GetArm()]
	granted.Number, granted.Holder = s.lastLease+1, offer.Worker.ID
	granted.Local, granted.AskSeconds = offer.Worker.Local, offer.AskSeconds
	if a.Improver || offer.Worker.External {
		granted.Given = s.instance.incumbent()
	}
	if a.Told {
		granted.Chosen = &storev1.Chosen{Point: point, Seconds: s.secondsFor(a, offer.Worker)}
	} else if len(point) > 0 {
		granted.Chosen = &storev1.Chosen{Point: point}
	}
	s.emit(&storev1.Event{Change: &storev1.Event_Granted{Granted: granted}})

	lease := s.leases[granted.GetNumber()]
	lease.Seconds = cmp.Or(lease.chosen.GetSeconds(), a.meanSeconds()) * float64(lease.Count)
	lease.Urgent = lease.tries > 0 || s.pointsAreScarce(a) || a.Told || a.stopped > 0 || a.Improver && a.pulls-a.pullsAtImprovement < pullsOnAStreak
	s.pending.expected += lease.Seconds * float64(lease.Slots)
	return lease
}
