package inworker

import (
	"context"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// funcEngine runs a Func.
type funcEngine struct {
	solve  solver.Func
	pull   solver.Pull
	answer solver.Answer
}

func newFuncEngine(solve solver.Func, task pull.Task) *funcEngine {
	inputs := make(map[string]string, len(task.Inputs))
	for _, input := range task.Inputs {
		inputs[input.Name] = input.Path
	}
	return &funcEngine{solve: solve, pull: solver.Pull{Params: task.Arm.GetParams(), Inputs: inputs}}
}

func (e *funcEngine) search(ctx context.Context, request request) (finding, error) {
	e.pull.Seed, e.pull.Best = request.seed, request.best
	var err error
	e.answer, err = e.solve(ctx, e.pull)
	return finding{value: e.answer.Value, found: e.answer.Found}, err
}

func (e *funcEngine) solution() []byte { return append([]byte{}, e.answer.Solution...) }
