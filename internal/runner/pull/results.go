package pull

import (
	"math"
	"time"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Results gathers a batch's results as a report's columns, and keeps the one solution worth sending.
type Results struct {
	// Report lacks its lease and its solution, which the worker adds.
	Report *jackpotv1.Report
	// Solution is nil where no pull beat the best.
	Solution *Solution
	// Trace, where the caller has set it, is filled for the last pull.
	Trace *Trace

	lease     *jackpotv1.Lease
	goal      jackpotv1.Goal
	best      float64
	hasBest   bool
	allowance time.Duration
	closed    bool
}

// NewResults starts the results of a lease.
func NewResults(goal jackpotv1.Goal, lease *jackpotv1.Lease) *Results {
	pulls := len(lease.GetSeeds())
	return &Results{
		Report: &jackpotv1.Report{
			Outcomes: make([]jackpotv1.Outcome, 0, pulls),
			Values:   make([]float64, 0, pulls),
			Seconds:  make([]float32, 0, pulls),
		},
		lease:     lease,
		goal:      goal,
		best:      lease.GetBest(),
		hasBest:   lease.Best != nil,
		allowance: spec.Duration(lease.GetAllowanceSeconds()),
	}
}

// Best is the value to beat: the lease's, or a better one of this batch.
func (r *Results) Best() (float64, bool) { return r.best, r.hasBest }

// NeedsSolution reports whether a result has to be added with its solution.
func (r *Results) NeedsSolution(result Result) bool {
	if !result.HasValue {
		return result.Proof == jackpotv1.Proof_PROOF_DECLARED && !r.hasBest
	}
	return !r.hasBest || spec.Better(r.goal, result.Value, r.best)
}

// Add records the next pull. The solution is nil unless NeedsSolution asked for it.
func (r *Results) Add(result Result, solution *Solution) {
	value := math.NaN()
	if result.HasValue {
		value = result.Value
	}
	r.Report.Outcomes = append(r.Report.Outcomes, result.Outcome)
	r.Report.Values = append(r.Report.Values, value)
	r.Report.Seconds = append(r.Report.Seconds, float32(result.Duration.Seconds()))
	if result.Proof != jackpotv1.Proof_PROOF_UNSPECIFIED {
		r.Report.Proof = result.Proof
	}
	if solution != nil {
		r.Discard()
		r.Solution, r.best, r.hasBest = solution, result.Value, result.HasValue
	}

	r.allowance -= result.Duration
	ranProperly := result.Outcome == jackpotv1.Outcome_OUTCOME_OK || result.Outcome == jackpotv1.Outcome_OUTCOME_NO_SOLUTION
	endsStudy := result.Proof == jackpotv1.Proof_PROOF_DECLARED || result.Proof == jackpotv1.Proof_PROOF_INFEASIBLE
	r.closed = r.closed || !ranProperly || endsStudy || r.allowance <= 0
}

// More reports whether another pull should start. A batch ends early when the coordinator should
// hear at once: after an error or a proof, or when it is much slower than was planned.
func (r *Results) More() bool { return !r.closed }

// Notify attaches an error's details or a hint, unless the batch has one with that text.
func (r *Results) Notify(notice *jackpotv1.Notice) {
	for _, earlier := range r.Report.GetNotices() {
		if earlier.GetText() == notice.GetText() {
			return
		}
	}
	r.Report.Notices = append(r.Report.Notices, notice)
}

// Discard removes the kept solution's file.
func (r *Results) Discard() {
	r.Solution.Remove()
	r.Solution = nil
}

// FailImprovements is for a kept solution that can never be sent. It turns into errors the pulls
// that beat the lease's best, whose earlier solutions are gone, and drops their proof.
func (r *Results) FailImprovements(cause string) {
	r.Discard()
	r.best, r.hasBest = r.lease.GetBest(), r.lease.Best != nil
	for i, value := range r.Report.GetValues() {
		if r.NeedsSolution(Result{Value: value, HasValue: !math.IsNaN(value)}) {
			r.Report.Outcomes[i], r.Report.Values[i] = jackpotv1.Outcome_OUTCOME_ERROR, math.NaN()
		}
	}
	r.Report.Proof = jackpotv1.Proof_PROOF_UNSPECIFIED
	r.Notify(&jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Text: cause})
}
