package fleet_test

import (
	"fmt"
	"math"
	"slices"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// audit checks the guarantees from a study's committed events alone, with none of the study's logic.
type audit struct {
	pulls     int64
	open      map[int64]int32 // the pulls of each open lease
	batches   int             // leases of several pulls
	recorded  map[int64]bool
	seeds     map[int32]float64
	topPayoff float64
	best      *pb.Best
	closed    map[int64]*storev1.Closed
	ending    bool
	// shown has the solutions that running pulls have sent.
	shown    map[string]bool
	everLost map[int64]bool
}

func signOf(record *storev1.Study) float64 {
	if record.GetSpec().GetGoal() == pb.Goal_GOAL_MINIMIZE {
		return -1
	}
	return 1
}

// enter takes one commit, and the files that are on disk with it.
func (l *audit) enter(record *storev1.Study, events []*storev1.Event, files map[string]bool) error {
	if l.recorded == nil {
		*l = audit{
			open: map[int64]int32{}, recorded: map[int64]bool{}, seeds: map[int32]float64{}, topPayoff: math.Inf(-1),
			closed: map[int64]*storev1.Closed{}, everLost: map[int64]bool{}, shown: map[string]bool{},
		}
	}
	for _, event := range events {
		if lost := event.GetLost(); lost != nil {
			l.everLost[lost.GetNumber()] = true
		}
		if phase := event.GetPhase(); phase != nil {
			l.ending = phase.GetReason() != pb.EndReason_END_REASON_UNSPECIFIED
		}
		if granted := event.GetGranted(); granted != nil {
			if err := l.enterLease(record, granted); err != nil {
				return err
			}
		}
		if refund := event.GetRefunded(); refund != nil {
			l.pulls -= refund.GetPulls()
		}
		if improved := event.GetImproved(); improved != nil {
			l.best = improved.GetBest()
		}
		if closed := event.GetClosed(); closed != nil {
			if err := l.enterResults(record, closed); err != nil {
				return err
			}
		}
	}
	return l.checkBest(record, files)
}

// enterLease allows no new pull to start that the budget has no room for.
func (l *audit) enterLease(record *storev1.Study, granted *storev1.Granted) error {
	l.open[granted.GetNumber()] = granted.GetCount()
	if granted.GetCount() > 1 {
		l.batches++
	}
	if lost := granted.GetRetryOf(); lost != 0 {
		l.open[lost]--
		return nil
	}
	promised := l.pulls
	for _, pulls := range l.open {
		promised += int64(pulls)
	}
	if limit := record.GetSpec().GetBudget().GetPulls(); limit > 0 && promised > limit {
		return fmt.Errorf("%d pulls are done or leased, of a budget of %d", promised, limit)
	}
	return nil
}

func (l *audit) enterResults(record *storev1.Study, closed *storev1.Closed) error {
	delete(l.open, closed.GetNumber())
	if l.ending && len(closed.GetOutcomes()) == 0 { // A study that is ending closes a lost lease at once.
		l.everLost[closed.GetNumber()] = true
	}
	l.closed[closed.GetNumber()] = closed
	for i, outcome := range closed.GetOutcomes() {
		pull, value := closed.GetFirst()+int64(i), closed.GetValues()[i]
		seed := study.SeedsOf(record).Of(pull)
		if l.recorded[pull] {
			return fmt.Errorf("pull %d is counted twice", pull)
		}
		if _, repeated := l.seeds[seed]; repeated {
			return fmt.Errorf("seed %d is repeated", seed)
		}
		l.recorded[pull], l.seeds[seed] = true, value
		if !math.IsNaN(value) {
			l.topPayoff = max(l.topPayoff, signOf(record)*value)
		}
		if outcome == pb.Outcome_OUTCOME_INTERRUPTED {
			continue
		}
		l.pulls++
		if limit := record.GetSpec().GetBudget().GetPulls(); limit > 0 && l.pulls > limit {
			return fmt.Errorf("the budget of %d pulls is exceeded", limit)
		}
	}
	return nil
}

func (l *audit) checkBest(record *storev1.Study, files map[string]bool) error {
	switch {
	case l.best == nil && math.IsInf(l.topPayoff, -1):
		return nil
	case l.best != nil && l.shown[l.best.GetSolutionSha256()] && files[l.best.GetSolutionSha256()] && signOf(record)*l.best.GetValue() >= l.topPayoff:
	case l.best == nil || signOf(record)*l.best.GetValue() != l.topPayoff || l.seeds[l.best.GetSeed()] != l.best.GetValue():
		return fmt.Errorf("the best is %v, but the best committed payoff is %v", l.best, l.topPayoff)
	case l.best.GetSolutionSha256() != solutionOf(l.best.GetSeed()) || !files[l.best.GetSolutionSha256()]:
		return fmt.Errorf("the best lacks its solution: %v", l.best)
	}
	return nil
}

// checkAcknowledged allows a report to be dropped only where its lease was taken from its worker.
func (l *audit) checkAcknowledged(report *pb.Report, afterRefund bool) error {
	number := report.GetLease().GetNumber()
	closed := l.closed[number]
	if l.everLost[number] || closed.GetFatal() {
		return nil
	}
	if closed == nil {
		return fmt.Errorf("lease %d is acknowledged and not closed", number)
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	// Only pulls without a value, of a worker that is set aside for them, are left out.
	stored := closed.GetValues()
	leftOut := slices.ContainsFunc(report.GetOutcomes()[len(stored):], func(outcome pb.Outcome) bool {
		return outcome != pb.Outcome_OUTCOME_ERROR && (outcome != pb.Outcome_OUTCOME_NO_SOLUTION || !afterRefund)
	})
	if leftOut || !slices.EqualFunc(stored, report.GetValues()[:len(stored)], same) {
		return fmt.Errorf("lease %d reported %v, and %v is stored", number, report.GetValues(), stored)
	}
	return nil
}
