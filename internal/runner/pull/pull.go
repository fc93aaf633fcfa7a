// Package pull is the contract between a worker's slots and the things that run pulls: commands,
// residents and solvers inside the worker.
package pull

import (
	"bytes"
	"context"
	"io"
	"os"
	"time"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Runner runs the pulls of one arm, one batch at a time. A worker keeps it between batches.
type Runner interface {
	// Run runs the batch's seeds in order and adds each result to results, for as long as
	// results.More allows. It tells results what the running pull shows. Once ctx ends it
	// interrupts that pull, adds it, and returns.
	//
	// An error is the worker's fault, not the arm's, and the pull that met it is not added. A
	// *Refusal says that this worker can never start the arm; any other is worth another try.
	Run(ctx context.Context, batch Batch, results *Results) error
}

// Task is an arm with all that it needs on this machine.
type Task struct {
	// Study is the same for tasks that may share processes and directories. They have the same inputs.
	Study uint64
	// Arm has its grid expanded into params.
	Arm    *jackpotv1.Arm
	Goal   jackpotv1.Goal
	Inputs []Input
	// Scratch is a private directory in which runners make their own.
	Scratch string
}

// Input is a study's file.
type Input struct {
	// Name is its relative path in a pull's directory.
	Name string
	// Path is the worker's copy, which no pull may be able to change.
	Path       string
	Executable bool
}

// Batch is the pulls of one lease.
type Batch struct {
	Seeds []int32
	// Given is set where the arm builds on the best so far.
	Given *Incumbent
	// Chosen is what the policy picked for these pulls; see spec.WithChosen.
	Chosen map[string]string
}

// Incumbent is a best value with its solution.
type Incumbent struct {
	Value float64
	// Path is the worker's copy, which no pull may be able to change. It differs for each solution.
	Path string
}

// Result is how one pull ended.
type Result struct {
	Outcome jackpotv1.Outcome
	// Value counts only where HasValue is set.
	Value    float64
	HasValue bool
	Duration time.Duration
	Proof    jackpotv1.Proof
	// Doubt is set where the value is unconfirmed, and says what would confirm it.
	Doubt string
}

// Trace is what a pull of a command or a resident showed beyond its result.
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

// Solution is a pull's solution: in memory, or in a file under Task.Scratch that the receiver owns.
type Solution struct {
	Content []byte
	Path    string
	// Log is what the pull had printed by then.
	Log string
}

// Open reads the solution.
func (s *Solution) Open() (io.ReadCloser, error) {
	if s.Path == "" {
		return io.NopCloser(bytes.NewReader(s.Content)), nil
	}
	return os.Open(s.Path)
}

// Remove deletes the solution's file, if there is a solution and it has one.
func (s *Solution) Remove() {
	if s != nil && s.Path != "" {
		_ = os.Remove(s.Path) // The scratch directory goes as a whole in the end.
	}
}

// Refusal is the error of a worker that cannot start an arm at all.
type Refusal struct {
	Cause error
}

func (r *Refusal) Error() string { return r.Cause.Error() }

func (r *Refusal) Unwrap() error { return r.Cause }
