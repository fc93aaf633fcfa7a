package study_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func showing(seconds, value float64) *pb.Progress {
	return &pb.Progress{Seconds: seconds, Curve: &pb.Curve{Seconds: []float32{float32(seconds)}, Values: []float64{value}}, SolutionValue: value}
}

func (s subject) started() *study.Lease {
	lease := s.grant()
	s.Start(0, lease)
	return lease
}

func TestProgressIsShownAndOnlyItsSolutionIsStored(t *testing.T) {
	s := start(t, unchanged)
	lease := s.started()
	s.TakeEvents()
	must.Succeed(t, s.Progress(5, worker, lease, showing(5, 80), ""))
	must.Succeed(t, s.Progress(6, worker, lease, showing(2, 90), "")) // It is late.
	if running := s.Status().GetRunning(); len(running) != 1 || running[0].GetValue() != 80 || running[0].GetSeconds() != 6 || s.Best() != nil || len(s.TakeEvents()) > 0 {
		t.Fatal(s.Status())
	}
	must.Succeed(t, s.Progress(7, worker, lease, showing(7, 70), "whole"))
	s.Lose(8, lease, true)
	if status := s.Status(); len(status.GetRunning()) > 0 || status.GetBest().GetValue() != 70 || !s.Keeps("whole") {
		t.Fatal(status)
	}
}

func TestARunningPullsBoundsGrowTheLogSlowly(t *testing.T) {
	s := start(t, unchanged)
	s.pull(ok(2e5))
	lease := s.started()
	s.TakeEvents()
	for i := range 100_000 {
		must.Succeed(t, s.Progress(1, worker, lease, &pb.Progress{Seconds: 1, Bound: new(1e5 + float64(i))}, ""))
	}
	if events := len(s.TakeEvents()); events > 600 || s.Brief().GetBound() < 199_990 {
		t.Fatalf("%d events led to %v", events, s.Brief())
	}
}

func TestAPullThatShowsTheTargetIsStoppedUnlessThatLosesIt(t *testing.T) {
	for name, c := range map[string]struct {
		value                   float64
		fragile, alone, stopped bool
	}{
		"reached": {value: 10, stopped: true}, "not yet": {value: 11}, "fragile": {value: 10, fragile: true}, "timeout: none": {value: 10, alone: true},
	} {
		s := start(t, func(s *pb.StudySpec) { s.Budget.Target, s.Arms[0].NoTimeout = new(10.0), c.alone })
		lease, progress := s.started(), showing(1, c.value)
		progress.Fragile = c.fragile
		must.Succeed(t, s.Progress(1, worker, lease, progress, ""))
		if replayed := open(t, s.Record(), s.TakeEvents()).Lease(lease.Number); (replayed.Stopped() != nil) != c.stopped {
			t.Errorf("%s: the stop is %v", name, replayed.Stopped())
		}
	}
}

func TestARunningPullsGainsPutOffAStall(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { s.Budget = &pb.Budget{StallSeconds: 5} })
	lease, second := s.started(), 0.0
	for ; s.Open(); second++ {
		must.Succeed(t, s.Progress(second, worker, lease, showing(second, max(0, 20-second)), ""))
	}
	if second != 26 {
		t.Fatalf("a pull that improved for 20 s stalled after %v s", second)
	}
}

func TestToldSecondsStayWithinTheBudget(t *testing.T) {
	for _, policy := range []string{"ladder", "round-robin"} {
		for _, budget := range []*pb.Budget{{TimeSeconds: 100}, {ComputeSeconds: 100}, {TimeSeconds: 3}} {
			s := start(t, func(s *pb.StudySpec) {
				s.Budget, s.Policy.Name, s.Arms[0].Command, s.Arms[1].Command = budget, policy, "a {seconds}", "b {seconds}"
			})
			now, limit := 0.0, max(budget.GetTimeSeconds(), budget.GetComputeSeconds())
			for {
				lease := s.Grant(now, study.Offer{Worker: worker, FleetSlots: 1})
				if lease == nil {
					break
				}
				seconds, err := strconv.ParseFloat(s.Chosen(lease)["seconds"], 64)
				if now += seconds; err != nil || seconds <= 0 || now > limit || limit == 100 && seconds != math.Floor(seconds) {
					t.Fatalf("%s under %v: a pull of %v s ends at %v s: %v", policy, budget, seconds, now, err)
				}
				s.report(now, lease, single(pb.Outcome_OUTCOME_OK, -now, float32(seconds)))
			}
			if s.State() != pb.State_STATE_FINISHED || now < 0.9*limit || s.Best().GetDefinition().GetParams()["seconds"] == "" {
				t.Errorf("%s under %v, after %v s: %v", policy, budget, now, s.Brief())
			}
		}
	}
}

// gainingFor gives a study under `stall` whose first pull has improved for longer than that.
func gainingFor(t *testing.T, seconds float64) subject {
	t.Helper()
	s := start(t, func(s *pb.StudySpec) { s.Budget = &pb.Budget{StallSeconds: 5} })
	lease := s.started()
	for second := 1.0; second <= seconds; second++ {
		must.Succeed(t, s.Progress(second, worker, lease, showing(second, -second), ""))
		s.Review(second, []*study.Worker{worker})
	}
	return s
}

func TestARestartDoesNotStallAPullThatWasGaining(t *testing.T) {
	s := gainingFor(t, 20)
	s = open(t, s.Record(), s.TakeEvents())
	s.Start(0, s.Leases()[0])
	if s.Review(4, []*study.Worker{worker}); !s.Open() {
		t.Fatal(s.Brief())
	}
	if s.Review(5, []*study.Worker{worker}); s.Open() {
		t.Fatal("it never stalls")
	}
}

func TestGainsBelowThoseOfALostWorkerPutOffAStall(t *testing.T) {
	s, next := gainingFor(t, 20), &study.Worker{ID: 2, Slots: 1}
	s.Review(20, []*study.Worker{next})
	lease := s.Grant(20, study.Offer{Worker: next, FleetSlots: 1})
	for age := 1.0; age < 10; age++ {
		must.Succeed(t, s.Progress(20+age, next, lease, showing(age, -age), ""))
	}
	if !s.Open() {
		t.Fatal(s.Brief())
	}
}

func TestToldArmsEndOnTheOnlyLimitThatThereIs(t *testing.T) {
	for i := range 20 {
		s := start(t, func(s *pb.StudySpec) {
			s.Budget, s.Arms[0].Command, s.Arms[1].Command = &pb.Budget{ComputeSeconds: 20}, "a {seconds}", "b {seconds}"
		})
		now, leases := 1000+float64(i)/7, []*study.Lease{s.grant(), s.grant()}
		for _, lease := range leases {
			now += 0.1
			s.Start(now, lease)
		}
		for _, lease := range leases {
			s.report(now, lease, single(pb.Outcome_OUTCOME_OK, 1, 9.75))
		}
		if s.grant() != nil || s.Brief().GetEndReason() != pb.EndReason_END_REASON_COMPUTE {
			t.Fatal(s.Brief())
		}
	}
}

func TestAnImprovementCountsThePullThatIsStillRunning(t *testing.T) {
	s := start(t, unchanged)
	lease := s.started()
	must.Succeed(t, s.Progress(1, worker, lease, showing(1, 70), "whole"))
	s.report(2, lease, ok(70))
	if steps := s.Status().GetImprovements(); len(steps) != 1 || steps[0].GetPulls() != 1 {
		t.Fatal(steps)
	}
}
