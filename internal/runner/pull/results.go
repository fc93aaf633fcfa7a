package pull

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Results gathers a batch's results as a report's columns, and keeps the solutions worth sending.
// Only the methods in progress.go may be called from another goroutine than the runner's.
type Results struct {
	// Report lacks its lease and its solutions, which the worker adds.
	Report *jackpotv1.Report
	// Solution is nil where no confirmed value beat the best.
	Solution *Solution
	// Unconfirmed is the output that goes with Report.Doubt, or nil where it is not needed.
	Unconfirmed *Solution
	// Early is what the last pull confirmed while it ran, where it then ended in an error or a doubt.
	Early *Confirmed
	// Trace, where the caller has set it, is filled for the last pull.
	Trace *Trace
	// Log, where the runner has set it, returns what the current pull has printed. Add calls it for a
	// solution that it keeps.
	Log func() string
	// Hide, where it is set, takes secrets out of a log.
	Hide func(log string) string

	lease     *jackpotv1.Lease
	goal      jackpotv1.Goal
	allowance time.Duration
	closed    bool
	// staged is set once the inputs are in place.
	staged atomic.Bool

	mutex   sync.Mutex
	best    float64
	hasBest bool
	// ranking is the best distinct solutions, the best first, where keep is above 1.
	keep    int
	ranking []ranked
	current runningPull
}

// NewResults starts the results of a lease.
func NewResults(goal jackpotv1.Goal, lease *jackpotv1.Lease) *Results {
	pulls := len(lease.GetSeeds())
	results := &Results{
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
	results.resetRanking()
	return results
}

// Best is the best confirmed value: the lease's, or a better one of this batch.
func (r *Results) Best() (float64, bool) { return r.best, r.hasBest }

// Count is the number of pulls that have been added.
func (r *Results) Count() int { return len(r.Report.GetOutcomes()) }

func (r *Results) satisfies() bool { return r.goal == jackpotv1.Goal_GOAL_SATISFY }

func (r *Results) beatsBest(value float64) bool {
	return !r.hasBest || spec.Better(r.goal, value, r.best)
}

// NeedsSolution reports whether a result has to be added with its solution.
func (r *Results) NeedsSolution(result Result) bool {
	switch {
	case !result.HasValue:
		return !r.hasBest && (result.Proof == jackpotv1.Proof_PROOF_DECLARED || r.satisfies() && result.Proof != noProof)
	case result.Doubt != "" && r.lease.BestUnconfirmed != nil && !spec.Better(r.goal, result.Value, r.lease.GetBestUnconfirmed()):
		return false
	case result.Doubt != "":
		return r.beatsBest(result.Value)
	default:
		return r.isWanted(result.Value)
	}
}

const noProof = jackpotv1.Proof_PROOF_UNSPECIFIED

// Add records the next pull. The solution is nil unless NeedsSolution asked for it.
func (r *Results) Add(result Result, solution *Solution) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.satisfies() {
		result = asAnswer(result)
	}
	if r.Report.Curve = nil; r.current.eventful {
		result, solution = r.endRunning(result, solution)
	}
	r.current.end(result.Duration)

	value := math.NaN()
	if result.HasValue {
		value = result.Value
	}
	r.Report.Outcomes = append(r.Report.Outcomes, result.Outcome)
	r.Report.Values = append(r.Report.Values, value)
	r.Report.Seconds = append(r.Report.Seconds, float32(result.Duration.Seconds()))
	if result.Doubt != "" {
		r.Report.Doubt, r.Unconfirmed, r.closed = &jackpotv1.Doubt{Advice: result.Doubt}, r.withLog(solution), true
		return
	}
	if result.Proof != noProof && result.Proof != r.Report.GetProof() { // More answers may follow the first proof.
		r.Report.Proof, r.Report.Prover = result.Proof, new(int32(r.Count()-1))
	}
	if solution != nil {
		r.take(result, solution)
	}

	r.allowance -= result.Duration
	ranProperly := result.Outcome == jackpotv1.Outcome_OUTCOME_OK || result.Outcome == jackpotv1.Outcome_OUTCOME_NO_SOLUTION
	endsStudy := result.Proof == jackpotv1.Proof_PROOF_DECLARED || result.Proof == jackpotv1.Proof_PROOF_INFEASIBLE
	r.closed = r.closed || !ranProperly || endsStudy || r.allowance <= 0
}

// take keeps the last pull's confirmed solution, or the output of its proof.
func (r *Results) take(result Result, solution *Solution) {
	if r.keep <= 1 || !result.HasValue {
		r.Solution.Remove()
		solution = r.withLog(solution)
	} else if solution = r.rank(result.Value, solution); solution == nil || !r.beatsBest(result.Value) {
		return
	}
	r.Solution, r.best, r.hasBest = solution, result.Value, result.HasValue
}

// withLog returns a copy, since the stream may be reading a solution that was confirmed earlier.
func (r *Results) withLog(solution *Solution) *Solution {
	if solution == nil || r.Log == nil {
		return solution
	}
	return &Solution{Content: solution.Content, Path: solution.Path, Log: r.hidden(r.Log())}
}

func (r *Results) hidden(log string) string {
	if r.Hide == nil || log == "" {
		return log
	}
	return r.Hide(log)
}

// asAnswer reads a result under `goal: satisfy`: any solution is an answer, and so is a proof without one.
func asAnswer(result Result) Result {
	if result.HasValue {
		result.Value, result.Proof = 0, jackpotv1.Proof_PROOF_DECLARED
	} else if result.Proof != noProof {
		result.Proof = jackpotv1.Proof_PROOF_INFEASIBLE
	}
	return result
}

// More reports whether another pull should start. A batch ends early when the coordinator should
// hear at once: after an error, a proof, a doubt or a long pull, or when it is slower than planned.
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

// Failed reports whether the last pull ended in an error.
func (r *Results) Failed() bool {
	return r.Count() > 0 && r.Report.GetOutcomes()[r.Count()-1] == jackpotv1.Outcome_OUTCOME_ERROR
}

// ReturnFailure takes back the last pull and the notices, for an error that was not the arm's fault.
func (r *Results) ReturnFailure() {
	if last := r.Count() - 1; r.Failed() {
		r.Report.Outcomes, r.Report.Values, r.Report.Seconds = r.Report.Outcomes[:last], r.Report.Values[:last], r.Report.Seconds[:last]
		r.Report.Notices, r.Report.Curve = nil, nil
	}
}

// Discard removes the files of all kept solutions.
func (r *Results) Discard() {
	r.Solution.Remove()
	r.Unconfirmed.Remove()
	r.Early.remove()
	r.resetRanking()
	r.Solution, r.Unconfirmed, r.Early = nil, nil, nil
}

// FailImprovements is for a solution that can never be sent. It turns into errors the pulls that
// beat the lease's best, whose earlier solutions are gone, and drops their proof.
func (r *Results) FailImprovements(cause string) {
	r.Discard()
	r.best, r.hasBest = r.lease.GetBest(), r.lease.Best != nil
	for i, value := range r.Report.GetValues() {
		if !math.IsNaN(value) && r.beatsBest(value) {
			r.Report.Outcomes[i], r.Report.Values[i] = jackpotv1.Outcome_OUTCOME_ERROR, math.NaN()
		}
	}
	if r.Failed() {
		r.Report.Doubt = nil
	}
	r.Report.Proof = noProof
	r.Report.Notices = slices.Insert(r.Report.GetNotices(), 0, &jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Text: cause})
}
