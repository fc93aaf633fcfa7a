// Package solver runs the pulls that need no child process: those of the built-in solvers, and those
// of a Func that a Go program adds to its worker. One loop serves them all; each solver is an engine
// behind it.
package solver

import (
	"fmt"

	"github.com/jackpot-search/jackpot/worker/pull"
)

// Set is the solvers of one worker. It is safe for concurrent use.
type Set struct {
	extra map[string]Func
}

// NewSet returns the built-in solvers together with a program's own.
func NewSet(extra map[string]Func) *Set { return &Set{extra: extra} }

// New returns a runner for one slot. Its error is a *pull.Refusal.
func (s *Set) New(task pull.Task) (pull.Runner, error) {
	name := task.Arm.GetSolver()
	if solve, found := s.extra[name]; found {
		return newRunner(newFuncEngine(solve, task), task, func() {}), nil
	}
	return nil, &pull.Refusal{Cause: fmt.Errorf("this worker has no solver %q", name)}
}
