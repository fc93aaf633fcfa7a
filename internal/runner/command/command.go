// Package command runs the pulls of command and resident arms as child processes.
//
// Its parts: process starts and stops programs; workdir gives each pull a clean directory; output
// reads what a solver prints. This package decides what a pull's outcome is.
package command

import (
	"context"
	"errors"
	"sync"

	"github.com/jackpot-search/jackpot/internal/runner/idle"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// Host holds what the runners of one worker share. It is safe for concurrent use.
type Host struct {
	pool *idle.Pool

	mutex sync.Mutex
	guard *process.Guard // nil until the first runner
}

// NewHost keeps idle directories and residents in the pool, where all arms of a study find them.
func NewHost(pool *idle.Pool) *Host { return &Host{pool: pool} }

// New returns the runner of a command or resident arm.
func (h *Host) New(task pull.Task) (pull.Runner, error) {
	shared, err := h.newLauncher(task)
	if err != nil {
		return nil, err
	}
	if spec.KindOf(task.Arm) == spec.Resident {
		return newResidentRunner(shared), nil
	}
	return newCommandRunner(shared)
}

// Check runs the arm's check, if it has one, on a solution that no pull wrote.
func (h *Host) Check(ctx context.Context, task pull.Task, path string, value float64) error {
	if task.Arm.GetCheck() == "" {
		return nil
	}
	l, err := h.newLauncher(task)
	if err != nil {
		return err
	}
	invocation := l.recipe.invoke(l.recipe.values(1, value))
	verdict, err := l.checkCopy(ctx, invocation, &pull.Incumbent{Value: value, Path: path}, &value, &pull.Solution{Path: path})
	if err == nil && verdict.failure != "" {
		err = errors.New(joinExcerpts(verdict.failure, verdict.output.Excerpt()))
	}
	return err
}

func (h *Host) newLauncher(task pull.Task) (*launcher, error) {
	recipe, err := newRecipe(task.Arm)
	if err != nil {
		return nil, &pull.Refusal{Cause: err}
	}
	guard, err := h.startGuard()
	return &launcher{task: task, recipe: recipe, guard: guard, pool: h.pool, inherited: inheritedEnvironment(), hinted: map[string]bool{}}, err
}

func (h *Host) startGuard() (_ *process.Guard, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.guard == nil {
		h.guard, err = process.StartGuard()
	}
	return h.guard, err
}

// Close kills any solver that still runs. Close the pool first.
func (h *Host) Close() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.guard == nil {
		return nil
	}
	return h.guard.Close()
}
