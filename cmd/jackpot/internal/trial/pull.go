package trial

import (
	"context"
	"math"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// patience is how long a pull runs before Config.Slow hears of it.
const patience = 10 * time.Second

// Pull is one arm's try.
type Pull struct {
	Arm spec.Arm
	// Leads is set for the first arm of a family.
	Leads bool
	Given *pull.Incumbent

	// Skipped says why the arm was not run, and Err why it could not be.
	Skipped string
	Err     error

	pull.Result
	pull.Trace
	Notices []*jackpotv1.Notice
	// SameValues is how many seeds all gave the value, where none that was tried gave another.
	SameValues int

	// outOfTime is set where the pull took as long as the whole study may.
	outOfTime bool
	solution  *pull.Solution
}

// Beats reports whether the pull has a better value than another, which may be nil.
func (p *Pull) Beats(other *Pull, goal jackpotv1.Goal) bool {
	return p.HasValue && (other == nil || spec.Better(goal, p.Value, other.Value))
}

func (t *trial) try(ctx context.Context, arm spec.Arm, given *pull.Incumbent, leads bool) *Pull {
	p := &Pull{Arm: arm, Leads: leads, Given: given}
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

	var results *pull.Results
	overdue := time.AfterFunc(patience, func() { t.Slow(arm) })
	results, p.Err = t.runOnce(ctx, p, t.Seed)
	if overdue.Stop(); p.Err != nil {
		return p
	}
	p.Result, p.Notices, p.solution = resultOf(results.Report), results.Report.GetNotices(), results.Solution
	p.outOfTime = p.Outcome == jackpotv1.Outcome_OUTCOME_INTERRUPTED && ctx.Err() == nil
	p.Trace = *results.Trace
	// Built-in solvers use their seed, and an improver may well hand back what it was given.
	if t.CompareSeeds && kind != spec.Solver && !arm.Improver && p.HasValue && p.Proof == jackpotv1.Proof_PROOF_UNSPECIFIED {
		p.SameValues = t.countSameValues(ctx, p)
	}
	return p
}

// runOnce runs a pull for no longer than the whole study could take.
func (t *trial) runOnce(ctx context.Context, p *Pull, seed int32) (*pull.Results, error) {
	if seconds := t.Spec.GetBudget().GetTimeSeconds(); seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, spec.Duration(seconds))
		defer cancel()
	}
	lease := &jackpotv1.Lease{Seeds: []int32{seed}, AllowanceSeconds: spec.MaxDuration.Seconds()}
	if p.Given != nil {
		lease.Best = &p.Given.Value
	}
	results := pull.NewResults(t.task.Goal, lease)
	results.Trace = new(pull.Trace)
	task := t.task
	task.Arm = p.Arm.Def
	return results, t.runners.Run(ctx, task, pull.Batch{Seeds: lease.GetSeeds(), Given: p.Given}, results)
}

func resultOf(report *jackpotv1.Report) pull.Result {
	if len(report.GetOutcomes()) == 0 {
		return pull.Result{Outcome: jackpotv1.Outcome_OUTCOME_INTERRUPTED}
	}
	value := report.GetValues()[0]
	return pull.Result{
		Outcome: report.GetOutcomes()[0], Value: value, HasValue: !math.IsNaN(value), Proof: report.GetProof(),
		Duration: spec.Duration(float64(report.GetSeconds()[0])),
	}
}

// countSameValues tries further seeds until one gives another value, and then returns zero. It spends
// a few seconds on a family's first arm, and far less on the others.
func (t *trial) countSameValues(ctx context.Context, p *Pull) int {
	const mostSeeds, stride = 4, 104_729
	allowance := 300 * time.Millisecond
	if p.Leads {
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
