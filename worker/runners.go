package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/jackpot-search/jackpot/internal/runner/command"
	"github.com/jackpot-search/jackpot/internal/runner/inworker"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// idleRunnersPerSlot bounds the residents and solver states that wait for their arm's next lease.
const idleRunnersPerSlot = 32

// runners makes runners, and keeps the most recently used ones between leases.
type runners struct {
	solvers *inworker.Set
	scratch string
	maxIdle int
	log     *slog.Logger

	mu   sync.Mutex
	idle []idleRunner // the longest unused first

	guardMu sync.Mutex
	guard   *command.Guard
}

type idleRunner struct {
	arm    *arm
	runner pull.Runner
}

// take returns a runner for the arm, which the caller hands to keep or to close.
func (r *runners) take(ctx context.Context, arm *arm) (pull.Runner, error) {
	if runner := r.takeIdle(arm); runner != nil {
		return runner, nil
	}
	inputs, err := arm.study.fetchInputs(ctx)
	if err != nil {
		return nil, err
	}
	task := pull.Task{Study: arm.study.brief.GetId(), Arm: arm.definition, Goal: arm.study.brief.GetGoal(), Inputs: inputs, Scratch: r.scratch}
	switch spec.KindOf(arm.definition) {
	case spec.Solver:
		return r.solvers.New(task)
	case spec.Command, spec.Resident:
		guard, err := r.startGuard()
		if err != nil {
			return nil, err
		}
		return command.New(task, guard)
	default:
		return nil, &pull.Refusal{Cause: errors.New("the arm has no command, solver or resident")}
	}
}

func (r *runners) takeIdle(arm *arm) pull.Runner {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, idle := range slices.Backward(r.idle) {
		if idle.arm == arm {
			r.idle = slices.Delete(r.idle, i, i+1)
			return idle.runner
		}
	}
	return nil
}

func (r *runners) startGuard() (*command.Guard, error) {
	r.guardMu.Lock()
	defer r.guardMu.Unlock()
	var err error
	if r.guard == nil {
		r.guard, err = command.StartGuard()
	}
	return r.guard, err
}

func (r *runners) keep(arm *arm, runner pull.Runner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, idleRunner{arm, runner})
}

// trim closes the longest unused runner where too many are idle. It follows each keep, but outside
// the slot, since a resident may be slow to exit.
func (r *runners) trim() {
	r.mu.Lock()
	if len(r.idle) <= r.maxIdle {
		r.mu.Unlock()
		return
	}
	oldest := r.idle[0]
	r.idle = slices.Delete(r.idle, 0, 1)
	r.mu.Unlock()
	r.close(oldest.runner)
}

// closeIdle closes the idle runners of the arms that match, all at once, and waits for them.
func (r *runners) closeIdle(match func(*arm) bool) {
	var closing sync.WaitGroup
	defer closing.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = slices.DeleteFunc(r.idle, func(idle idleRunner) bool {
		if !match(idle.arm) {
			return false
		}
		closing.Go(func() { r.close(idle.runner) })
		return true
	})
}

func (r *runners) close(runner pull.Runner) {
	if err := runner.Close(); err != nil {
		r.log.Warn("cannot clean up after an arm", "error", err)
	}
}

// shutDown closes every idle runner, and has the guard kill whatever still runs.
func (r *runners) shutDown() {
	r.closeIdle(func(*arm) bool { return true })
	r.guardMu.Lock()
	defer r.guardMu.Unlock()
	if r.guard == nil {
		return
	}
	if err := r.guard.Close(); err != nil {
		r.log.Warn("the guard process ended badly", "error", err)
	}
}
