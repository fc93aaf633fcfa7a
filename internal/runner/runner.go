// Package runner runs the pulls of any arm on this machine, for a worker and for `jackpot try`.
package runner

import (
	"context"
	"errors"

	"github.com/jackpot-search/jackpot/internal/runner/command"
	"github.com/jackpot-search/jackpot/internal/runner/idle"
	"github.com/jackpot-search/jackpot/internal/runner/inworker"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// IdlePerSlot bounds the runners, directories and residents that wait for another batch.
const IdlePerSlot = 64

// Set chooses the runner for each arm, and keeps it for the arm's next batch. It is safe for
// concurrent use.
type Set struct {
	pool     *idle.Pool
	solvers  *inworker.Set
	commands *command.Host
}

type armRunner struct {
	pull.Runner
	arm *jackpotv1.Arm
}

// NewSet serves so many slots, with the built-in solvers and a program's own. It must be closed.
func NewSet(slots int, solvers map[string]solver.Func) *Set {
	pool := &idle.Pool{Limit: IdlePerSlot * slots}
	return &Set{pool: pool, solvers: inworker.NewSet(solvers), commands: command.NewHost(pool)}
}

// Run is pull.Runner's Run for the task's arm. Tasks with the same Study and Arm pointer share runners.
func (s *Set) Run(ctx context.Context, task pull.Task, batch pull.Batch, results *pull.Results) (err error) {
	runner, found := idle.Take(s.pool, task.Study, func(r armRunner) bool { return r.arm == task.Arm })
	if !found {
		runner.arm = task.Arm
		if runner.Runner, err = s.newRunner(task); err != nil {
			return err
		}
	}
	if len(task.Arm.GetEnv()) > 0 {
		results.Hide = func(log string) string {
			secretsOf(task.Arm).hide(&log)
			return log
		}
	}
	if err = runner.Run(ctx, batch, results); err == nil {
		s.pool.Put(task.Study, runner)
	}
	results.End()
	return hideEnv(task.Arm, results, err)
}

// Check runs the check of the task's arm on a file that is claimed to be a solution of some value.
// Its error says why the file did not pass.
func (s *Set) Check(ctx context.Context, task pull.Task, path string, value float64) error {
	return hideEnv(task.Arm, &pull.Results{}, s.commands.Check(ctx, task, path, value))
}

func (s *Set) newRunner(task pull.Task) (pull.Runner, error) {
	switch spec.KindOf(task.Arm) {
	case spec.Solver:
		return s.solvers.New(task)
	case spec.Command, spec.Resident:
		return s.commands.New(task)
	default:
		return nil, &pull.Refusal{Cause: errors.New("the arm has no command, solver or resident")}
	}
}

// Forget ends a study's idle residents and removes its directories, in the background.
func (s *Set) Forget(study uint64) {
	s.pool.Drop(func(owner uint64, _ any) bool { return owner == study })
}

// Close ends every process, also those of pulls that still run.
func (s *Set) Close() error {
	s.pool.Close()
	return s.commands.Close()
}
