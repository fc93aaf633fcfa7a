package study

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// startArm is the position in events of the arm "start".
	startArm       = -1
	maxSeconds     = 1e9
	maxCurvePoints = 512
)

var noValue = math.NaN()

// Report closes an open lease with its worker's results, whose slices the study keeps. Solution is
// the hash of the report's solution, or empty; its other solutions and its logs must be given by their
// hashes too. The result is Keeps(solution). After an error, which is the worker's fault, nothing has
// changed.
func (s *Study) Report(now float64, worker *Worker, lease *Lease, report *jackpotv1.Report, solution string) (keepSolution bool, err error) {
	if err := normalize(lease, report); err != nil {
		return false, fmt.Errorf("lease %d: %w", lease.Number, err)
	}
	values := report.GetValues()
	if report.GetDoubt() != nil {
		values = values[:len(values)-1]
	}
	top, topPayoff := s.ImprovementIn(values), math.Inf(-1)
	log := report.GetSolution().GetLog()
	if top < 0 && solution != "" && s.finishesBest(lease, values) && (solution != s.Best().GetSolutionSha256() || log.GetSha256() != s.Best().GetLogSha256()) {
		top = len(values) - 1
	}
	if top >= 0 {
		if topPayoff = s.sign * values[top]; solution == "" {
			return false, fmt.Errorf("lease %d: the value %s beats the best and has no solution", lease.Number, spec.FormatValue(values[top]))
		}
	}
	s.advance(now)

	a, claim := &s.arms[lease.Arm], s.claimOf(lease, report)
	results := s.resultsOf(worker, a, report)
	if why := s.instance.whyFalse(claim, topPayoff); why != "" {
		s.refute(lease.Arm, why, "proved")
		if at := proverOf(report); at < len(results.GetOutcomes()) && at != top && ranProperly(results.GetOutcomes()[at]) {
			results.Outcomes[at], results.Values[at] = jackpotv1.Outcome_OUTCOME_ERROR, noValue
		}
	}
	pullsBefore, valuesBefore := s.pulls, a.ok
	s.close(lease, results)

	if top >= 0 {
		s.improve(s.pullOf(worker, lease, top, values[top], solution, log), lease.Arm, min(pullsBefore+int64(top)+1, s.pulls))
	}
	s.rankAll(worker, lease, report, values, solution)
	if output := report.GetDoubt().GetOutput(); output != nil {
		s.doubt(s.pullOf(worker, lease, len(values), report.GetValues()[len(values)], output.GetSha256(), output.GetLog()), a, report.GetDoubt().GetAdvice())
	}
	s.prove(claim, solution)
	s.tighten(lease.Arm, s.boundOf(lease, report.Bound), false)
	s.checkClaims()
	s.watchForBlanks(worker, lease, results)
	s.noteReputation(worker, a, results)
	s.passOnNotices(worker, a, report.GetNotices())
	s.hint(a.number, a.constantHint(valuesBefore))
	s.settle()
	return s.Keeps(solution), nil
}

// finishesBest reports whether a lease's last pull became the best while it ran, and has ended on
// that value. Its final solution and log are then the ones to keep.
func (s *Study) finishesBest(lease *Lease, values []float64) bool {
	best, last := s.instance.confirmed, len(values)-1
	// Of equal values, a report has the first one's solution.
	return last >= 0 && best != nil && slices.Index(values, best.GetValue()) == last && best.GetSeed() == s.seeds.Of(lease.First+int64(last))
}

// Keeps reports whether a reported solution or log must be stored with the events.
func (s *Study) Keeps(hash string) bool {
	for kept := range s.instance.files {
		if kept == hash {
			return hash != ""
		}
	}
	return false
}

// ImprovementIn finds the first pull with the best of the values, or -1 where none beats the
// confirmed best.
func (s *Study) ImprovementIn(values []float64) int { return s.instance.improvementIn(values) }

// ToBeat gives the values past which a lease's confirmed and unconfirmed solutions are wanted.
func (s *Study) ToBeat(lease *Lease) (confirmed, unconfirmed *float64) {
	if best := s.instance.confirmed; best != nil {
		confirmed = &best.Value
	}
	if best := s.instance.unconfirmedToBeat(s.arms[lease.Arm].Def); best != nil && !best.GetConfirmed() {
		unconfirmed = &best.Value
	}
	return confirmed, unconfirmed
}

// normalize checks a report's shape, and leaves a value only where a pull can have one.
func normalize(lease *Lease, report *jackpotv1.Report) error {
	outcomes, values, seconds := report.GetOutcomes(), report.GetValues(), report.GetSeconds()
	if len(outcomes) > lease.Count || len(values) != len(outcomes) || len(seconds) != len(outcomes) {
		return fmt.Errorf("%d outcomes, %d values and %d times do not fit %d pulls", len(outcomes), len(values), len(seconds), lease.Count)
	}
	if at := proverOf(report); report.Prover != nil && (at < 0 || at >= len(outcomes)) {
		return fmt.Errorf("there is no pull %d to have proved anything", at)
	}
	for i, outcome := range outcomes {
		if !(seconds[i] >= 0 && seconds[i] < maxSeconds) {
			return fmt.Errorf("a pull cannot take %g seconds", seconds[i])
		}
		if i > 0 && outcomes[i-1] == jackpotv1.Outcome_OUTCOME_INTERRUPTED && outcome != outcomes[i-1] {
			return errors.New("a pull follows an interrupted one")
		}
		switch outcome {
		case jackpotv1.Outcome_OUTCOME_OK:
			if !spec.CheckValue(values[i]) {
				outcomes[i], values[i] = jackpotv1.Outcome_OUTCOME_NO_SOLUTION, noValue
			}
		case jackpotv1.Outcome_OUTCOME_INTERRUPTED, jackpotv1.Outcome_OUTCOME_STOPPED:
			if !spec.CheckValue(values[i]) {
				values[i] = noValue
			}
		case jackpotv1.Outcome_OUTCOME_NO_SOLUTION, jackpotv1.Outcome_OUTCOME_ERROR:
			values[i] = noValue
		default:
			return fmt.Errorf("%d is no outcome", outcome)
		}
	}
	if len(values) == 0 || math.IsNaN(values[len(values)-1]) {
		report.Doubt = nil
	}
	return checkCurve(report.GetCurve())
}

func checkCurve(curve *jackpotv1.Curve) error {
	seconds, values := curve.GetSeconds(), curve.GetValues()
	badAge := func(age float32) bool { return !(age >= 0 && age < maxSeconds) }
	badValue := func(value float64) bool { return !spec.CheckValue(value) }
	if len(seconds) != len(values) || len(values) > maxCurvePoints || !slices.IsSorted(seconds) || slices.ContainsFunc(seconds, badAge) || slices.ContainsFunc(values, badValue) {
		return fmt.Errorf("a curve has at most %d values, each with an age, the oldest first", maxCurvePoints)
	}
	return nil
}

// resultsOf returns the part of a report that counts.
func (s *Study) resultsOf(worker *Worker, a *arm, report *jackpotv1.Report) *storev1.Closed {
	kept := s.judgeWorker(worker, a, report)
	results := &storev1.Closed{Outcomes: report.GetOutcomes()[:kept], Values: report.GetValues()[:kept], Seconds: report.GetSeconds()[:kept]}
	if kept > 0 && kept == len(report.GetOutcomes()) {
		results.Curve, results.Unconfirmed = report.GetCurve(), report.GetDoubt() != nil
	}
	// Only a lowered budget leaves more pulls in flight than it has room for.
	for i := min(s.pullsLeft(), int64(kept)); i < int64(kept); i++ {
		results.Outcomes[i] = jackpotv1.Outcome_OUTCOME_INTERRUPTED
	}
	// The time of a pull whose length or options were chosen says nothing of its worker.
	if !s.costIsPulls && !worker.External && !a.Told && len(a.Def.GetRanges()) == 0 {
		results.Slowness = s.workers.slownessOf(worker, a.number, results)
	}
	return results
}

// judgeWorker notes what a report says about its worker, and returns how many of its results to keep.
func (s *Study) judgeWorker(worker *Worker, a *arm, report *jackpotv1.Report) int {
	if worker.External {
		return len(report.GetOutcomes())
	}
	if refusal := protocol.Clip(report.GetRefusal()); refusal != "" {
		s.workers.refuse(worker, s.armsOfSameProgram(a), refusal)
		s.complain(worker, a.number, refusal, refusal)
	}
	if trouble := report.GetTrouble(); trouble != "" {
		s.workers.servedAt = s.workers.now + TroubleSeconds
		s.complain(worker, a.number, "trouble", trouble)
	}
	if s.workers.staysBlank(worker, a, report.GetOutcomes()) || s.staysEmpty(worker, report.GetValues()) {
		return 0
	}
	kept := s.workers.countErrors(worker, a, report.GetOutcomes())
	if kept < len(report.GetOutcomes()) {
		s.complain(worker, a.number, a.Family, fmt.Sprintf("every pull of %q fails on this worker, so it is set aside while others can run that arm", a.Family))
	}
	return kept
}

func (s *Study) pullOf(worker *Worker, lease *Lease, offset int, value float64, solution string, log *jackpotv1.Solution) *jackpotv1.Best {
	definition := s.arms[lease.Arm].Def
	return &jackpotv1.Best{
		Value: value, Arm: definition.GetName(), Seed: s.seeds.Of(lease.First + int64(offset)), SolutionSha256: solution, LogSha256: log.GetSha256(),
		Definition: spec.WithChosen(definition, s.Chosen(lease)), Given: lease.Given, ElapsedSeconds: s.elapsed, Worker: worker.Name,
	}
}

func (s *Study) improve(pull *jackpotv1.Best, arm int, pulls int64) {
	pull.Confirmed = true
	if best := s.instance.confirmed; best != nil && best.GetValue() == pull.GetValue() {
		pull.ElapsedSeconds = best.GetElapsedSeconds() // The pull found this value while it ran.
	}
	improved := &storev1.Improved{Best: pull, Arm: int32(arm), Pulls: pulls, RunningCompute: s.runningCompute()}
	s.emit(&storev1.Event{Change: &storev1.Event_Improved{Improved: improved}})
}

// doubt keeps an unconfirmed value where it is better than what is known. An answer under the goal
// satisfy is worth nothing until it is confirmed.
func (s *Study) doubt(pull *jackpotv1.Best, a *arm, advice string) {
	in := &s.instance
	if pull.GetSolutionSha256() == "" || s.satisfies() || in.payoffOf(pull) <= in.payoffOf(in.unconfirmedToBeat(a.Def)) {
		return
	}
	improved := &storev1.Improved{Best: pull, Arm: int32(a.number), Pulls: s.pulls, RunningCompute: s.runningCompute()}
	s.emit(&storev1.Event{Change: &storev1.Event_Doubted{Doubted: &storev1.Doubted{Improved: improved, Advice: protocol.Clip(advice)}}})
}

// takeStart makes the spec's start the best, where it is better, and ranks it in place of an earlier one.
func (s *Study) takeStart() {
	start := s.record.GetSpec().GetStart()
	s.unrank(func(entry *storev1.Ranked) bool {
		old := entry.GetPull()
		return old.GetDefinition() == nil && (old.GetValue() != start.GetValue() || old.GetSolutionSha256() != start.GetSolution().GetSha256())
	})
	if start == nil {
		return
	}
	pull := &jackpotv1.Best{Value: start.GetValue(), Arm: spec.StartArm, SolutionSha256: start.GetSolution().GetSha256(), ElapsedSeconds: s.elapsed}
	if s.ImprovementIn([]float64{start.GetValue()}) == 0 {
		s.improve(pull, startArm, s.pulls)
		s.checkClaims()
	}
	s.rank(pull, false)
}
