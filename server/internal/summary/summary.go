// Package summary keeps the running summaries behind a study's status and charts. Adding a pull
// takes nanoseconds, memory does not grow with the history, and the same history always gives the
// same figures, so a restart rebuilds them by adding every stored pull again.
package summary

import (
	"math"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/forecast"
	"github.com/jackpot-search/jackpot/policy/sample"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// The arms of a study share room for this many sampled scores, within limits for each.
const studySamples, minArmSamples, maxArmSamples = 1 << 16, 32, 512

// Summary summarizes one study. It is not safe for concurrent use.
type Summary struct {
	arms []armSummary
	// sign turns a value into a score, where larger is better, and back.
	sign  float64
	split split
	model *forecast.Model
}

type armSummary struct {
	policy.Arm
	name   string
	pulls  int64
	cost   float64
	scores sample.Sketch
}

// Batch is finished pulls of one arm. Its slices have one entry per pull and are not kept.
type Batch struct {
	Arm int
	// Values are in the user's units, NaN for none.
	Values []float64
	// Payoffs and Costs are as the policy saw them.
	Payoffs, Costs []float64
	// Compute and Elapsed are the study's seconds after this batch.
	Compute, Elapsed float64
}

// New returns the summary of an empty history. An arm's number is its position in arms, and in
// StudyStatus.arms.
func New(arms []spec.Arm, goal pb.Goal) *Summary {
	s := &Summary{arms: make([]armSummary, len(arms)), sign: spec.Sign(goal), split: newSplit(len(arms))}
	described := make([]policy.Arm, len(arms))
	for i, arm := range arms {
		described[i] = policyspec.Describe(arm)
		s.arms[i] = armSummary{Arm: described[i], name: arm.Def.GetName(), scores: sample.NewSketch(min(max(studySamples/len(arms), minArmSamples), maxArmSamples))}
	}
	s.model = forecast.New(described)
	return s
}

// Add takes the next pulls in stored order.
func (s *Summary) Add(batch Batch) {
	if len(batch.Values) == 0 {
		return
	}
	arm := &s.arms[batch.Arm]
	var cost float64
	for i, value := range batch.Values {
		cost += batch.Costs[i]
		if !math.IsNaN(value) {
			arm.scores.Add(s.sign * value)
		}
	}
	arm.pulls += int64(len(batch.Values))
	arm.cost += cost
	s.split.add(batch, cost)
	s.model.Observe(batch.Arm, batch.Payoffs, batch.Costs)
}

// Fill sets the arms' medians, the forecast for the same cost again, and the even-split factor.
func (s *Summary) Fill(status *pb.StudyStatus) {
	for i, arm := range status.GetArms() {
		arm.Median = s.median(&s.arms[i])
	}
	status.Forecast = s.Forecast(s.model.Spent())
	status.EvenSplitFactor = nil
	if factor, ok := s.model.EvenSplitFactor(); ok {
		status.EvenSplitFactor = &factor
	}
}

// Forecast says what a further cost would bring, or why the history cannot tell.
func (s *Summary) Forecast(cost float64) *pb.Forecast {
	p, err := s.model.Predict(cost)
	if err != nil {
		return &pb.Forecast{Cost: cost, Unknown: err.Error()}
	}
	return &pb.Forecast{Cost: cost, Chance: p.Chance, Gain: p.Gain, GainLow: p.Low, GainHigh: p.High}
}

// median returns an arm's median value, or nil without one.
func (s *Summary) median(arm *armSummary) *float64 {
	if arm.scores.Count == 0 {
		return nil
	}
	return new(s.sign * arm.scores.Quantile(0.5))
}
