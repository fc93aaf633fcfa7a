package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/runner/output"
)

var defaultExitCodes = []int32{0, output.Satisfiable, output.Unsatisfiable, output.Exhausted}

// timedOut is the exit code of GNU timeout where it has stopped its command.
const timedOut = 124

func (r *commandRunner) exitCodes() []int32 {
	if codes := r.task.Arm.GetExitCodes(); len(codes) > 0 {
		return codes
	}
	return defaultExitCodes
}

// judge decides what an ended pull is worth. Its error is the worker's own.
func (r *commandRunner) judge(ctx context.Context, a *attempt) error {
	r.classifyExit(a)
	readErr := r.read(a)
	if err := r.exitError(a); err != nil {
		a.fail(err)
	} else if readErr != nil {
		a.fail(readErr)
	}
	a.hints = append(a.hints, a.reading.Hint)
	if a.reading.HasValue && a.cut && !r.rules.Satisfies() {
		a.reading.Proved = false // It may be about a value that was yet to be printed.
	}
	if a.reading.Rejected {
		return nil
	}
	if !a.reading.HasValue && !a.reading.Proved {
		r.diagnose(a)
		return nil
	}
	if !a.reading.HasValue && a.cut && !r.rules.Satisfies() {
		a.turnDown("the pull was cut short after its proof, perhaps before the value that it proves")
		return nil
	}
	if !a.reading.HasValue && (r.rules.Satisfies() || !a.proofHasSolution()) {
		if r.rules.Satisfies() {
			a.Solution = "" // The output is the answer.
		}
		return nil
	}
	if a.hasComplete && a.finished && a.announcer().Completions == 0 && !a.byComplete {
		a.hints = append(a.hints, hintNoComplete)
	}
	return r.judgeSolution(ctx, a)
}

func (r *commandRunner) classifyExit(a *attempt) {
	code := a.exit.Status.ExitStatus()
	a.properCode = slices.Contains(r.exitCodes(), int32(code))
	a.cut = a.stopped || code == timedOut && !a.properCode
	a.finished = a.properCode && !a.exit.OverMemory && !a.exit.Forced
	if a.stopped {
		// Some solvers exit with 0 at a signal, even in the middle of a number or a solution.
		halfNumber := a.stdout.EndsInNumber() || a.stderr.EndsInNumber()
		hasNoSolution := r.rules.Satisfies() && code == output.Unsatisfiable
		a.finished = a.finished && !a.exit.Died() && !halfNumber && (hasNoSolution || !a.awaitsComplete())
	}
	for _, stream := range []*output.Scanner{a.stdout, a.stderr} {
		if a.stopped {
			stream.EndCut()
		} else if a.finished {
			stream.End()
		}
	}
}

func (r *commandRunner) exitError(a *attempt) error {
	switch {
	case a.exit.OverMemory:
		return r.overMemory(a.exit)
	case a.cut || a.properCode:
		return nil
	case a.exit.Status.Signaled():
		return fmt.Errorf("the solver %v", a.exit)
	}
	err := fmt.Errorf("the solver %v, which is not among exit_codes %v", a.exit, r.exitCodes())
	if a.reading.HasValue {
		codes := fmt.Sprint(append(slices.Clip(r.exitCodes()), int32(a.exit.Status.ExitStatus())))
		return fmt.Errorf("%w. It gave a value: if that code is a proper end, as at a time limit of its own, set exit_codes: %s", err, strings.ReplaceAll(codes, " ", ", "))
	}
	return err
}

func (r *commandRunner) read(a *attempt) (err error) {
	announced := a.announcedWhole(a.undisturbedUntil)
	if a.valueInFile() {
		if err := a.scanValueFile(r.rules, a.finished || announced); err != nil {
			return err
		}
	}
	if a.cut && r.rules.HasOnlyProgress(a.streams()...) {
		a.finished = false // An exit at a signal does not vouch for a value of `progress`.
	}
	answersByExit := a.finished && r.rules.Satisfies()
	wholeInFile := a.completeInFile() && (!a.finished || !a.valueFile.Overtaken())
	if !answersByExit && (announced || wholeInFile) {
		if a.reading, a.byComplete, err = a.readCompleted(r.rules); a.byComplete {
			return err
		}
	}
	switch {
	case answersByExit:
		a.reading, err = r.rules.ReadAnswer(a.exit.Status.ExitStatus(), a.streams()...)
	case a.finished:
		a.reading, err = r.rules.Read(a.streams()...)
	default:
		a.reading, err = r.rules.ReadUnfinished(a.streams()...)
	}
	if a.valueFileMissing && a.reading.Unmatched {
		a.reading.Why = "the solver did not write " + a.ObjectiveFrom
	}
	return err
}

// proofHasSolution reports whether a proof without a value comes with a solution to examine. It
// has none where it only shows that the best cannot be beaten, or that there is no solution: then
// its stdout is the answer.
func (a *attempt) proofHasSolution() bool {
	if a.Solution != "" && errors.Is(a.inspectSolution(), fs.ErrNotExist) {
		a.Solution = ""
		return false
	}
	_, hasBest := a.results.Best()
	return !hasBest
}

// judgeSolution confirms the pull's value, turns it down, or leaves it in doubt.
func (r *commandRunner) judgeSolution(ctx context.Context, a *attempt) error {
	// An exit does not vouch for a file that `complete` last announced for another value.
	overtaken := a.announcer().Overtaken() && a.announcer().HasCompletedValue()
	confirmed := a.byComplete || a.finished && !overtaken
	missing := a.inspectSolution()
	switch {
	case a.Solution == "" && !a.capture.Holds(a.stdoutEnd()), a.cut && errors.Is(missing, fs.ErrNotExist):
		confirmed = false
	case errors.Is(missing, fs.ErrNotExist) && len(a.Check) == 0, missing != nil && !errors.Is(missing, fs.ErrNotExist):
		a.failForSolution(missing)
	case len(a.Check) > 0:
		stale := !confirmed && a.checked.Load().isStale(a.stampFiles().solution, a.reading.Value)
		passed, err := r.checkInPlace(ctx, a)
		if err != nil {
			return err
		}
		confirmed = passed && !stale
		if missing = a.inspectSolution(); missing != nil && !a.failed { // The check may have made the file.
			a.failForSolution(missing)
		}
	}
	switch {
	case confirmed:
	case a.reading.HasValue:
		a.doubt, a.reading.Proved = a.advice(), false
	case a.reading.Proved:
		a.turnDown("the pull was cut short, so the solution of its proof may not be whole")
	}
	return nil
}

func (a *attempt) failForSolution(err error) {
	if errors.Is(err, fs.ErrNotExist) {
		a.fail(fmt.Errorf("the solver gave a value but did not write the solution file %s%s", a.Solution, listWritten(a.dir)))
	} else {
		a.fail(fmt.Errorf("the solution file %s: %w", a.Solution, err))
	}
}

// inspectSolution fails where the arm has a solution file that cannot be kept.
func (a *attempt) inspectSolution() error {
	if a.Solution == "" {
		return nil
	}
	file, _, err := a.openSolution()
	if err == nil {
		err = file.Close()
	}
	return err
}
