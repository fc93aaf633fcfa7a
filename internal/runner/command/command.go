// Package command runs the pulls of command and resident arms as child processes.
//
// Its parts: process starts, stops and guards process groups; workdir gives each pull a clean
// directory; output reads what a solver prints. This package decides what a pull's outcome is.
package command

import (
	"sync"

	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// Guard sees to it that no solver outlives the worker, and holds what the worker's runners share.
type Guard struct {
	processes *process.Guard

	mutex sync.Mutex
	pools map[poolKey]*pool
}

// StartGuard starts a worker's guard. It runs this program again, and needs nothing from its main.
func StartGuard() (*Guard, error) {
	processes, err := process.StartGuard()
	if err != nil {
		return nil, err
	}
	return &Guard{processes: processes, pools: map[poolKey]*pool{}}, nil
}

// Close ends the guard, and any solver that still runs. Close the runners first.
func (g *Guard) Close() error { return g.processes.Close() }

// New returns the runner of a command or resident arm. The runners of one study share their
// directories and their residents, so an idle one costs little.
func New(task pull.Task, guard *Guard) (pull.Runner, error) {
	recipe, err := newRecipe(task.Arm)
	if err != nil {
		return nil, &pull.Refusal{Cause: err}
	}
	shared := &launcher{task: task, recipe: recipe, guard: guard, programs: map[string]string{}, hinted: map[string]bool{}}
	if spec.KindOf(task.Arm) == spec.Resident {
		return newResidentRunner(shared), nil
	}
	return newCommandRunner(shared)
}

// Trace is what a pull showed beyond its result.
type Trace struct {
	// Command is the command line, quoted for a shell.
	Command string
	// Line is the line of output that the value came from.
	Line string
	// Why says why there is no value.
	Why string
	// Output is the end of stdout and stderr.
	Output string
}

// Tracer is a runner that can show its last pull. All of this package's are.
type Tracer interface {
	LastTrace() Trace
}
