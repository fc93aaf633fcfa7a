package study_test

import (
	"testing"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAnArmsBestIsOneThatCouldBeTheStudys(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) {
		s.Arms = []*pb.Arm{{Name: "a", Command: "a {seed} {v}", Grid: []*pb.Axis{{Key: "v", Values: []string{"1", "2"}}}}}
	})
	for _, step := range []struct {
		report *pb.Report
		want   [2]string
	}{
		{cut(50), [2]string{"50", ""}}, // It is the answer, until a value is confirmed.
		{ok(100), [2]string{"none (50 unconfirmed)", "100"}},
		{ok(120), [2]string{"120 (50 unconfirmed)", "100"}},
		{cut(110), [2]string{"120 (50 unconfirmed)", "100"}},
	} {
		s.pull(step.report)
		arms, options := s.Status().GetArms(), s.Charts().GetGrids()[0].GetAxes()[0].GetValues()
		for i, want := range step.want {
			if wording.BestCell(arms[i].Best, arms[i].Unconfirmed) != want || wording.BestCell(options[i].Best, options[i].Unconfirmed) != want {
				t.Errorf("want %q, got the arm %v and the option %v", want, arms[i], options[i])
			}
		}
	}
}

func TestAProofClosesTheGap(t *testing.T) {
	s := start(t, unchanged)
	s.pull(bounded(100, 50))
	s.pull(proof(100))
	if got := wording.Bound(s.Status()); got != "bound 100, gap 0%" {
		t.Error(got)
	}
}
