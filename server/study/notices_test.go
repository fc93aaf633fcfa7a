package study_test

import (
	"math"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func (s subject) hints(text string) bool {
	return slices.ContainsFunc(s.Status().GetNotices(), func(notice *pb.Notice) bool { return notice.GetText() == text })
}

func TestAResidentThatNeverAnswersIsPointedOut(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, waited       float64
		answered, stops, want bool
	}{
		"overdue":            {waited: 11, want: true},
		"not yet":            {waited: 6},
		"at the end":         {waited: 2, stops: true, want: true},
		"stopped at once":    {waited: 0.5, stops: true},
		"has answered":       {waited: 11, answered: true},
		"within its timeout": {waited: 11, timeout: 60},
	} {
		s := start(t, func(studySpec *pb.StudySpec) {
			studySpec.Arms = []*pb.Arm{{Name: "r", Resident: "solve", TimeoutSeconds: c.timeout}}
		})
		if c.answered {
			s.pull(ok(1))
		}
		s.Start(0, s.grant())
		s.Review(c.waited, []*study.Worker{worker})
		if c.stops {
			s.Stop(c.waited)
		}
		if got := s.hints(wording.SilentResident); got != c.want {
			t.Errorf("%s: hinted %t", name, got)
		}
	}
}

func TestABudgetShorterThanAnyPullIsPointedOut(t *testing.T) {
	for _, value := range []float64{math.NaN(), 7} {
		s := start(t, func(studySpec *pb.StudySpec) { studySpec.Budget = &pb.Budget{TimeSeconds: 1} })
		lease := s.grant()
		s.Review(2, []*study.Worker{worker})
		if _, err := s.Report(2, worker, lease, single(pb.Outcome_OUTCOME_INTERRUPTED, value, 2), "solution"); err != nil {
			t.Fatal(err)
		}
		if got := s.hints(wording.NothingFinished); got != math.IsNaN(value) {
			t.Errorf("with the value %g: hinted %t", value, got)
		}
	}
}

func TestAMendedArmLosesItsErrorAndCanShowAnother(t *testing.T) {
	failing := func(text string) *pb.Report {
		report := failure()
		report.Notices = []*pb.Notice{{Kind: pb.NoticeKind_NOTICE_KIND_ERROR, Text: text}}
		return report
	}
	s, next := start(t, unchanged), baseSpec()
	s.pull(ok(1))
	s.pull(failing("first flag"))
	next.Arms[1].Command = "half mended"
	record, err := s.revise(next)
	must.Succeed(t, err)
	s = open(t, record, s.TakeEvents())
	for range 2 {
		if lease := s.grant(); lease.Arm > 0 {
			s.report(0, lease, failing("second flag"))
		}
	}
	if notices := s.Status().GetNotices(); len(notices) != 1 || !s.blames("b", "second flag") {
		t.Fatal(notices)
	}
}

func TestASetSaysThatNothingHadAValueOnlyWhereThatIsSo(t *testing.T) {
	for _, value := range []float64{5, math.NaN()} {
		set := start(t, func(spec *pb.StudySpec) {
			spec.Budget, spec.Instances = &pb.Budget{TimeSeconds: 5}, []*pb.Instance{{Name: "i", File: &pb.File{Path: "i", Sha256: "2"}}}
			spec.Arms = []*pb.Arm{{Name: "a", Command: "a {seed}", Solution: "file"}}
		})
		position, _ := set.NextInstance()
		instance := open(t, set.InstanceRecord(position), nil)
		set.BeginTurn(0, instance.Study)
		lease, report := instance.started(), single(pb.Outcome_OUTCOME_INTERRUPTED, value, 6)
		set.ReviewTurns(6)
		report.Doubt = &pb.Doubt{Output: &pb.Solution{Source: &pb.Solution_Sha256{Sha256: "output"}}}
		_, err := instance.Report(6, worker, lease, report, "")
		must.Succeed(t, err)
		set.ReviewTurns(6)
		status := set.Status()
		hinted := slices.ContainsFunc(status.GetNotices(), func(notice *pb.Notice) bool { return notice.GetText() == wording.NothingFinished })
		if status.GetState() != pb.State_STATE_FINISHED || hinted != math.IsNaN(value) {
			t.Errorf("after the unconfirmed value %v: %v", value, status)
		}
	}
}
