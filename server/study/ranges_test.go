package study_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func withRanges(pulls int64) func(*pb.StudySpec) {
	return func(s *pb.StudySpec) {
		s.Budget.Pulls = pulls
		s.Arms = []*pb.Arm{{
			Name: "a", Command: "a {seed} {x} {side}", Ranges: []*pb.Range{{Key: "x", From: 0.01, To: 100, Log: true}},
			Grid: []*pb.Axis{{Key: "side", Values: []string{"left", "right"}}},
		}}
	}
}

// answer reports quick pulls that are best at x = 3, and returns their x.
func (s subject) answer(lease *study.Lease) float64 {
	x, err := strconv.ParseFloat(s.Chosen(lease)["x"], 64)
	must.Succeed(s.t, err)
	_, err = s.Report(0, worker, lease, &pb.Report{
		Outcomes: slices.Repeat([]pb.Outcome{pb.Outcome_OUTCOME_OK}, lease.Count),
		Values:   slices.Repeat([]float64{math.Abs(math.Log(x / 3))}, lease.Count),
		Seconds:  slices.Repeat([]float32{1e-6}, lease.Count),
	}, "solution")
	must.Succeed(s.t, err)
	return x
}

func TestAStudyWithRangesLearnsAndResumesExactly(t *testing.T) {
	live := start(t, withRanges(100))
	for range 20 {
		first, second := live.grant(), live.grant()
		live.answer(second)
		live.answer(first)
	}
	resumed := open(t, live.Record(), live.TakeEvents())
	for range 60 {
		want, got := live.grant(), resumed.grant()
		if got.Arm != want.Arm || !maps.Equal(resumed.Chosen(got), live.Chosen(want)) {
			t.Fatalf("it resumes with arm %d at %v, and not arm %d at %v", got.Arm, resumed.Chosen(got), want.Arm, live.Chosen(want))
		}
		live.answer(want)
		resumed.answer(got)
	}
	if best := resumed.Best(); best.GetValue() > 0.01 || best.GetDefinition().GetParams()["x"] == "" {
		t.Errorf("the best is %v", best)
	}
}

func TestAnArmIsNotWrittenOffBeforeItsRangesAreSearched(t *testing.T) {
	for seed := range uint64(4) {
		s, random := start(t, func(s *pb.StudySpec) {
			s.Policy, s.Seed, s.Budget.Pulls = nil, &seed, 200
			s.Arms[1].Command = "b {seed} {p} {q} {r} {s}"
			s.Arms[1].Ranges = []*pb.Range{{Key: "p", To: 1}, {Key: "q", To: 1}, {Key: "r", To: 1}, {Key: "s", To: 1}}
		}), rand.New(rand.NewPCG(seed, 1))
		for s.Open() {
			// At most points b is far worse than a. At its best it is better.
			lease, value := s.grant(), random.NormFloat64()
			for _, text := range s.Chosen(lease) {
				x, _ := strconv.ParseFloat(text, 64)
				value += 30*(x-0.3)*(x-0.3) - 1
			}
			_, err := s.Report(0, worker, lease, ok(value), "solution")
			must.Succeed(t, err)
		}
		if s.Best().GetArm() != "b" {
			t.Errorf("seed %d: %v", seed, s.Status().GetArms())
		}
	}
}

func TestQuickPullsShareAPointOnlyWhereTheBudgetIsLarge(t *testing.T) {
	for pulls, most := range map[int64]int{400: 400, 200_000: 2000} {
		s, leases := start(t, func(s *pb.StudySpec) { withRanges(pulls)(s); s.Policy = nil }), 0
		for ; s.Open(); leases++ {
			lease := s.Grant(0, study.Offer{Worker: worker, FleetSlots: 1})
			if s.answer(lease); lease.Urgent != (pulls == 400) {
				t.Fatalf("under a budget of %d pulls, a lease is urgent: %v", pulls, lease.Urgent)
			}
		}
		if leases > most || leases < most/2 || pulls == 400 && leases != 400 {
			t.Errorf("%d pulls took %d leases", pulls, leases)
		}
	}
}
