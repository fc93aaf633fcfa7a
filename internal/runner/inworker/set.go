// Package inworker runs the pulls that need no child process: those of the built-in solvers, and those
// of a Func that a Go program adds to its worker. One loop serves them all; each solver is an engine
// behind it.
package inworker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/solvers/maxsat"
	"github.com/jackpot-search/jackpot/internal/solvers/rcpspmax"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// Set is the solvers of one worker. It is safe for concurrent use.
type Set struct {
	extra    map[string]solver.Func
	projects instanceCache[rcpspmax.Instance]
	formulas instanceCache[maxsat.Formula]
}

// NewSet returns the built-in solvers together with a program's own, which need other names.
func NewSet(extra map[string]solver.Func) *Set { return &Set{extra: extra} }

// New returns a runner for one slot. Its error is a *pull.Refusal.
func (s *Set) New(task pull.Task) (pull.Runner, error) {
	inputs := sync.OnceValue(func() map[string]string { return pathsOf(task.Inputs) })
	r := newRunner(task, func(params map[string]string) (engine, error) { return s.newEngine(task, params, inputs) })
	if len(task.Arm.GetRanges()) > 0 || spec.UsesSeconds(task.Arm) {
		return r, nil // Its params come with each batch.
	}
	return r, r.prepare(nil)
}

func (s *Set) newEngine(task pull.Task, params map[string]string, inputs func() map[string]string) (engine, error) {
	name := task.Arm.GetSolver()
	solve, isExtra := s.extra[name]
	described, isBuiltin := builtin.Lookup(name)
	switch {
	case isExtra && isBuiltin:
		return nil, fmt.Errorf("this worker's own solver %q has the name of a built-in one: rename it", name)
	case isExtra:
		return newFuncEngine(solve, params, inputs()), nil
	case !isBuiltin:
		known := append(builtin.Names(), slices.Sorted(maps.Keys(s.extra))...)
		return nil, fmt.Errorf("this worker has no solver %q, only %s", name, strings.Join(known, ", "))
	}
	options, err := described.Options(params)
	if err != nil {
		return nil, err
	}
	input := slices.IndexFunc(task.Inputs, func(input pull.Input) bool { return input.Name == options.Instance })
	if input < 0 {
		return nil, fmt.Errorf("the instance %q is not among the study's files", options.Instance)
	}
	if name == builtin.RCPSPMax {
		instance, err := s.projects.get(task.Inputs[input], rcpspmax.Read)
		if err != nil {
			return nil, err
		}
		return newScheduleEngine(instance, options), nil
	}
	formula, err := s.formulas.get(task.Inputs[input], maxsat.Read)
	if err != nil {
		return nil, err
	}
	return newFormulaEngine(formula, options), nil
}
