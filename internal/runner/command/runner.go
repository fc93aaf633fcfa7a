package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// commandRunner starts a process for each pull.
type commandRunner struct {
	*launcher
	rules    *output.Rules
	hadValue bool
}

// attempt is one pull of a command, from its start to its verdict.
type attempt struct {
	Invocation
	dir            *workdir.Dir
	stdout, stderr *output.Scanner
	// capture is nil where stdout cannot become the solution.
	capture *output.Capture
	// givenBest says that the arm builds on the best, and hasBest that there is one.
	givenBest, hasBest bool

	exit process.Exit
	// stopped says that the solver got SIGINT: after its timeout, unless it was interrupted.
	stopped, interrupted bool

	reading          output.Reading
	failed           bool
	valueFileMissing bool
	checkOutput      output.Tail
	hints            []string
}

func newCommandRunner(l *launcher) (pull.Runner, error) {
	rules, err := output.Compile(l.task.Arm)
	if err != nil {
		return nil, &pull.Refusal{Cause: err}
	}
	return &commandRunner{launcher: l, rules: rules}, nil
}

func (r *commandRunner) Run(ctx context.Context, batch pull.Batch, results *pull.Results) error {
	var a *attempt
	for _, seed := range batch.Seeds {
		if ctx.Err() != nil || !results.More() {
			break
		}
		a = &attempt{Invocation: r.recipe.invoke(r.recipe.values(seed, bestOf(batch.Given))), givenBest: batch.Given != nil}
		if err := r.pull(ctx, a, batch.Given, results); err != nil {
			return err
		}
	}
	if a != nil && results.Trace != nil {
		*results.Trace = a.trace()
	}
	return nil
}

func (r *commandRunner) pull(ctx context.Context, a *attempt, given *pull.Incumbent, results *pull.Results) (err error) {
	_, a.hasBest = results.Best()
	if a.dir, err = r.takeDir(); err != nil {
		return fmt.Errorf("make the pull's directory: %w", err)
	}
	defer func() {
		r.returnDir(a.dir, a.exit.Escaped)
		if a.capture != nil {
			a.capture.Close()
		}
	}()
	if err := prepareDir(a.dir, given, a.Templates); err != nil {
		return err
	}

	start := time.Now()
	if err := r.solve(ctx, a); err != nil {
		return err
	}
	if err := r.judge(ctx, a); err != nil {
		return err
	}
	return r.record(a, a.result(time.Since(start)), results)
}

// solve runs the command to its end.
func (r *commandRunner) solve(ctx context.Context, a *attempt) error {
	a.stdout, a.stderr = r.rules.NewScanner(a.valueOnStdout()), r.rules.NewScanner(a.ObjectiveFrom == "stderr")
	spec := process.Spec{Args: a.Words, Env: a.Env, Dir: a.dir.Path, Stdout: a.stdout, Stderr: a.stderr}
	if a.Solution == "" || r.task.Arm.GetProved() != "" {
		a.capture = output.NewCapture(r.task.Scratch)
		spec.Stdout = io.MultiWriter(a.stdout, a.capture)
	}
	child, err := r.start(spec)
	if err != nil {
		return err
	}
	child.CapMemory(r.task.Arm.GetMemoryBytes())
	if child.Await(ctx, r.timeout()) {
		a.exit = child.Finish()
		a.interrupted = diedWithWorker(ctx, a.exit)
		a.stopped = a.interrupted
	} else {
		a.stopped, a.interrupted = true, ctx.Err() != nil
		a.exit = child.Interrupt()
	}
	if !a.stopped {
		a.stdout.End()
		a.stderr.End()
	}
	if a.capture != nil && a.valueOnStdout() && a.diedOfStop() {
		a.capture.DropUnendedLine()
	}
	return nil
}

func (r *commandRunner) record(a *attempt, result pull.Result, results *pull.Results) (err error) {
	needsSolution := results.NeedsSolution(result)
	if !result.HasValue || needsSolution && a.Solution != "" {
		// On a full disk, a failure is not the arm's, and a solution file may be cut short.
		if err := a.dir.CheckSpace(); err != nil {
			return err
		}
	}
	var solution *pull.Solution
	if needsSolution {
		if solution, err = r.keepSolution(a); err != nil {
			return fmt.Errorf("keep the solution: %w", err)
		}
	}
	results.Add(result, solution)
	r.hadValue = r.hadValue || result.HasValue
	// Every study ends in interrupted pulls. They matter where they would have given its only value.
	if !a.interrupted || result.HasValue || !a.hasBest && slices.Contains(a.hints, hintHalfSolution) {
		r.notify(results, result.Outcome, a.hints, a.trace)
	}
	return nil
}

func (r *commandRunner) keepSolution(a *attempt) (*pull.Solution, error) {
	if a.Solution != "" {
		file, size, err := a.dir.Open(a.Solution)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return output.Keep(file, size, r.task.Scratch)
	}
	content, size, err := a.capture.Content()
	if err != nil {
		return nil, err
	}
	if a.capture.Overflowed() {
		a.hints = append(a.hints, hintStdoutTooLong)
	}
	return output.Keep(content, size, r.task.Scratch)
}

func (a *attempt) valueOnStdout() bool { return a.ObjectiveFrom == "" || a.ObjectiveFrom == "stdout" }

func (a *attempt) result(duration time.Duration) pull.Result {
	result := pull.Result{Value: a.reading.Value, HasValue: a.reading.HasValue, Duration: duration}
	result.Outcome = outcomeOf(a.interrupted, a.failed, result.HasValue)
	if a.reading.Proved {
		result.Proof = jackpotv1.Proof_PROOF_DECLARED
	}
	return result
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

func (a *attempt) trace() pull.Trace {
	return pull.Trace{
		Command: a.String(),
		Line:    a.reading.Line,
		Why:     a.reading.Why,
		Output:  joinExcerpts(excerpt("stdout", &a.stdout.Tail), excerpt("stderr", &a.stderr.Tail), excerpt("check", &a.checkOutput)),
	}
}
