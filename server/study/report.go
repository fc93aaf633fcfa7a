package study

import (
	"errors"
	"fmt"
	"math"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var noValue = math.NaN()

// Report closes an open lease with its worker's results, whose slices the study keeps. Solution is
// the hash of the report's solution, or empty; the result says whether that file must be stored
// with the events. After an error, which is the worker's fault, nothing has changed.
func (s *Study) Report(now float64, worker *Worker, lease *Lease, report *jackpotv1.Report, solution string) (keepSolution bool, err error) {
	if err := normalize(lease, report); err != nil {
		return false, fmt.Errorf("lease %d: %w", lease.Number, err)
	}
	top := s.ImprovementIn(report.GetValues())
	if top >= 0 && solution == "" {
		return false, fmt.Errorf("lease %d: the value %s beats the best and has no solution", lease.Number, spec.FormatValue(report.GetValues()[top]))
	}
	s.advance(now)

	a := &s.arms[lease.Arm]
	kept := s.judgeWorker(worker, a, report)
	results := &storev1.Closed{Outcomes: report.GetOutcomes()[:kept], Values: report.GetValues()[:kept], Seconds: report.GetSeconds()[:kept]}
	// Only a lowered budget leaves more pulls in flight than it has room for.
	for i := min(s.pullsLeft(), int64(kept)); i < int64(kept); i++ {
		results.Outcomes[i] = jackpotv1.Outcome_OUTCOME_INTERRUPTED
	}
	if !s.costIsPulls && !worker.External {
		results.Slowness = s.workers.slownessOf(worker, lease.Arm, results)
	}
	pullsBefore, valuesBefore := s.pulls, a.ok
	s.close(lease, results)

	if top >= 0 {
		s.improve(worker, lease, results.GetValues()[top], top, min(pullsBefore+int64(top)+1, s.pulls), solution)
	}
	answered := s.prove(lease, report.GetProof(), solution)
	s.passOnNotices(worker, a, report.GetNotices())
	s.hint(a.number, a.constantHint(valuesBefore))
	s.settle()
	return top >= 0 || answered, nil
}

// normalize checks a report's shape, and leaves a value only where a pull can have one.
func normalize(lease *Lease, report *jackpotv1.Report) error {
	outcomes, values, seconds := report.GetOutcomes(), report.GetValues(), report.GetSeconds()
	if len(outcomes) > lease.Count || len(values) != len(outcomes) || len(seconds) != len(outcomes) {
		return fmt.Errorf("%d outcomes, %d values and %d times do not fit %d pulls", len(outcomes), len(values), len(seconds), lease.Count)
	}
	const maxSeconds = 1e9
	interrupted := false
	for i, outcome := range outcomes {
		if !(seconds[i] >= 0 && seconds[i] < maxSeconds) {
			return fmt.Errorf("a pull cannot take %g seconds", seconds[i])
		}
		if interrupted && outcome != jackpotv1.Outcome_OUTCOME_INTERRUPTED {
			return errors.New("a pull follows an interrupted one")
		}
		switch outcome {
		case jackpotv1.Outcome_OUTCOME_OK:
			if !spec.CheckValue(values[i]) {
				outcomes[i], values[i] = jackpotv1.Outcome_OUTCOME_NO_SOLUTION, noValue
			}
		case jackpotv1.Outcome_OUTCOME_INTERRUPTED:
			interrupted = true
			if !spec.CheckValue(values[i]) {
				values[i] = noValue
			}
		case jackpotv1.Outcome_OUTCOME_NO_SOLUTION, jackpotv1.Outcome_OUTCOME_ERROR:
			values[i] = noValue
		default:
			return fmt.Errorf("%d is no outcome", outcome)
		}
	}
	return nil
}

// ImprovementIn finds the first pull with the best of the values, or -1 where none beats the best.
func (s *Study) ImprovementIn(values []float64) int { return s.instance.improvementIn(values) }

// judgeWorker notes what a report says about its worker, and returns how many of its results to keep.
func (s *Study) judgeWorker(worker *Worker, a *arm, report *jackpotv1.Report) int {
	if worker.External {
		return len(report.GetOutcomes())
	}
	if refusal := Clip(report.GetRefusal()); refusal != "" {
		s.workers.refuse(worker, a, refusal)
		s.complain(worker, a.number, refusal, refusal)
	}
	if trouble := report.GetTrouble(); trouble != "" {
		s.complain(worker, a.number, "trouble", trouble)
	}
	kept := s.workers.countErrors(worker, a, report.GetOutcomes())
	if kept < len(report.GetOutcomes()) {
		s.complain(worker, a.number, a.Family, fmt.Sprintf("every pull of %q fails on this worker, so it is set aside while others can run that arm", a.Family))
	}
	return kept
}

func (s *Study) improve(worker *Worker, lease *Lease, value float64, offset int, pulls int64, solution string) {
	a := &s.arms[lease.Arm]
	best := &jackpotv1.Best{
		Value: value, Arm: a.Def.GetName(), Seed: s.seeds.Of(lease.First + int64(offset)), SolutionSha256: solution,
		Definition: a.Def, Given: lease.Given, ElapsedSeconds: s.elapsed, Worker: worker.Name,
	}
	s.emit(&storev1.Event{Change: &storev1.Event_Improved{Improved: &storev1.Improved{Best: best, Arm: int32(lease.Arm), Pulls: pulls}}})
}

// prove records a proof, and reports whether its solution is the study's answer.
func (s *Study) prove(lease *Lease, proof jackpotv1.Proof, solution string) bool {
	known := s.instance.proof.GetProof()
	strongest := known == jackpotv1.Proof_PROOF_DECLARED || known == jackpotv1.Proof_PROOF_INFEASIBLE
	if proof == jackpotv1.Proof_PROOF_UNSPECIFIED || proof == known || strongest {
		return false
	}
	proved := &storev1.Proved{Proof: proof, Arm: int32(lease.Arm)}
	if s.instance.best == nil && proof == jackpotv1.Proof_PROOF_DECLARED {
		proved.AnswerSha256 = solution
	}
	s.emit(&storev1.Event{Change: &storev1.Event_Proved{Proved: proved}})
	return proved.GetAnswerSha256() != ""
}
