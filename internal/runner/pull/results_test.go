package pull_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestTheKeptSolutionIsThatOfTheFirstBestPull(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		value := rapid.Map(rapid.IntRange(-5, 5), func(n int) float64 { return float64(n) })
		values, given := rapid.SliceOfN(value, 1, 30).Draw(t, "values"), rapid.Ptr(value, true).Draw(t, "best")
		goal, best, sign := pb.Goal_GOAL_MINIMIZE, slices.Min(values), -1.0
		if rapid.Bool().Draw(t, "maximize") {
			goal, best, sign = pb.Goal_GOAL_MAXIMIZE, slices.Max(values), 1
		}
		results := pull.NewResults(goal, &pb.Lease{Best: given})
		for i, value := range values {
			result := pull.Result{Outcome: pb.Outcome_OUTCOME_OK, Value: value, HasValue: true}
			var solution *pull.Solution
			if results.NeedsSolution(result) {
				solution = &pull.Solution{Content: []byte{byte(i)}}
			}
			results.Add(result, solution)
		}
		improves := given == nil || sign*best > sign**given
		if kept := results.Solution; (kept != nil) != improves || improves && int(kept.Content[0]) != slices.Index(values, best) {
			t.Errorf("kept %v", kept)
		}
	})
}

func TestABatchEndsWhenTheCoordinatorShouldHear(t *testing.T) {
	const ok = pb.Outcome_OUTCOME_OK
	for result, more := range map[pull.Result]bool{
		{Outcome: ok}: true,
		{Outcome: pb.Outcome_OUTCOME_NO_SOLUTION}:     true,
		{Outcome: ok, Proof: pb.Proof_PROOF_OPTIMAL}:  true,
		{Outcome: ok, Proof: pb.Proof_PROOF_DECLARED}: false,
		{Outcome: ok, Duration: time.Second}:          false,
		{Outcome: pb.Outcome_OUTCOME_ERROR}:           false,
		{Outcome: pb.Outcome_OUTCOME_INTERRUPTED}:     false,
	} {
		results := pull.NewResults(pb.Goal_GOAL_MINIMIZE, &pb.Lease{AllowanceSeconds: 1})
		if results.Add(result, nil); results.More() != more {
			t.Errorf("after %+v, More() = %v", result, !more)
		}
	}
}

func TestACurveGrowsWithTheLogarithmOfItsAge(t *testing.T) {
	results, now := pull.NewResults(pb.Goal_GOAL_MAXIMIZE, &pb.Lease{}), time.Time{}
	results.Begin(now, func() time.Time { return now })
	const improvements = 100_000
	for i := range improvements {
		now = now.Add(36 * time.Millisecond)
		results.Improve(float64(i + 1))
		results.Improve(0)
	}
	curve := results.Progress().GetCurve()
	values := curve.GetValues()
	if len(values) > 250 || values[0] != 1 || values[len(values)-1] != improvements || !slices.IsSorted(curve.GetSeconds()) {
		t.Errorf("an hour's curve has %d points: %v", len(values), curve)
	}
}

func TestWhatARunningPullConfirmedIsNeverLost(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		results := pull.NewResults(pb.Goal_GOAL_MINIMIZE, &pb.Lease{Best: new(6.0), AllowanceSeconds: 1})
		solutionOf := func(value float64) *pull.Solution { return &pull.Solution{Content: []byte{byte(value)}} }
		results.Begin(time.Now(), time.Now)
		best := 6.0
		for _, value := range rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "early") {
			results.Confirm(float64(value), solutionOf(float64(value)))
			best = min(best, float64(value))
		}
		end := rapid.SampledFrom([]pull.Result{
			{Outcome: pb.Outcome_OUTCOME_ERROR}, {Outcome: pb.Outcome_OUTCOME_NO_SOLUTION},
			{Outcome: pb.Outcome_OUTCOME_OK, HasValue: true}, {Outcome: pb.Outcome_OUTCOME_INTERRUPTED, HasValue: true, Doubt: "cut"},
		}).Draw(t, "end")
		end.Value = float64(rapid.IntRange(0, 9).Draw(t, "value"))
		if end.HasValue && end.Doubt == "" {
			best = min(best, end.Value)
		}
		var solution *pull.Solution
		if results.NeedsSolution(end) {
			solution = solutionOf(end.Value)
		}
		results.Add(end, solution)

		value, kept := results.Report.GetValues()[0], results.Solution
		if results.Early != nil {
			value, kept = results.Early.Value, results.Early.Solution
		}
		if (kept != nil) != (best < 6) || kept != nil && (value != best || float64(kept.Content[0]) != best) {
			t.Fatalf("kept %v for %v; want %v", kept, value, best)
		}
	})
}

func TestAProofStaysWithThePullThatGaveIt(t *testing.T) {
	results := pull.NewResults(pb.Goal_GOAL_MINIMIZE, &pb.Lease{})
	for _, proof := range []pb.Proof{pb.Proof_PROOF_UNSPECIFIED, pb.Proof_PROOF_DECLARED, pb.Proof_PROOF_DECLARED, pb.Proof_PROOF_UNSPECIFIED} {
		results.Add(pull.Result{Outcome: pb.Outcome_OUTCOME_OK, Value: 5, HasValue: true, Proof: proof}, nil)
	}
	if results.Report.GetProver() != 1 {
		t.Errorf("got %v", results.Report)
	}
}
