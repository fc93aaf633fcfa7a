package inworker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// engine is one slot's solver for one arm.
type engine interface {
	// search runs one pull. Once ctx ends it returns its best so far.
	search(ctx context.Context, request request) (finding, error)
	// solution renders what the last search found, in memory that the caller owns.
	solution() []byte
}

type request struct {
	seed int32
	// best is the value past which a solution is wanted, or the infinity that every value beats.
	best  float64
	given *pull.Incumbent
	// results takes the progress of the pull.
	results *pull.Results
}

type finding struct {
	value float64
	found bool
	proof jackpotv1.Proof
	// hint is for the user, such as why the instance is infeasible.
	hint string
}

// runner is the pull.Runner of every solver inside the worker.
type runner struct {
	arm *jackpotv1.Arm
	// build makes an engine for some params. That is cheap while an earlier one holds the instance.
	build func(params map[string]string) (engine, error)
	// engine is nil until it is built, and after a panic, which may have left its state broken.
	engine  engine
	timeout time.Duration
	// worst is the infinity that every value beats.
	worst float64
}

func newRunner(task pull.Task, build func(map[string]string) (engine, error)) *runner {
	worst := math.Inf(1)
	if task.Goal == jackpotv1.Goal_GOAL_MAXIMIZE {
		worst = -worst
	}
	return &runner{arm: task.Arm, build: build, timeout: spec.Duration(task.Arm.GetTimeoutSeconds()), worst: worst}
}

// prepare makes the engine fit what the policy chose.
func (r *runner) prepare(chosen map[string]string) error {
	if r.engine != nil && len(chosen) == 0 {
		return nil
	}
	engine, err := r.build(spec.WithChosen(r.arm, chosen).GetParams())
	if err != nil {
		return &pull.Refusal{Cause: err}
	}
	r.engine = engine
	return nil
}

func (r *runner) Run(ctx context.Context, batch pull.Batch, results *pull.Results) error {
	if err := r.prepare(batch.Chosen); err != nil {
		return err
	}
	watch := stopwatch{start: time.Now()}
	results.BeginAll(watch.start)
	defer func() {
		if cause := recover(); cause != nil {
			r.engine = nil
			addError(results, watch.lap(), fmt.Sprintf("the solver panicked: %v", cause), string(debug.Stack()))
		}
	}()
	for _, seed := range batch.Seeds {
		if !results.More() || ctx.Err() != nil {
			break
		}
		best, hasBest := results.ToBeat()
		if !hasBest {
			best = r.worst
		}
		finding, err := r.search(ctx, request{seed: seed, best: best, given: batch.Given, results: results})
		interrupted := ctx.Err() != nil
		if err != nil && !interrupted {
			addError(results, watch.lap(), err.Error(), "")
			break
		}
		r.add(results, finding, interrupted, watch.lap())
	}
	return nil
}

// search runs one pull under the arm's timeout. A solver that gives up with its context's error has
// not failed, and whatever it found still counts.
func (r *runner) search(ctx context.Context, request request) (finding, error) {
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	result, err := r.engine.search(ctx, request)
	if err != nil && !errors.Is(err, ctx.Err()) {
		return finding{}, err
	}
	return result, nil
}

func (r *runner) add(results *pull.Results, finding finding, interrupted bool, duration time.Duration) {
	result := pull.Result{Outcome: jackpotv1.Outcome_OUTCOME_NO_SOLUTION, Duration: duration, Proof: finding.proof}
	if finding.found && spec.CheckValue(finding.value) {
		result.Outcome, result.Value, result.HasValue = jackpotv1.Outcome_OUTCOME_OK, finding.value, true
	} else if finding.found {
		finding.hint, result.Proof = spec.TooLargeHint(finding.value), jackpotv1.Proof_PROOF_UNSPECIFIED
	}
	if interrupted {
		result.Outcome = jackpotv1.Outcome_OUTCOME_INTERRUPTED
	}
	if finding.hint != "" {
		results.Notify(&jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Text: finding.hint})
	}
	var solution *pull.Solution
	if results.NeedsSolution(result) {
		solution = &pull.Solution{Content: []byte(finding.hint)}
		if result.HasValue {
			solution.Content = r.engine.solution()
		}
	}
	results.Add(result, solution)
}

func addError(results *pull.Results, duration time.Duration, text, output string) {
	results.Notify(&jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Text: text, Output: output})
	results.Add(pull.Result{Outcome: jackpotv1.Outcome_OUTCOME_ERROR, Duration: duration}, nil)
}

// stopwatch times consecutive pulls with one reading of the monotonic clock each.
type stopwatch struct {
	start   time.Time
	elapsed time.Duration
}

func (s *stopwatch) lap() time.Duration {
	before := s.elapsed
	s.elapsed = time.Since(s.start)
	return s.elapsed - before
}
