package summary

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func plainArms(n int) []spec.Arm {
	arms := make([]spec.Arm, n)
	for i := range arms {
		name := "arm" + strconv.Itoa(i)
		arms[i] = spec.Arm{Family: name, Def: &pb.Arm{Name: name}}
	}
	return arms
}

// gridArms returns a grid of the keys x and y, where arm number i has x = i / ys and y = i % ys.
func gridArms(xs, ys int) []spec.Arm {
	var arms []spec.Arm
	for i := range xs * ys {
		x, y := strconv.Itoa(i/ys), strconv.Itoa(i%ys)
		arms = append(arms, spec.Arm{
			Family: "grid", Options: []spec.Option{{Key: "x", Value: x}, {Key: "y", Value: y}},
			Def: &pb.Arm{Name: fmt.Sprintf("grid/x=%s/y=%s", x, y)},
		})
	}
	return arms
}

// batchOf returns pulls that cost 1 each and follow those of a summary, with two slots at work.
func batchOf(s *Summary, arm int, values ...float64) Batch {
	spent := s.model.Spent() + float64(len(values))
	batch := Batch{Arm: arm, Values: values, Costs: slices.Repeat([]float64{1}, len(values)), Compute: spent, Elapsed: spent / 2}
	for _, value := range values {
		payoff := s.sign * value
		if math.IsNaN(value) {
			payoff = policy.NoSolution
		}
		batch.Payoffs = append(batch.Payoffs, payoff)
	}
	return batch
}

func add(s *Summary, arm int, values ...float64) { s.Add(batchOf(s, arm, values...)) }

// shuffled returns 1 to n in a random order.
func shuffled(n int) []float64 {
	values := make([]float64, n)
	for i, value := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		values[i] = float64(value + 1)
	}
	return values
}

func filled(s *Summary) *pb.StudyStatus {
	status := &pb.StudyStatus{}
	for range s.arms {
		status.Arms = append(status.Arms, &pb.ArmStatus{})
	}
	s.Fill(status)
	return status
}

func TestAnEmptyStudyHasNoFigures(t *testing.T) {
	s := New(gridArms(2, 2), pb.Goal_GOAL_MINIMIZE)
	s.Add(Batch{})
	status := filled(s)
	if status.GetForecast().GetUnknown() == "" || status.EvenSplitFactor != nil || status.GetArms()[0].Median != nil {
		t.Errorf("status %v", status)
	}
	if charts := s.Charts(); proto.Size(charts) > 0 {
		t.Errorf("charts %v", charts)
	}
}

func TestFillSpeaksInTheUsersUnits(t *testing.T) {
	for _, goal := range []pb.Goal{pb.Goal_GOAL_MINIMIZE, pb.Goal_GOAL_MAXIMIZE} {
		s := New(plainArms(2), goal)
		add(s, 0, shuffled(101)...)
		add(s, 1, slices.Repeat([]float64{math.NaN()}, 101)...)
		status := filled(s)
		if arms := status.GetArms(); arms[0].GetMedian() != 51 || arms[1].Median != nil {
			t.Errorf("%v: arms %v", goal, arms)
		}
		if f := status.GetForecast(); f.GetCost() != 202 || f.GetChance() <= 0 || f.GetGainLow() < 1 || f.GetGainHigh() <= f.GetGain() {
			t.Errorf("%v: forecast %v", goal, f)
		}
		if factor := status.GetEvenSplitFactor(); math.Abs(factor-1) > 1e-6 {
			t.Errorf("%v: even-split factor %v", goal, factor)
		}
	}
}

func TestBatchBoundariesChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, cut := New(gridArms(2, 2), pb.Goal_GOAL_MINIMIZE), New(gridArms(2, 2), pb.Goal_GOAL_MINIMIZE)
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range rapid.IntRange(1, 12).Draw(t, "batches") {
			arm, values := r.IntN(4), make([]float64, 1+r.IntN(500))
			for i := range values {
				values[i] = math.Round(10 * math.Sqrt(r.NormFloat64()+1)) // NaN for one in six
			}
			add(whole, arm, values...)
			for part := range slices.Chunk(values, 1+r.IntN(9)) {
				add(cut, arm, part...)
			}
		}
		got, want := cut.Charts(), whole.Charts()
		// The split's times are interpolated within a batch, which rounds differently.
		for _, split := range []*pb.BudgetSplit{got.GetSplit(), want.GetSplit()} {
			split.ComputeSeconds, split.ElapsedSeconds = nil, nil
		}
		if !proto.Equal(got, want) || !proto.Equal(filled(cut), filled(whole)) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}

func TestALongHistoryAllocatesNothing(t *testing.T) {
	s := New(plainArms(1), pb.Goal_GOAL_MINIMIZE)
	batch := batchOf(s, 0, shuffled(10_000)...)
	for range 10 {
		s.Add(batch)
	}
	if allocations := testing.AllocsPerRun(1, func() {
		for range 100 {
			s.Add(batch)
		}
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
