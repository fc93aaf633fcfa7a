package pull_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestTheKeptSolutionIsThatOfTheFirstBestPull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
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
