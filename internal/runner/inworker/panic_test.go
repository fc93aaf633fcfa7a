package inworker

import (
	"context"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// brittleEngine gives wrong values once it has panicked.
type brittleEngine struct{ broken float64 }

func (e *brittleEngine) search(_ context.Context, r request) (finding, error) {
	if r.seed == 1 {
		e.broken = -1
		panic("half way through a move")
	}
	return finding{value: e.broken, found: true}, nil
}

func (*brittleEngine) solution() []byte { return nil }

func TestAnEngineThatPanickedIsNotUsedAgain(t *testing.T) {
	r := newRunner(pull.Task{}, func(map[string]string) (engine, error) { return &brittleEngine{}, nil })
	var results *pull.Results
	for seed := range int32(2) {
		results = pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{})
		must.Succeed(t, r.Run(t.Context(), pull.Batch{Seeds: []int32{seed + 1}}, results))
	}
	if !slices.Equal(results.Report.GetValues(), []float64{0}) {
		t.Errorf("got %v", results.Report)
	}
}
