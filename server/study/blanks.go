package study

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// A blank is a pull that ran properly and gave no value. A worker that lacks the solver behind a
// pipe gives nothing else, and quickly, but so may a sound one on a hard problem. Only a comparison
// with other workers on the same arms tells the two apart.
const (
	// Fewer blanks in a row are never held against a worker.
	leastBlanks = 8
	// A worker is set aside where the chance of its blanks by bad luck is below the first of these,
	// or below the second where they also took under a tenth of the usual time.
	sureChance, chanceIfQuick = 1e-6, 1e-2
	// A worker with nothing but blanks of under a second waits this long for a first result of another.
	comparisonWaitSeconds = 60.0
	// No more leases than this are remembered for a refund.
	maxBlankLeases = 1024
)

// blankStreak is a worker's blanks in a row on one family of arms.
type blankStreak struct {
	byArm   map[int]*storev1.Refunded
	leases  int
	pulls   int64
	seconds float64
	// waitsUntil is set while no other worker has a result for the family.
	waitsUntil float64
	// bar is in use once the streak has been judged the worker's fault.
	bar streak
}

func allBlank(outcomes []jackpotv1.Outcome) bool {
	other := func(outcome jackpotv1.Outcome) bool { return outcome != jackpotv1.Outcome_OUTCOME_NO_SOLUTION }
	return len(outcomes) > 0 && !slices.ContainsFunc(outcomes, other)
}

// staysBlank reports whether a worker that was set aside for its blanks has given only more.
func (p *workerPool) staysBlank(worker *Worker, a *arm, outcomes []jackpotv1.Outcome) bool {
	h := p.healthOf(worker)
	blanks := h.blanks[a.family]
	if blanks == nil || blanks.bar.barredUntil == 0 || !allBlank(outcomes) {
		return false
	}
	blanks.bar.extend(1, 0, p.now)
	return p.barred(h, a)
}

// waitsForComparison reports whether a worker should keep off an arm until another has tried it.
func (p *workerPool) waitsForComparison(h *health, a *arm) bool {
	blanks := h.blanks[a.family]
	return blanks != nil && p.now < blanks.waitsUntil && p.soleReporter[a.family] == h
}

// watchForBlanks follows a worker's blanks, once its results are counted. An arm that builds on the
// best gives blanks whenever it cannot beat that, so it is left out.
func (s *Study) watchForBlanks(worker *Worker, lease *Lease, results *storev1.Closed) {
	a := &s.arms[lease.Arm]
	if worker.External || a.Improver || !slices.ContainsFunc(results.GetOutcomes(), ranProperly) {
		return
	}
	h := s.workers.healthOf(worker)
	if first, reported := s.workers.soleReporter[a.family]; !reported {
		s.workers.soleReporter[a.family] = h
	} else if first != h && first != nil {
		s.workers.soleReporter[a.family] = nil
	}
	if !allBlank(results.GetOutcomes()) {
		delete(h.blanks, a.family)
		return
	}
	blanks := h.addBlanks(a, lease, results)
	switch {
	case blanks.pulls < leastBlanks:
	case s.blanksAreTheWorkersFault(h, a, blanks):
		s.complain(worker, a.number, a.Family, fmt.Sprintf("%d pulls of %q gave no value on this worker, where others give one; is the solver "+
			"missing here? The worker is set aside, and those pulls went back to the budget", blanks.pulls, a.Family))
		s.refund(blanks)
	case blanks.waitsUntil == 0 && s.workers.soleReporter[a.family] == h && blanks.seconds < float64(blanks.pulls) && s.runsElsewhere(worker, a):
		blanks.waitsUntil = s.workers.now + comparisonWaitSeconds
	}
}

func (h *health) addBlanks(a *arm, lease *Lease, results *storev1.Closed) *blankStreak {
	blanks := h.blanks[a.family]
	if blanks == nil || blanks.leases == maxBlankLeases {
		blanks = &blankStreak{byArm: map[int]*storev1.Refunded{}}
		h.blanks[a.family] = blanks
		h.blankStreaks++
	}
	ofArm := blanks.byArm[a.number]
	if ofArm == nil {
		ofArm = &storev1.Refunded{Arm: int32(a.number)}
		blanks.byArm[a.number] = ofArm
	}
	ofArm.Leases = append(ofArm.Leases, lease.Number)
	blanks.leases++
	for _, seconds := range results.GetSeconds() {
		ofArm.Pulls, ofArm.ComputeSeconds = ofArm.GetPulls()+1, ofArm.GetComputeSeconds()+float64(seconds)*float64(a.slots)
		blanks.pulls, blanks.seconds = blanks.pulls+1, blanks.seconds+float64(seconds)
	}
	return blanks
}

// blanksAreTheWorkersFault is Fisher's exact test: the chance that all of each arm's values fell
// outside the streak, times the number of streaks that might have looked as bad.
func (s *Study) blanksAreTheWorkersFault(h *health, a *arm, blanks *blankStreak) bool {
	logChance, usualSeconds := math.Log(float64(len(s.workers.list)*h.blankStreaks)), 0.0
	for number, own := range blanks.byArm {
		other := &s.arms[number]
		values, elsewhere, draws := float64(other.ok), float64(other.ok+other.noSolution-own.GetPulls()), float64(own.GetPulls())
		if len(other.Def.GetRanges()) > 0 { // The pulls of a lease share a point, which may be the cause.
			draws = float64(len(own.GetLeases()))
		}
		if values > 0 && elsewhere >= values {
			logChance += combin.LogGeneralizedBinomial(elsewhere, values) - combin.LogGeneralizedBinomial(elsewhere+draws, values)
			usualSeconds += float64(own.GetPulls()) * (other.properCompute - own.GetComputeSeconds()) / float64(other.slots) / elsewhere
		}
	}
	unlikely := logChance < math.Log(sureChance) || logChance < math.Log(chanceIfQuick) && blanks.seconds < usualSeconds/10
	return unlikely && s.workers.anyCapable(a, func(other *health) bool { return other != h && other.sound(a) })
}

func (s *Study) runsElsewhere(worker *Worker, a *arm) bool {
	for _, lease := range s.leases {
		if lease.started && lease.Holder != worker.ID && s.arms[lease.Arm].family == a.family {
			return true
		}
	}
	return false
}

// refund sets a worker aside, and gives the budget back what its blanks spent.
func (s *Study) refund(blanks *blankStreak) {
	for _, number := range slices.Sorted(maps.Keys(blanks.byArm)) {
		s.emit(&storev1.Event{Change: &storev1.Event_Refunded{Refunded: blanks.byArm[number]}})
	}
	*blanks = blankStreak{byArm: map[int]*storev1.Refunded{}, bar: blanks.bar}
	blanks.bar.extend(1, 0, s.workers.now)
}

func (s *stored) applyRefunded(refunded *storev1.Refunded) error {
	if err := s.checkArm(refunded.GetArm()); err != nil {
		return err
	}
	a, pulls := &s.arms[refunded.GetArm()], refunded.GetPulls()
	if pulls < 0 || pulls > a.noSolution {
		return fmt.Errorf("arm %d has no %d pulls to give back", a.number, pulls)
	}
	change := &tally{pulls: -pulls, noSolution: -pulls, interrupted: pulls}
	a.merge(change)
	s.merge(change)
	s.refundedCompute += refunded.GetComputeSeconds()
	s.refundedLeases = append(s.refundedLeases, refunded.GetLeases()...)
	return nil
}

// RefundedLeases lists the leases whose pulls the log shows as without a solution, though they
// went back to the budget since, and count as interrupted.
func (s *stored) RefundedLeases() []int64 { return slices.Clip(s.refundedLeases) }
