package solver

import (
	"context"

	"github.com/jackpot-search/jackpot/worker/pull"
)

// Func is a solver that a Go program adds to its worker. One call is one pull, and a worker's slots
// call it concurrently. Once ctx ends, because the study has or the arm's timeout has passed, it
// should return its best so far. An error or a panic counts against the arm and is shown to the user.
type Func func(ctx context.Context, p Pull) (Answer, error)

// Pull is what a Func is given. Its maps are shared between pulls: do not change them.
type Pull struct {
	Seed int32
	// Params are the arm's, its grid's values included.
	Params map[string]string
	// Inputs leads from the name of each of the study's files to a copy, which is only for reading.
	Inputs map[string]string
	// Best is the value to beat. Until there is one, it is the infinity that every value beats.
	Best float64
}

// Answer is what a Func found.
type Answer struct {
	Value float64
	// Found is false where the pull found no solution.
	Found bool
	// Solution is needed only where Value beats Pull.Best. It is copied before the slot's next pull.
	Solution []byte
}

// funcEngine runs a Func.
type funcEngine struct {
	solve  Func
	pull   Pull
	answer Answer
}

func newFuncEngine(solve Func, task pull.Task) *funcEngine {
	inputs := make(map[string]string, len(task.Inputs))
	for _, input := range task.Inputs {
		inputs[input.Name] = input.Path
	}
	return &funcEngine{solve: solve, pull: Pull{Params: task.Arm.GetParams(), Inputs: inputs}}
}

func (e *funcEngine) search(ctx context.Context, request request) (finding, error) {
	e.pull.Seed, e.pull.Best = request.seed, request.best
	var err error
	e.answer, err = e.solve(ctx, e.pull)
	return finding{value: e.answer.Value, found: e.answer.Found}, err
}

func (e *funcEngine) solution() []byte { return append([]byte{}, e.answer.Solution...) }
