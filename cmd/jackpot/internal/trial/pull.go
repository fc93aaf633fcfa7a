package trial

import (
	"context"
	"math"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Pull is one arm's try.
type Pull struct {
	Arm spec.Arm
	// firstOfFamily is set for an arm without a grid, and for the first arm of one.
	firstOfFamily bool
	Given         *pull.Incumbent

	// Skipped says why the arm was not run, and Err why it could not be.
	Skipped string
	Err     error

	pull.Result
	pull.Trace
	Notices []*jackpotv1.Notice
	// Chosen has the values of its ranges and of {seconds}.
	Chosen map[string]string
	// Curve and Bound are what it showed while it ran.
	Curve *jackpotv1.Curve
	Bound *float64
	// SameValues is how many seeds all gave the value, where none that was tried gave another.
	SameValues int

	// outOfTime is set where the pull took as long as the whole study may.
	outOfTime bool
	// cut is set where the trial stopped the pull, for that reason or at one of its own limits.
	cut      bool
	solution *pull.Solution
}

// outranks prefers a confirmed result to any other, and then the better value.
func (p *Pull) outranks(other *Pull, goal jackpotv1.Goal) bool {
	if other == nil || p.HasValue && !other.HasValue {
		return true
	}
	if (p.Doubt == "") != (other.Doubt == "") {
		return p.Doubt == ""
	}
	return p.HasValue && spec.Better(goal, p.Value, other.Value)
}

func (t *trial) try(ctx context.Context, arm spec.Arm, given *pull.Incumbent, firstOfFamily bool) *Pull {
	p := &Pull{Arm: arm, firstOfFamily: firstOfFamily, Given: given, Chosen: t.choose(arm)}
	p.override(t.Params)
	kind := spec.KindOf(arm.Def)
	switch {
	case kind == spec.External:
		p.Skipped = "your own program runs this arm, through ask and tell"
	case arm.Improver && given == nil:
		p.Skipped = "it builds on the best, and no other arm gave one; see --best and --incumbent"
	}
	if p.Skipped != "" {
		return p
	}

	results, err := t.runOnce(ctx, p, t.Seed)
	if p.Err = err; err != nil {
		return p
	}
	report := results.Report
	p.Result, p.Trace, p.Notices, p.Curve, p.Bound = resultOf(report), *results.Trace, report.GetNotices(), report.GetCurve(), report.Bound
	p.solution = results.Solution
	if early := results.Early; early != nil && p.Doubt != "" {
		// A study would keep what the pull had confirmed, and lose only its last step.
		p.Value, p.Doubt, p.solution = early.Value, "", early.Solution
	} else if def := arm.Def; p.Doubt != "" && def.GetSolution()+def.GetReject()+def.GetCheck() == "" && len(def.GetConstraints()) == 0 {
		p.solution = results.Unconfirmed // A study takes such an output while it has no other.
	}
	p.cut = p.Outcome == jackpotv1.Outcome_OUTCOME_INTERRUPTED && ctx.Err() == nil
	budget := t.Spec.GetBudget().GetTimeSeconds()
	p.outOfTime = p.cut && budget > 0 && (t.Limits.Silent == 0 || budget <= t.Limits.Silent.Seconds())
	// Built-in solvers use their seed, and an improver may well hand back what it was given.
	if t.CompareSeeds && kind != spec.Solver && !arm.Improver && !arm.Told && !p.cut && p.HasValue && p.Proof == jackpotv1.Proof_PROOF_UNSPECIFIED {
		p.SameValues = t.countSameValues(ctx, p)
	}
	return p
}

// runOnce runs a pull within the trial's limits, and for no longer than the whole study could take.
func (t *trial) runOnce(ctx context.Context, p *Pull, seed int32) (*pull.Results, error) {
	if seconds := t.Spec.GetBudget().GetTimeSeconds(); seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, spec.Duration(seconds))
		defer cancel()
	}
	lease := &jackpotv1.Lease{Seeds: []int32{seed}, AllowanceSeconds: spec.MaxDuration.Seconds()}
	results := pull.NewResults(t.task.Goal, lease)
	results.Trace = new(pull.Trace)
	task := t.task
	task.Arm = p.Arm.Def
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	following.Go(func() { t.follow(ctx, p.Arm, results, stop) })
	return results, t.runners.Run(ctx, task, pull.Batch{Seeds: lease.GetSeeds(), Given: p.Given, Chosen: p.Chosen}, results)
}

func resultOf(report *jackpotv1.Report) pull.Result {
	if len(report.GetOutcomes()) == 0 {
		return pull.Result{Outcome: jackpotv1.Outcome_OUTCOME_INTERRUPTED}
	}
	value := report.GetValues()[0]
	return pull.Result{
		Outcome: report.GetOutcomes()[0], Value: value, HasValue: !math.IsNaN(value), Proof: report.GetProof(), Doubt: report.GetDoubt().GetAdvice(),
		Duration: spec.Duration(float64(report.GetSeconds()[0])),
	}
}

// countSameValues tries further seeds until one gives another value, and then returns zero. It spends
// a few seconds on a family's first arm, and far less on the others.
func (t *trial) countSameValues(ctx context.Context, p *Pull) int {
	const mostSeeds, stride = 4, 104_729
	allowance := 300 * time.Millisecond
	if p.firstOfFamily {
		allowance = 5 * time.Second
	}
	seeds := min(mostSeeds, 1+int(allowance/max(p.Duration, 1)))
	if seeds < 2 {
		return 0
	}
	for i := range int64(seeds - 1) {
		results, err := t.runOnce(ctx, p, int32((int64(t.Seed)+(i+1)*stride)%spec.MaxPulls+1))
		results.Discard()
		if err != nil || resultOf(results.Report).Value != p.Value {
			return 0
		}
	}
	return seeds
}

// override replaces those of the pull's params and chosen values that are given.
func (p *Pull) override(params map[string]string) {
	for key, value := range params {
		if _, chosen := p.Chosen[key]; chosen {
			p.Chosen[key] = value
		} else if _, has := p.Arm.Def.GetParams()[key]; has {
			p.Arm.Def = proto.CloneOf(p.Arm.Def)
			p.Arm.Def.Params[key] = value
		}
	}
}
