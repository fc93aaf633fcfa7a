// Package summary keeps the running summaries behind a study's status and charts. Adding a pull
// takes nanoseconds, memory does not grow with the history, and the same history always gives the
// same figures, so a restart rebuilds them by adding every stored pull again.
package summary

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/forecast"
	"github.com/jackpot-search/jackpot/policy/sample"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// The arms of a study share room for this many sampled payoffs, within limits for each.
const studySamples, minArmSamples, maxArmSamples = 1 << 16, 32, 512

// Summary summarizes one study. It is not safe for concurrent use.
type Summary struct {
	arms []armSummary
	// sign turns a value into a payoff, where larger is better, and back.
	sign float64
	// declared is the best payoff that the policy's bounds allow, or infinity.
	declared float64
	split    split
	// model has the whole history, and future only that of the arms that will run again. They are
	// the same while no arm is dropped.
	model, future *forecast.Model
}

type armSummary struct {
	policy.Arm
	// cost is that of its finished pulls.
	cost    float64
	payoffs sample.Sketch
	maxima  maxima
}

// Batch is the pulls of one lease. Its slices have one entry per finished pull and are not kept.
type Batch struct {
	Arm int
	// Values are in the user's units, NaN for none.
	Values []float64
	// Payoffs are as the policy saw them. Costs are what was really spent.
	Payoffs, Costs []float64
	// Cut is set where the policy chose the length of a pull.
	Cut bool
	// Compute and Elapsed are the study's seconds after this batch.
	Compute, Elapsed float64
}

// Outlook is what a study knows of its future beside its finished pulls.
type Outlook struct {
	forecast.Known
	// Left is the cost that the budget still allows. It is zero where that is not limited.
	Left float64
	// Moot says why a forecast would be of no use, if so.
	Moot string
}

// New returns the summary of an empty history. An arm's number is its position in arms, and in
// StudyStatus.arms.
func New(arms []spec.Arm, studySpec *pb.StudySpec) *Summary {
	s := &Summary{arms: make([]armSummary, len(arms)), sign: spec.Sign(studySpec.GetGoal()), declared: math.Inf(1), split: newSplit(len(arms))}
	if bounds := catalog.DeclaredBounds(studySpec.GetPolicy().GetOptions(), s.sign < 0); bounds.Declared() {
		s.declared = bounds.High
	}
	described, samples := make([]policy.Arm, len(arms)), min(max(studySamples/len(arms), minArmSamples), maxArmSamples)
	for i, arm := range arms {
		described[i] = policyspec.Describe(arm)
		s.arms[i] = armSummary{Arm: described[i], payoffs: sample.NewSketch(samples)}
	}
	s.model = forecast.New(described)
	if s.future = s.model; slices.ContainsFunc(described, func(arm policy.Arm) bool { return arm.Dropped }) {
		s.future = forecast.New(described)
	}
	for i, arm := range arms {
		if len(arm.Def.GetRanges()) > 0 {
			s.markUnalike(i, forecast.ErrRanges)
		}
	}
	return s
}

func (s *Summary) markUnalike(arm int, reason error) {
	if s.model.MarkUnalike(arm, reason); !s.arms[arm].Dropped {
		s.future.MarkUnalike(arm, reason)
	}
}

// Add takes the next finished pulls in stored order.
func (s *Summary) Add(batch Batch) {
	if len(batch.Values) == 0 {
		return
	}
	arm := &s.arms[batch.Arm]
	var cost float64
	for i, value := range batch.Values {
		cost += batch.Costs[i]
		if !math.IsNaN(value) {
			arm.payoffs.Add(s.sign * value)
		}
	}
	arm.cost += cost
	s.split.add(batch.Arm, batch.Costs[0], moment{s.split.spent() + cost, batch.Compute, batch.Elapsed})
	s.model.Observe(batch.Arm, batch.Payoffs, batch.Costs)
	if s.future != s.model && !arm.Dropped {
		s.future.Observe(batch.Arm, batch.Payoffs, batch.Costs)
	}
	if batch.Cut {
		s.markUnalike(batch.Arm, forecast.ErrLengths)
	}
}

// AddInterrupted takes the cost of an interrupted pull, and the study's seconds after it.
func (s *Summary) AddInterrupted(arm int, cost, compute, elapsed float64) {
	s.split.add(arm, cost, moment{s.split.spent() + cost, compute, elapsed})
}

// Fill sets the arms' medians and expected bests, the forecast for the same cost again, and the
// even-split factor.
func (s *Summary) Fill(status *pb.StudyStatus, outlook Outlook) {
	for i, arm := range status.GetArms() {
		arm.Median, arm.ExpectedBest = s.median(&s.arms[i]), s.expectedBest(i, outlook)
	}
	status.Forecast = s.Forecast(1, outlook)
	status.EvenSplitFactor = nil
	// The factor is for the best of the finished pulls. A start may be better, and an unconfirmed one does not count.
	if factor, ok := s.model.EvenSplitFactor(); ok && (outlook.Best == policy.NoSolution || s.model.IsBest(outlook.Best)) {
		status.EvenSplitFactor = &factor
	}
}

// Forecast says what some times the cost so far would bring, or why the history cannot tell.
func (s *Summary) Forecast(times float64, outlook Outlook) *pb.Forecast {
	cost := times * s.split.spent()
	if outlook.Moot != "" {
		return &pb.Forecast{Cost: cost, Unknown: outlook.Moot}
	}
	if outlook.Ceiling <= outlook.Best {
		return &pb.Forecast{Cost: cost}
	}
	p, err := s.future.Predict(times*s.model.Spent(), forecast.Known{Best: outlook.Best, Ceiling: s.ceiling(outlook)})
	if s.future != s.model && (errors.Is(err, forecast.ErrFewPulls) || errors.Is(err, forecast.ErrOnlyBest)) {
		err = fmt.Errorf("%w, apart from the dropped arms", err)
	}
	if err != nil {
		return &pb.Forecast{Cost: cost, Unknown: err.Error()}
	}
	return &pb.Forecast{Cost: cost, Chance: p.Chance, Gain: p.Gain, GainLow: p.Low, GainHigh: p.High}
}

// ceiling is the proven bound, or the declared one where that is tighter and the best respects it.
func (s *Summary) ceiling(outlook Outlook) float64 {
	if outlook.Best > s.declared {
		return outlook.Ceiling
	}
	return min(outlook.Ceiling, s.declared)
}

// median returns an arm's median value, or nil without one.
func (s *Summary) median(arm *armSummary) *float64 {
	if arm.payoffs.Count == 0 {
		return nil
	}
	return new(s.sign * arm.payoffs.Quantile(0.5))
}
