package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
	"github.com/jackpot-search/jackpot/internal/spec"
)

const (
	valueVariable = "JACKPOT_VALUE"
	// leastCheckTimeout spares a slow checker the timeout of a quick solver.
	leastCheckTimeout = 10 * time.Second
	// lateCheckTimeout is for a check without a timeout, from when its pull is interrupted.
	lateCheckTimeout = time.Minute
)

// verdict is how a check ended.
type verdict struct {
	// failure is empty where it passed, and undecided is set where it never came to its end.
	failure   string
	undecided bool
	exit      process.Exit
	output    output.Tail
}

// checkInPlace runs the check of an ended pull in its directory. Where it fails, so does the value.
func (r *commandRunner) checkInPlace(ctx context.Context, a *attempt) (passed bool, err error) {
	var stdout io.Reader
	if a.Solution == "" {
		if stdout, err = a.capture.Content(a.stdoutEnd()); err != nil {
			return false, err
		}
	}
	var value *float64
	if a.reading.HasValue {
		value = &a.reading.Value
	}
	// Even when the study is over, this may be its best pull: the check gets its time.
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(max(lateCheckTimeout, r.timeout()), cancel) })()
	verdict, err := r.check(late, a.dir, a.Invocation, value, stdout)
	if err != nil {
		return false, err
	}
	a.checkOutput, a.exit.Escaped = verdict.output, a.exit.Escaped || verdict.exit.Escaped

	switch {
	case verdict.failure == "":
		return true, nil
	case verdict.undecided && (ctx.Err() != nil || diedWithWorker(ctx, verdict.exit)):
		a.interrupted = true
		a.turnDown(verdict.failure)
	case verdict.undecided:
		a.fail(errors.New(verdict.failure))
	default:
		if !r.hadValue && !a.cut {
			a.hints = append(a.hints, hintCheckFailed)
		}
		a.turnDown(verdict.failure)
	}
	return false, nil
}

// checkCopy runs the check in another directory, with the inputs and a copy of the solution.
func (l *launcher) checkCopy(ctx context.Context, call Invocation, given *pull.Incumbent, value *float64, solution *pull.Solution) (v verdict, err error) {
	dir, err := l.takeDir()
	if err != nil {
		return v, err
	}
	defer func() { l.returnDir(dir, v.exit.Escaped) }()
	if err := prepareDir(dir, given, call.Templates); err != nil {
		return v, err
	}
	content, err := solution.Open()
	if err != nil {
		return v, err
	}
	defer content.Close()
	if call.Solution == "" {
		return l.check(ctx, dir, call, value, content)
	}
	if err := dir.Write(call.Solution, ""); err != nil {
		return v, err
	}
	file, err := os.Create(filepath.Join(dir.Path, call.Solution))
	if err != nil {
		return v, err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return v, err
	}
	return l.check(ctx, dir, call, value, nil)
}

// check runs the arm's check, which gets the claimed value in its environment and, where stdout is
// the solution, that on its stdin.
func (l *launcher) check(ctx context.Context, dir *workdir.Dir, call Invocation, value *float64, stdin io.Reader) (v verdict, err error) {
	v.output.Keep = output.ExcerptBytes
	command := process.Spec{Args: call.Check, Env: call.Env, Stdout: &v.output, Stderr: &v.output}
	if value != nil {
		command.Env = append(slices.Clip(call.Env), valueVariable+"="+spec.FormatValue(*value))
	}
	if stdin != nil {
		if command.Stdin, err = l.asFile(stdin); err != nil {
			return v, fmt.Errorf("pass the solution to the check: %w", err)
		}
		defer command.Stdin.Close()
	}
	child, err := l.start(dir, command)
	if err != nil {
		return v, err
	}
	timeout := l.timeout()
	if timeout > 0 {
		timeout = max(timeout, leastCheckTimeout)
	}
	ended := child.Await(ctx, timeout)
	took := child.Elapsed().Round(time.Second)
	v.exit = child.Finish()
	v.undecided = !ended || v.exit.Signal() == syscall.SIGTERM
	if !ended {
		v.failure = fmt.Sprintf("the check did not end within %v", took)
	} else if v.exit.Status.ExitStatus() != 0 {
		v.failure = fmt.Sprintf("the check %v", v.exit)
	}
	return v, nil
}

// asFile returns an open file that has no name.
func (l *launcher) asFile(content io.Reader) (*os.File, error) {
	file, err := os.CreateTemp(l.task.Scratch, "check-")
	if err != nil {
		return nil, err
	}
	_, writeErr := io.Copy(file, content)
	_, seekErr := file.Seek(0, io.SeekStart)
	if err := errors.Join(writeErr, seekErr, os.Remove(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
