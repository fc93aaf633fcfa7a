package study_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/property"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func cut(value float64) *pb.Report {
	report := ok(value)
	report.Doubt = &pb.Doubt{Advice: "add complete", Output: &pb.Solution{Source: &pb.Solution_Sha256{Sha256: fmt.Sprint("half of ", value)}}}
	return report
}

func proof(value float64) *pb.Report {
	report := ok(value)
	report.Proof = pb.Proof_PROOF_DECLARED
	return report
}

func bounded(value, bound float64) *pb.Report {
	report := ok(value)
	report.Bound = &bound
	return report
}

func (s subject) report(now float64, lease *study.Lease, report *pb.Report) {
	s.t.Helper()
	_, err := s.Report(now, worker, lease, report, "solution")
	must.Succeed(s.t, err)
}

func (s subject) blames(arm, text string) bool {
	return slices.ContainsFunc(s.Status().GetNotices(), func(notice *pb.Notice) bool {
		return notice.GetKind() == pb.NoticeKind_NOTICE_KIND_ERROR && notice.GetArm() == arm && strings.Contains(notice.GetText(), text)
	})
}

// Arm a may stand in with an unconfirmed value, and arm b, which has a solution file, may not.
func TestAnUnconfirmedValueNeverReplacesAConfirmedOne(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		s := start(t, func(s *pb.StudySpec) { s.Arms[1].Solution = "out" })
		confirmed, fallback, unconfirmed := math.Inf(1), math.Inf(1), math.Inf(1)
		for range rapid.IntRange(1, 12).Draw(r, "pulls") {
			lease, value := s.grant(), float64(rapid.IntRange(0, 9).Draw(r, "value"))
			if rapid.IntRange(0, 3).Draw(r, "confirmed") == 0 {
				confirmed = min(confirmed, value)
				s.report(0, lease, ok(value))
				continue
			}
			if unconfirmed = min(unconfirmed, value); lease.Arm == 0 {
				fallback = min(fallback, value)
			}
			s.report(0, lease, cut(value))
		}
		want := confirmed
		if math.IsInf(want, 1) {
			want = fallback
		}
		status := s.Status()
		best, doubted := status.GetBest(), status.GetUnconfirmed().GetPull()
		if (best == nil) != math.IsInf(want, 1) || best != nil && (best.GetValue() != want || best.GetConfirmed() != (want == confirmed)) {
			r.Fatalf("want the best %v, got %v", want, best)
		}
		if (doubted != nil) != (unconfirmed < want) || doubted != nil && (doubted.GetValue() != unconfirmed || !slices.Contains(s.Solutions(), fmt.Sprint("half of ", unconfirmed))) {
			r.Fatalf("want the unconfirmed value %v beside %v, got %v", unconfirmed, want, doubted)
		}
		steps := status.GetImprovements()
		if best != nil && (steps[len(steps)-1].GetValue() != want || !slices.IsSortedFunc(steps, func(a, b *pb.Improvement) int { return int(b.GetValue() - a.GetValue()) })) {
			r.Fatalf("the steps to %v are %v", want, steps)
		}
		if replayed := open(t, s.Record(), s.TakeEvents()).Status(); !proto.Equal(replayed, status) {
			r.Fatalf("live %v, replayed %v", status, replayed)
		}
	})
}

func TestAContradictedProofIsAnErrorAndEndsNothing(t *testing.T) {
	infeasible := func() *pb.Report {
		report := single(pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), 1)
		report.Proof = pb.Proof_PROOF_INFEASIBLE
		return report
	}
	for name, c := range map[string]struct {
		claim, other func() *pb.Report
		isFalse      bool
	}{
		"a better value":        {func() *pb.Report { return proof(80) }, func() *pb.Report { return ok(74) }, true},
		"by one in millions":    {func() *pb.Report { return proof(5e6 + 1) }, func() *pb.Report { return ok(5e6) }, true},
		"a cut pull's value":    {func() *pb.Report { return proof(80) }, func() *pb.Report { return cut(74) }, true},
		"no solution":           {func() *pb.Report { return proof(math.NaN()) }, func() *pb.Report { return ok(74) }, true},
		"infeasible":            {infeasible, func() *pb.Report { return ok(74) }, true},
		"the same value":        {func() *pb.Report { return proof(74) }, func() *pb.Report { return ok(74) }, false},
		"with different digits": {func() *pb.Report { return proof(74) }, func() *pb.Report { return ok(73.9999999) }, false},
	} {
		for _, proofFirst := range []bool{false, true} {
			s := start(t, unchanged)
			claiming, other := s.grant(), s.grant()
			if proofFirst {
				s.report(0, claiming, c.claim())
			}
			if s.report(0, other, c.other()); !proofFirst {
				s.report(0, claiming, c.claim())
			}
			if s.Open() != c.isFalse || s.blames(s.Definition(claiming.Arm).GetName(), "no longer count") != c.isFalse {
				t.Errorf("%s, proof first %t: %v", name, proofFirst, s.Status())
			}
		}
	}
}

func TestBounds(t *testing.T) {
	for name, c := range map[string]struct {
		gap     *float64
		reports []*pb.Report
		reason  pb.EndReason
		bound   float64
	}{
		"the tightest is kept":  {nil, []*pb.Report{bounded(100, 90), bounded(120, 80)}, 0, 90},
		"a gap ends the study":  {new(0.1), []*pb.Report{bounded(120, 90), ok(100)}, pb.EndReason_END_REASON_GAP, 90},
		"another arm meets it":  {nil, []*pb.Report{bounded(120, 90), ok(90)}, pb.EndReason_END_REASON_PROVED, 90},
		"whole values differ":   {nil, []*pb.Report{bounded(5e9+4, 5e9)}, 0, 5e9},
		"a false one is undone": {new(0.1), []*pb.Report{bounded(120, 90), bounded(80, 50)}, 0, 50},
	} {
		s := start(t, func(s *pb.StudySpec) { s.Budget.Gap = c.gap })
		for _, report := range c.reports {
			s.pull(report)
		}
		status := s.Status()
		best := status.GetBest().GetValue()
		if status.GetEndReason() != c.reason || status.GetBound() != c.bound || status.GetGap() != (best-c.bound)/best || s.blames("a", "bound 90") != (c.bound == 50) {
			t.Errorf("%s: %v", name, status)
		}
	}
}

func TestTheClaimsOfAMendedArmDoNotCount(t *testing.T) {
	for _, claim := range []*pb.Report{bounded(math.NaN(), 100), proof(math.NaN())} {
		s := start(t, func(s *pb.StudySpec) { s.Arms[1].Command = "b {best}" })
		s.pull(ok(100))
		if s.pull(claim); s.Brief().GetEndReason() != pb.EndReason_END_REASON_PROVED {
			t.Fatal(s.Status())
		}
		events := s.TakeEvents()
		record, err := s.revise(baseSpec())
		must.Succeed(t, err)
		s = open(t, record, events)
		if s.Reconsider(); !s.Open() || s.Status().Bound != nil {
			t.Errorf("after %v: %v", claim, s.Status())
		}
	}
}

func TestAFallbackEndsAStudyOnlyWhileItIsTheAnswer(t *testing.T) {
	withTarget := func(s *pb.StudySpec) { s.Budget.Target = new(5.0) }
	s := start(t, withTarget)
	first, second := s.grant(), s.grant()
	if s.report(0, first, cut(5)); s.Open() {
		t.Fatal(s.Status())
	}
	if s.report(0, second, ok(9)); !s.Open() || s.Best().GetValue() != 9 {
		t.Fatal(s.Status())
	}

	for last, reason := range map[float64]pb.EndReason{9: pb.EndReason_END_REASON_STOPPED, 5: pb.EndReason_END_REASON_TARGET} {
		s = start(t, withTarget)
		first, second = s.grant(), s.grant()
		s.report(0, first, cut(5))
		s.Stop(0)
		if s.report(0, second, ok(last)); s.Brief().GetEndReason() != reason {
			t.Fatalf("a stop meanwhile, and then %v: %v", last, s.Status())
		}
	}

	s = start(t, func(s *pb.StudySpec) { withTarget(s); s.Arms[0].Complete = "^v" })
	if s.pull(cut(5)); !s.Open() || s.Best().GetValue() != 5 {
		t.Fatal(s.Status())
	}
}

func TestABoundUnderACutoffSaysNothingPastIt(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { s.Arms[1].Command = "b {best}" })
	s.pull(ok(100))
	s.pull(bounded(math.NaN(), 130))
	if status := s.Status(); status.GetBound() != 100 || status.GetEndReason() != pb.EndReason_END_REASON_PROVED || len(status.GetNotices()) > 0 {
		t.Fatal(status)
	}
}

func TestGainsWithinRoundingDoNotPutOffAStall(t *testing.T) {
	for gain, stalls := range map[float64]bool{1e-12: true, 1e-3: false} {
		s := start(t, func(s *pb.StudySpec) { s.Budget = &pb.Budget{StallSeconds: 5} })
		for second := 0.0; second < 10 && s.Open(); second++ {
			s.report(second, s.grant(), ok(100-gain*second))
		}
		if s.Open() == stalls {
			t.Errorf("with gains of %g: %v", gain, s.Brief())
		}
	}
}

func TestStartIsTheBestBeforeAnyPull(t *testing.T) {
	withStart := func(value float64) func(*pb.StudySpec) {
		return func(s *pb.StudySpec) {
			s.Arms, s.Start = []*pb.Arm{{Name: "a", Command: "a {incumbent}"}}, &pb.Start{Value: value, Solution: &pb.File{Sha256: "known"}}
		}
	}
	s := start(t, withStart(50))
	lease := s.grant()
	if best := s.Best(); best.GetArm() != "start" || !best.GetConfirmed() || s.Pulls() != 0 || lease.Given.GetSolutionSha256() != "known" {
		t.Fatal(best, lease)
	}
	s.report(0, lease, ok(50))
	events, next := s.TakeEvents(), baseSpec()
	withStart(60)(next)
	if _, err := s.revise(next); err == nil {
		t.Error("a withdrawn start stays the best")
	}
	withStart(40)(next)
	record, err := s.revise(next)
	must.Succeed(t, err)
	if best := open(t, record, events).Best(); best.GetValue() != 40 {
		t.Errorf("a better start gave the best %v", best)
	}
}

func TestSatisfyEndsAtTheFirstConfirmedAnswer(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { s.Goal = pb.Goal_GOAL_SATISFY })
	if s.pull(cut(0)); !s.Open() || s.Best() != nil {
		t.Fatal(s.Status())
	}
	if s.pull(proof(0)); s.Brief().GetEndReason() != pb.EndReason_END_REASON_PROVED || s.Best().GetArm() != "b" {
		t.Fatal(s.Status())
	}
}
