package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// properExitCodes include those by which SAT and ASP solvers tell what they found.
var properExitCodes = []int32{0, 10, 20, 30}

// judge decides what an ended pull is worth. Its error is the worker's own.
func (r *commandRunner) judge(ctx context.Context, a *attempt) error {
	if err := r.checkExit(a); err != nil {
		a.fail(err)
	} else if err := r.read(a); err != nil {
		a.fail(err)
	}
	if !a.reading.HasValue && !a.reading.Proved {
		r.diagnose(a)
		return nil
	}
	if !a.reading.HasValue && !a.proofHasSolution() {
		return nil
	}
	if len(a.Check) > 0 {
		if err := r.check(ctx, a); err != nil {
			return err
		}
	}
	if a.Solution != "" && !a.failed {
		a.judgeSolutionFile()
	}
	return nil
}

func (a *attempt) fail(cause error) {
	a.failed = true
	a.turnDown(cause.Error())
}

// turnDown takes away the pull's value and its proof.
func (a *attempt) turnDown(why string) { a.reading = output.Reading{Line: a.reading.Line, Why: why} }

func (r *commandRunner) checkExit(a *attempt) error {
	proper := r.task.Arm.GetExitCodes()
	if len(proper) == 0 {
		proper = properExitCodes
	}
	switch {
	case a.exit.OverMemory:
		return r.overMemory()
	case a.stopped:
		return nil
	case a.exit.Status.Signaled():
		return fmt.Errorf("the solver %v", a.exit)
	case !slices.Contains(proper, int32(a.exit.Status.ExitStatus())):
		return fmt.Errorf("the solver %v, which is not among exit_codes %v", a.exit, proper)
	}
	return nil
}

func (r *commandRunner) read(a *attempt) (err error) {
	switch {
	case a.valueOnStdout():
		a.reading, err = r.rules.Read(a.stdout, a.stderr)
	case a.ObjectiveFrom == "stderr":
		a.reading, err = r.rules.Read(a.stderr, a.stdout)
	default:
		err = r.readFile(a)
	}
	return err
}

func (r *commandRunner) readFile(a *attempt) error {
	scanner := r.rules.NewScanner(true)
	file, size, err := a.dir.Open(a.ObjectiveFrom)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(scanner, io.LimitReader(file, size))
	}
	a.valueFileMissing = errors.Is(err, fs.ErrNotExist) // That is how some solvers say that they found nothing.
	if err != nil && !a.valueFileMissing {
		return fmt.Errorf("objective_from %s: %w", a.ObjectiveFrom, err)
	}
	if !a.diedOfStop() {
		scanner.End()
	}
	a.reading, err = r.rules.Read(scanner, a.stdout, a.stderr)
	if a.valueFileMissing && a.reading.Unmatched {
		a.reading.Why = "the solver did not write " + a.ObjectiveFrom
	}
	return err
}

func (a *attempt) diedOfStop() bool { return a.stopped && a.exit.Died() }

// proofHasSolution reports whether a proof without a value comes with a solution to examine. It
// has none where it only shows that the best cannot be beaten, or that there is no solution: then
// its stdout is the answer.
func (a *attempt) proofHasSolution() bool {
	if a.Solution != "" && errors.Is(a.inspectSolution(), fs.ErrNotExist) {
		a.Solution = ""
		return false
	}
	return !a.hasBest
}

func (a *attempt) judgeSolutionFile() {
	err := a.inspectSolution()
	switch {
	case a.diedOfStop() && len(a.Check) == 0:
		a.turnDown("the solver died of the signal that stopped it, so its solution file may be half written")
		a.hints = append(a.hints, hintHalfSolution)
	case a.diedOfStop() && errors.Is(err, fs.ErrNotExist):
		a.turnDown("the solver was stopped before it wrote " + a.Solution)
	case errors.Is(err, fs.ErrNotExist):
		a.fail(fmt.Errorf("the solver gave a value but did not write the solution file %s%s", a.Solution, listWritten(a.dir)))
	case err != nil:
		a.fail(fmt.Errorf("the solution file %s: %w", a.Solution, err))
	}
}

func (a *attempt) inspectSolution() error {
	file, size, err := a.dir.Open(a.Solution)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > spec.MaxSolutionBytes {
		return fmt.Errorf("its %d bytes pass the limit of %d MiB", size, spec.MaxSolutionBytes>>20)
	}
	return nil
}
