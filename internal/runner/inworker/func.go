package inworker

import (
	"bytes"
	"context"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// funcEngine runs a Func.
type funcEngine struct {
	solve  solver.Func
	pull   solver.Pull
	answer solver.Answer
	// results is that of the running batch.
	results *pull.Results
}

func newFuncEngine(solve solver.Func, params, inputs map[string]string) *funcEngine {
	e := &funcEngine{solve: solve}
	e.pull = solver.Pull{Params: params, Inputs: inputs, Progress: e.progress, Bound: func(bound float64) { e.results.Bound(bound) }}
	return e
}

func pathsOf(inputs []pull.Input) map[string]string {
	paths := make(map[string]string, len(inputs))
	for _, input := range inputs {
		paths[input.Name] = input.Path
	}
	return paths
}

func (e *funcEngine) progress(value float64, solution []byte) {
	if solution != nil && len(solution) <= spec.MaxSolutionBytes && e.results.Wants(value) {
		e.results.Confirm(value, &pull.Solution{Content: bytes.Clone(solution)})
	} else {
		e.results.Improve(value)
	}
}

func (e *funcEngine) search(ctx context.Context, request request) (finding, error) {
	e.pull.Seed, e.pull.Best, e.results = request.seed, request.best, request.results
	var err error
	e.answer, err = e.solve(ctx, e.pull)
	result := finding{value: e.answer.Value, found: e.answer.Found}
	if e.answer.Proved {
		result.proof = jackpotv1.Proof_PROOF_DECLARED
	}
	return result, err
}

func (e *funcEngine) solution() []byte { return append([]byte{}, e.answer.Solution...) }
