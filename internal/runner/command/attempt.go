package command

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// attempt is one pull of a command, from its start to its verdict.
type attempt struct {
	Invocation
	given   *pull.Incumbent
	results *pull.Results
	dir     *workdir.Dir
	began   time.Time

	stdout, stderr       *output.Scanner
	stdoutLog, stderrLog *output.Log
	// valueFile is the objective_from file as it was last read, or nil.
	valueFile *output.Scanner
	// capture is nil where stdout cannot become the solution.
	capture     *output.Capture
	hasComplete bool
	completion  completion
	// checked is the last solution file that a check passed while the pull ran.
	checked atomic.Pointer[checkedFile]

	// undisturbedUntil is when the solver exited or was told to stop.
	undisturbedUntil time.Time
	exit             process.Exit
	// stopped says that the solver got its stop signal: after its timeout, unless it was interrupted.
	stopped, interrupted bool
	// completedAtStop says that `complete` matched after that signal.
	completedAtStop bool
	// cut also covers a solver that GNU timeout stopped.
	cut bool
	// properCode says that the exit code is among exit_codes, and finished that the solver ended so
	// by itself, which confirms its last value.
	properCode, finished bool

	reading output.Reading
	// byComplete says that the reading, and the solution, are those of the last match of `complete`.
	byComplete       bool
	doubt            string
	failed           bool
	valueFileMissing bool
	checkOutput      output.Tail
	hints            []string
}

func (r *commandRunner) newAttempt(seed int32, given *pull.Incumbent, results *pull.Results) *attempt {
	a := &attempt{Invocation: r.recipe.invoke(r.recipe.values(seed, bestOf(given))), given: given, results: results}
	a.stdout, a.stderr = r.rules.NewScanner(a.valueOnStdout()), r.rules.NewScanner(a.ObjectiveFrom == "stderr")
	a.stdoutLog, a.stderrLog, results.Log = &r.stdoutLog, &r.stderrLog, a.log
	r.stdoutLog.Reset()
	r.stderrLog.Reset()
	limit := int64(output.MaxCaptureBytes)
	if a.hasComplete = r.task.Arm.GetComplete() != ""; a.hasComplete {
		limit = spec.MaxSolutionBytes // Such a solver prints every solution, and the last counts.
	}
	if a.Solution == "" || r.task.Arm.GetProved() != "" || r.rules.Satisfies() {
		a.capture = output.NewCapture(r.task.Scratch, limit)
	}
	return a
}

func (a *attempt) log() string { return output.JoinLogs(a.stdoutLog, a.stderrLog) }

func (a *attempt) valueOnStdout() bool { return a.ObjectiveFrom == "" || a.ObjectiveFrom == "stdout" }

func (a *attempt) valueInFile() bool { return !a.valueOnStdout() && a.ObjectiveFrom != "stderr" }

// streams lists the pull's output, with the stream that has the value first.
func (a *attempt) streams() []*output.Scanner {
	switch {
	case a.valueFile != nil:
		return []*output.Scanner{a.valueFile, a.stdout, a.stderr}
	case a.ObjectiveFrom == "stderr":
		return []*output.Scanner{a.stderr, a.stdout}
	default:
		return []*output.Scanner{a.stdout, a.stderr}
	}
}

// scanValueFile reads the objective_from file. Its last line needs no line end where it is whole.
func (a *attempt) scanValueFile(rules *output.Rules, whole bool) error {
	a.valueFile = rules.NewScanner(true)
	file, size, err := a.dir.Open(a.ObjectiveFrom)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(a.valueFile, io.LimitReader(file, size))
	}
	a.valueFileMissing = errors.Is(err, fs.ErrNotExist) // That is how some solvers say that they found nothing.
	if err != nil && !a.valueFileMissing {
		return fmt.Errorf("objective_from %s: %w", a.ObjectiveFrom, err)
	}
	if whole {
		a.valueFile.End()
	}
	return nil
}

// stdoutEnd is where stdout ends as a solution.
func (a *attempt) stdoutEnd() int64 {
	switch {
	case a.byComplete && a.stdout.Completions > 0:
		return a.stdout.CompleteEnd
	case a.finished:
		return a.capture.Size
	default:
		return a.capture.LineEnd
	}
}

// copySolution copies the solution as it stands to where it outlasts the pull.
func (a *attempt) copySolution(scratch string) (*pull.Solution, error) {
	if a.Solution == "" {
		content, err := a.capture.Content(a.stdoutEnd())
		if err != nil {
			return nil, err
		}
		return output.Keep(content, scratch)
	}
	file, size, err := a.openSolution()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if a.byComplete && a.completeInFile() && !a.finished {
		size = a.valueFile.CompleteEnd
	}
	return output.Keep(io.NewSectionReader(file, 0, size), scratch)
}

func (a *attempt) openSolution() (*os.File, int64, error) {
	file, size, err := a.dir.Open(a.Solution)
	if err == nil && size > spec.MaxSolutionBytes {
		return nil, 0, errors.Join(fmt.Errorf("its %d bytes pass the limit of %d MiB", size, spec.MaxSolutionBytes>>20), file.Close())
	}
	return file, size, err
}

func (a *attempt) fail(cause error) {
	a.failed = true
	a.turnDown(cause.Error())
}

// turnDown takes away the pull's value and its proof.
func (a *attempt) turnDown(why string) {
	a.reading, a.doubt = output.Reading{Line: a.reading.Line, Why: why}, ""
}

func (a *attempt) result(now time.Time) pull.Result {
	result := resultOf(a.reading, a.interrupted, a.failed, now.Sub(a.began))
	result.Doubt = a.doubt
	return result
}

func (a *attempt) trace() pull.Trace {
	return pull.Trace{
		Command: a.String(),
		Line:    a.reading.Line,
		Why:     a.reading.Why,
		Output:  joinExcerpts(excerpt("stdout", &a.stdout.Tail), excerpt("stderr", &a.stderr.Tail), excerpt("check", &a.checkOutput)),
	}
}
