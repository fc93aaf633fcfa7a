// Package solver is what a Go program needs to add a solver to its worker.
package solver

import "context"

// Func is a solver that a Go program adds to its worker. One call is one pull, and a worker's slots
// call it concurrently. Once ctx ends, because the study has ended, the policy has stopped the pull
// or the arm's timeout has passed, it should return its best so far. An error or a panic counts
// against the arm and is shown to the user.
type Func func(ctx context.Context, p Pull) (Answer, error)

// Pull is what a Func is given. Its maps are shared between pulls: do not change them.
type Pull struct {
	Seed int32
	// Params are the arm's, its grid's values included.
	Params map[string]string
	// Inputs leads from the name of each of the study's files to a copy, which is only for reading.
	Inputs map[string]string
	// Best is the value to beat: the best so far, or under `keep` that of the last solution that is
	// kept. Until there is one, it is the infinity that every value beats.
	Best float64

	// Progress reports a value of the running pull, which users and the policy then see. Where a
	// solution comes with it, that is copied and can become the best at once; otherwise pass nil.
	// Bound reports a proven bound on the optimum. Both are optional and cheap, and any goroutine may
	// call them until the Func returns.
	Progress func(value float64, solution []byte)
	Bound    func(bound float64)
}

// Answer is what a Func found.
type Answer struct {
	Value float64
	// Found is false where the pull found no solution.
	Found bool
	// Solution is needed only where Value beats Pull.Best. It is copied before the slot's next pull.
	Solution []byte
	// Proved says that nothing better exists, which ends the study. Under `goal: satisfy`, Found
	// means satisfiable, and Proved without it unsatisfiable.
	Proved bool
}
