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

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/forecast"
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

// subject is a summary with the statuses that a study would keep of its arms.
type subject struct {
	*Summary
	statuses []*pb.ArmStatus
}

var open = Outlook{Known: forecast.Known{Best: policy.NoSolution, Ceiling: math.Inf(1)}}

func newSummary(arms []spec.Arm, goal pb.Goal) *subject {
	s := &subject{Summary: New(arms, &pb.StudySpec{Goal: goal})}
	for _, arm := range arms {
		s.statuses = append(s.statuses, &pb.ArmStatus{Name: arm.Def.GetName()})
	}
	return s
}

func (s *subject) charts() *pb.Charts {
	for i, status := range s.statuses {
		if status.Share = s.arms[i].cost / s.model.Spent(); s.arms[i].payoffs.Count > 0 {
			status.Best = new(s.sign * s.arms[i].payoffs.Best())
		}
	}
	return s.Charts(s.statuses, open)
}

// batchOf returns pulls that cost 1 each and follow those of a summary, with two slots at work.
func batchOf(s *subject, arm int, values ...float64) Batch {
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

func add(s *subject, arm int, values ...float64) {
	s.statuses[arm].Pulls += int64(len(values))
	s.Add(batchOf(s, arm, values...))
}

// shuffled returns 1 to n in a random order.
func shuffled(n int) []float64 {
	values := make([]float64, n)
	for i, value := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		values[i] = float64(value + 1)
	}
	return values
}

func filled(s *subject) *pb.StudyStatus {
	status := &pb.StudyStatus{}
	for range s.arms {
		status.Arms = append(status.Arms, &pb.ArmStatus{})
	}
	s.Fill(status, open)
	return status
}

func TestAnEmptyStudyHasNoFigures(t *testing.T) {
	s := newSummary(gridArms(2, 2), pb.Goal_GOAL_MINIMIZE)
	s.Add(Batch{})
	status := filled(s)
	if status.GetForecast().GetUnknown() == "" || status.EvenSplitFactor != nil || status.GetArms()[0].Median != nil {
		t.Errorf("status %v", status)
	}
	if charts := s.charts(); proto.Size(charts) > 0 {
		t.Errorf("charts %v", charts)
	}
}

func TestFillSpeaksInTheUsersUnits(t *testing.T) {
	for _, goal := range []pb.Goal{pb.Goal_GOAL_MINIMIZE, pb.Goal_GOAL_MAXIMIZE} {
		s := newSummary(plainArms(2), goal)
		add(s, 0, shuffled(101)...)
		add(s, 1, slices.Repeat([]float64{math.NaN()}, 101)...)
		status := filled(s)
		if arms := status.GetArms(); arms[0].GetMedian() != 51 || arms[1].Median != nil {
			t.Errorf("%v: arms %v", goal, arms)
		}
		if f := status.GetForecast(); f.GetCost() != 202 || f.GetChance() <= 0 || f.GetGainLow() < 1 || f.GetGainHigh() < f.GetGain() {
			t.Errorf("%v: forecast %v", goal, f)
		}
		if factor := status.GetEvenSplitFactor(); math.Abs(factor-1) > 1e-6 {
			t.Errorf("%v: even-split factor %v", goal, factor)
		}
	}
}

func TestBatchBoundariesChangeNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		whole, cut := newSummary(gridArms(2, 2), pb.Goal_GOAL_MINIMIZE), newSummary(gridArms(2, 2), pb.Goal_GOAL_MINIMIZE)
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
		got, want := cut.charts(), whole.charts()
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
	// The count includes what the runtime allocates in the background. A summary's own allocations
	// are the same in every history, so they show in the least count.
	fewest := math.Inf(1)
	for range 5 {
		s := newSummary(plainArms(1), pb.Goal_GOAL_MINIMIZE)
		batch := batchOf(s, 0, shuffled(10_000)...)
		for range 10 {
			s.Add(batch)
		}
		fewest = min(fewest, testing.AllocsPerRun(1, func() {
			for range 100 {
				s.Add(batch)
			}
		}))
	}
	if fewest > 0 {
		t.Errorf("%v allocations", fewest)
	}
}

func TestExpectedBestsAreNearTheExactOnes(t *testing.T) {
	// The exact expected maxima are Harter's (1961) for the normal distribution, and follow from
	// n/(n+1) and the harmonic numbers for the others.
	for name, c := range map[string]struct {
		draw        func(*rand.Rand) float64
		pulls       int
		left, exact float64
	}{
		"uniform":         {func(r *rand.Rand) float64 { return 10*r.Float64() - 9 }, 100, 99, 0.9},
		"normal":          {(*rand.Rand).NormFloat64, 200, 400, 2.968},
		"exponential":     {(*rand.Rand).ExpFloat64, 5000, 10_000, 9.788},
		"few pulls left":  {(*rand.Rand).NormFloat64, 5000, 20, 1.867},
		"same cost again": {(*rand.Rand).NormFloat64, 100, 0, 2.508},
	} {
		const runs = 50
		var mean, covered float64
		for seed := range uint64(runs) {
			s, r, values := newSummary(plainArms(1), pb.Goal_GOAL_MINIMIZE), rand.New(rand.NewPCG(seed, 0)), make([]float64, c.pulls)
			for i := range values {
				values[i] = -c.draw(r)
			}
			add(s, 0, values...)
			got := s.expectedBest(0, Outlook{Known: forecast.Known{Ceiling: math.Inf(1)}, Left: c.left})
			if mean -= got.GetValue() / runs; got.GetLow() <= -c.exact && -c.exact <= got.GetHigh() {
				covered += 1.0 / runs
			}
		}
		if math.Abs(mean/c.exact-1) > 0.06 || covered < 0.8 {
			t.Errorf("%s: %.3f on average for %v, which %.2f of the intervals hold", name, mean, c.exact, covered)
		}
	}
}

func TestDeclaredBoundsLimitTheForecastAndTheExpectedBest(t *testing.T) {
	s := &subject{statuses: []*pb.ArmStatus{{}}}
	s.Summary = New(plainArms(1), &pb.StudySpec{Goal: pb.Goal_GOAL_MAXIMIZE, Policy: &pb.Policy{Options: map[string]string{"bounds": "0,102"}}})
	add(s, 0, 3, 9, 12, 20, 26, 31, 40, 45, 58, 70, 100)
	status := filled(s)
	if status.GetForecast().GetGainHigh() != 2 || status.GetArms()[0].GetExpectedBest().GetHigh() != 102 {
		t.Errorf("got %v", status)
	}
}
