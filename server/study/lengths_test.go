package study_test

import (
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func twoLongArms(command string) func(*pb.StudySpec) {
	return func(s *pb.StudySpec) {
		s.Budget, s.Policy = &pb.Budget{TimeSeconds: 100}, nil
		s.Arms = []*pb.Arm{{Name: "a", Command: command, Bound: "bound {value}"}, {Name: "b", Command: command, Bound: "bound {value}"}}
	}
}

func TestATrialEndsUnlessItsBoundClosesIn(t *testing.T) {
	for pace, wantStop := range map[float64]bool{0.01: true, 2: false} {
		s := start(t, twoLongArms("solve {seed}"))
		lease := s.started()
		for second := 1.0; second < 30; second++ {
			progress := showing(1, 100)
			progress.Seconds, progress.Bound = second, new(pace*second)
			must.Succeed(t, s.Progress(second, worker, lease, progress, ""))
			s.Review(second, []*study.Worker{worker})
		}
		if replayed := open(t, s.Record(), s.TakeEvents()).Lease(lease.Number); (replayed.Stopped() != nil) != wantStop {
			t.Errorf("with a bound that rises by %v a second, the stop is %v", pace, replayed.Stopped())
		}
	}
}

func TestToldArmsGetTrialsAndThenWhatIsLeft(t *testing.T) {
	s := start(t, twoLongArms("solve {seed} {seconds}"))
	for i, want := range []string{"15", "15", "68"} {
		now := 15 * float64(i)
		lease := s.Grant(now, study.Offer{Worker: worker, FleetSlots: 1})
		if got := s.Chosen(lease)["seconds"]; got != want || i == 2 && lease.Arm != 0 {
			t.Fatalf("pull %d, of arm %d, was told %s seconds, want %s", i, lease.Arm, got, want)
		}
		s.Start(now, lease)
		s.report(now+15, lease, &pb.Report{Outcomes: []pb.Outcome{pb.Outcome_OUTCOME_OK}, Values: []float64{float64(lease.Arm)}, Seconds: []float32{15}})
	}
}

func TestASearchForAnAnswerRestartsWithoutABudget(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) {
		s.Goal, s.Budget, s.Policy, s.Arms = pb.Goal_GOAL_SATISFY, &pb.Budget{}, nil, []*pb.Arm{{Name: "a", Command: "solve {seed}"}}
	})
	lease := s.started()
	must.Succeed(t, s.Progress(1, worker, lease, &pb.Progress{Seconds: 1}, ""))
	if s.Review(5, []*study.Worker{worker}); lease.Stopped() == nil {
		t.Error("the first pull was not stopped")
	}
}
