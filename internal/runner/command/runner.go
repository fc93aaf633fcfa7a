package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// commandRunner starts a process for each pull.
type commandRunner struct {
	*launcher
	rules                    *output.Rules
	hadValue, toldUnreadable bool
	// The logs are those of the current pull. Each pull reuses their memory.
	stdoutLog, stderrLog output.Log
	// longest is the longest of the recent pulls, and zero before the first.
	longest time.Duration
	// chatty says that the last pull printed fast and long.
	chatty bool
	// stopConfirms is whether the last pull that was stopped gave a confirmed value; nil before one.
	stopConfirms *bool
}

func newCommandRunner(l *launcher) (pull.Runner, error) {
	rules, err := output.Compile(l.task.Arm, l.task.Goal)
	if err != nil {
		return nil, &pull.Refusal{Cause: err}
	}
	return &commandRunner{launcher: l, rules: rules}, nil
}

func (r *commandRunner) Run(ctx context.Context, batch pull.Batch, results *pull.Results) error {
	r.choose(batch)
	var a *attempt
	for _, seed := range batch.Seeds {
		if ctx.Err() != nil || !results.More() {
			break
		}
		a = r.newAttempt(seed, batch.Given, results)
		if err := r.pull(ctx, a); err != nil {
			return err
		}
	}
	if a != nil && results.Trace != nil {
		*results.Trace = a.trace()
	}
	return nil
}

func (r *commandRunner) pull(ctx context.Context, a *attempt) (err error) {
	if a.dir, err = r.takeDir(); err != nil {
		return fmt.Errorf("make the pull's directory: %w", err)
	}
	defer func() {
		r.returnDir(a.dir, a.exit.Escaped)
		if a.capture != nil {
			a.capture.Close()
		}
	}()
	if err := prepareDir(a.dir, a.given, a.Templates); err != nil {
		return err
	}

	a.began = r.guard.Now()
	a.results.Begin(a.began, r.guard.Now)
	w := &watcher{commandRunner: r, attempt: a}
	if err = w.solve(ctx); err == nil {
		err = r.judge(ctx, a)
	}
	w.finish(ctx)
	if err == nil {
		err = r.record(a)
	}
	if isDiskFull(err) && a.dir.FillsDisk(a.capture.DiskBytes()) {
		a.fail(errFilledDisk)
		a.hints = nil
		r.add(a, a.result(r.guard.Now()), nil)
		return nil
	}
	return err
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// launch is how a pull's solver starts.
func (r *commandRunner) launch(a *attempt) process.Spec {
	// Unbuffered output costs a little at each start and for each line. Pulls that are all this quick
	// gain nothing by it, and nor does a solver that fills its buffer many times a second.
	const quick = 50 * time.Millisecond
	arm := r.task.Arm
	launch := process.Spec{
		Args: a.Words, Env: a.Env, Stdout: io.MultiWriter(a.stdout, a.stdoutLog), Stderr: io.MultiWriter(a.stderr, a.stderrLog),
		ExitCodes: r.exitCodes(), Live: !r.chatty && (r.longest == 0 || r.longest > quick || r.timeout() > 0 && r.timeout() <= quick),
	}
	if arm.GetStopSignal() != "" {
		launch.StopSignal = unix.SignalNum(arm.GetStopSignal())
	}
	if arm.GraceSeconds != nil {
		launch.Grace = new(spec.Duration(arm.GetGraceSeconds()))
	}
	if a.capture != nil {
		launch.Stdout = io.MultiWriter(a.stdout, a.stdoutLog, a.capture)
	}
	return launch
}

func (r *commandRunner) record(a *attempt) (err error) {
	result := a.result(r.guard.Now())
	needsSolution := a.results.NeedsSolution(result)
	if !result.HasValue || needsSolution && a.Solution != "" {
		// On a full disk, a failure may not be the arm's, and a solution file may be cut short.
		if err := a.dir.CheckSpace(); err != nil {
			return err
		}
	}
	var solution *pull.Solution
	if needsSolution {
		if solution, err = a.copySolution(r.task.Scratch); err != nil && result.Doubt != "" {
			solution, err = &pull.Solution{}, nil // It may never have been written.
		}
		if err != nil {
			return fmt.Errorf("keep the solution: %w", err)
		}
	}
	r.add(a, result, solution)
	return nil
}

func (r *commandRunner) add(a *attempt, result pull.Result, solution *pull.Solution) {
	a.results.Add(result, solution)
	r.hadValue = r.hadValue || result.HasValue
	// One slow start on a busy machine should not make all later ones pay for Live.
	r.longest = max(r.longest-r.longest/16, result.Duration)
	const chattyBytesPerSecond = 200 << 10
	r.chatty = float64(a.stdout.Size()) > chattyBytesPerSecond*max(result.Duration.Seconds(), 0.5)
	if a.stopped && result.HasValue {
		// A match of `complete` from before the stop says nothing of what a stop does.
		r.stopConfirms = new(result.Doubt == "" && (!a.byComplete || a.finished && a.completedAtStop))
	}
	if !a.interrupted || result.HasValue { // Every study ends in interrupted pulls.
		r.notify(a.results, result.Outcome, a.hints, a.trace)
	}
}

func outcomeOf(interrupted, failed, hasValue bool) jackpotv1.Outcome {
	switch {
	case interrupted:
		return jackpotv1.Outcome_OUTCOME_INTERRUPTED
	case failed:
		return jackpotv1.Outcome_OUTCOME_ERROR
	case hasValue:
		return jackpotv1.Outcome_OUTCOME_OK
	default:
		return jackpotv1.Outcome_OUTCOME_NO_SOLUTION
	}
}

func resultOf(reading output.Reading, interrupted, failed bool, duration time.Duration) pull.Result {
	result := pull.Result{Outcome: outcomeOf(interrupted, failed, reading.HasValue), Value: reading.Value, HasValue: reading.HasValue, Duration: duration}
	if reading.Proved {
		result.Proof = jackpotv1.Proof_PROOF_DECLARED
	}
	return result
}
