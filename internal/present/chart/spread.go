package chart

import (
	"math"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// TailShare is the share of an arm's values that counts as its good tail.
const TailShare = 0.1

// Spreads is the arms' distributions on one axis.
type Spreads struct {
	Ticks []Tick
	// Best is the place of the best value.
	Best float64
	// ByArm lacks the arms without a value.
	ByArm map[string]*Spread
}

// Spread is one arm's distribution.
type Spread struct {
	Shapes []Shape
	// OffScale is set where even its best value is too poor for the axis.
	OffScale bool
}

// Distributions draws, for each arm, its whole range, its middle half with the median, and its good
// tail with a dot at each halving of the share. It is nil without a value.
func Distributions(status *jackpotv1.StudyStatus, arms []*jackpotv1.ArmDistribution) *Spreads {
	arms = slices.DeleteFunc(slices.Clone(arms), func(arm *jackpotv1.ArmDistribution) bool { return len(arm.GetQuantiles()) == 0 })
	if len(arms) == 0 || status.GetBest() == nil {
		return nil
	}
	best := status.GetBest().GetValue()
	x := valueAxis(best, farEnd(best, arms))
	spreads := &Spreads{Ticks: x.ticks, Best: x.at(best), ByArm: map[string]*Spread{}}
	for _, arm := range arms {
		spreads.ByArm[arm.GetArm()] = spreadOf(x, arm)
	}
	return spreads
}

// Quantile is the value that a share of an arm's values reach, or its best where it has too few.
func Quantile(arm *jackpotv1.ArmDistribution, share float64) float64 {
	points := arm.GetQuantiles()
	value := points[0].GetValue()
	for _, point := range points {
		if point.GetShare() <= share {
			value = point.GetValue()
		}
	}
	return value
}

// farEnd is the poorest value to show. Arms far behind the leader and the typical arm leave the
// scale, since they would squeeze the contenders into a point.
func farEnd(best float64, arms []*jackpotv1.ArmDistribution) float64 {
	const shownShare = 0.9
	distance := func(arm *jackpotv1.ArmDistribution) float64 { return math.Abs(Quantile(arm, shownShare) - best) }
	distances := make([]float64, len(arms))
	for i, arm := range arms {
		distances[i] = distance(arm)
	}
	slices.Sort(distances)
	limit := outlier * max(distance(arms[0]), distances[(len(arms)-1)/2])
	far := best
	for _, arm := range arms {
		if d := distance(arm); d > math.Abs(far-best) && (d <= limit || limit == 0) {
			far = Quantile(arm, shownShare)
		}
	}
	return far
}

func spreadOf(x *axis, arm *jackpotv1.ArmDistribution) *Spread {
	if !x.holds(Quantile(arm, 0)) {
		return &Spread{OffScale: true}
	}
	const middle, dot = 50, 0.01
	stretch := func(from, to float64) string {
		var line path
		line.add('M', x.at(Quantile(arm, from)), middle)
		line.add('H', x.at(Quantile(arm, to)))
		return line.String()
	}
	var dots, median path
	for i, point := range arm.GetQuantiles() {
		if i == 0 || (point.GetShare() < TailShare && x.holds(point.GetValue())) {
			dots.add('M', x.at(point.GetValue()), middle)
			dots.add('h', dot)
		}
	}
	if x.holds(arm.GetMedian()) {
		median.add('M', x.at(arm.GetMedian()), 25)
		median.add('V', 75)
	}
	return &Spread{Shapes: []Shape{
		{Class: "range", Path: stretch(0, 1)},
		{Class: "middle", Path: stretch(0.25, 0.75)},
		{Class: "tail", Path: stretch(0, TailShare)},
		{Class: "median", Path: median.String()},
		{Class: "tail-dots", Path: dots.String()},
	}}
}
