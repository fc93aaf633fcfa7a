package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/spec"
)

const (
	valueVariable = "JACKPOT_VALUE"
	// leastCheckTimeout spares a slow checker the timeout of a quick solver.
	leastCheckTimeout = 10 * time.Second
)

// check runs the arm's check, which gets the claimed value in its environment and, where stdout is
// the solution, that on its stdin.
func (r *commandRunner) check(ctx context.Context, a *attempt) (err error) {
	a.checkOutput.Keep = output.ExcerptBytes
	command := process.Spec{Args: a.Check, Env: a.Env, Dir: a.dir.Path, Stdout: &a.checkOutput, Stderr: &a.checkOutput}
	if a.reading.HasValue {
		command.Env = append(slices.Clip(a.Env), valueVariable+"="+spec.FormatValue(a.reading.Value))
	}
	if a.Solution == "" {
		if command.Stdin, err = r.replayStdout(a.capture); err != nil {
			return fmt.Errorf("pass the solution to the check: %w", err)
		}
		defer command.Stdin.Close()
	}
	child, err := r.start(command)
	if err != nil {
		return err
	}
	timeout := r.timeout()
	if timeout > 0 {
		timeout = max(timeout, leastCheckTimeout)
	}
	// Even when the study is over, this may be its best pull: the check gets the grace to finish.
	ended := child.Await(ctx, timeout) || ctx.Err() != nil && child.Await(context.WithoutCancel(ctx), process.Grace)
	exit := child.Finish()
	a.exit.Escaped = a.exit.Escaped || exit.Escaped

	switch {
	case !ended || diedWithWorker(ctx, exit):
		a.interrupted = ctx.Err() != nil
		a.fail(fmt.Errorf("the check did not end within %v", timeout))
	case exit.Status.ExitStatus() != 0:
		if !r.hadValue {
			a.hints = append(a.hints, hintCheckFailed)
		}
		a.turnDown(fmt.Sprintf("the check %v", exit))
	}
	return nil
}

func (r *commandRunner) replayStdout(capture *output.Capture) (*os.File, error) {
	content, _, err := capture.Content()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(r.task.Scratch, "check-")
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
