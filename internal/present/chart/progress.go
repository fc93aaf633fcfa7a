package chart

import (
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// Improvements come ever more rarely, so a history of this many times the first one's cost gets
	// a logarithmic axis.
	logarithmicSpan = 100
	// outlier is how many times as far from the best as the others a value must be to leave the scale.
	outlier  = 6
	mostDots = 80
)

// Progress plots the best value against the cost, with a dot for each of the later improvements.
// It is nil without a value.
func Progress(status *jackpotv1.StudyStatus, palette Palette) *Plot {
	steps := status.GetImprovements()
	if len(steps) == 0 {
		return nil
	}
	points := make([]point, len(steps))
	for i, step := range steps {
		points[i] = point{costOf(status, step), step.GetValue()}
	}
	last := points[len(points)-1]
	unit, end := unitOf(status), max(costOf(status, status), last.x)
	x, xTitle := unit.linearAxis(end), unit.name
	// A start solution costs nothing, and has no place on a logarithmic axis.
	paid := points[max(slices.IndexFunc(points, func(at point) bool { return at.x > 0 }), 0)].x
	if start := max(paid, leastCost); paid > 0 && end >= logarithmicSpan*start {
		x, xTitle = unit.logAxis(start, end), unit.name+", log scale"
	}
	first := firstOnScale(points)
	plot := newPlot("best value", xTitle, x, valueAxis(points[first].y, last.y))

	var stairs []point
	for i, at := range points[first:] {
		if i > 0 {
			stairs = append(stairs, point{at.x, stairs[len(stairs)-1].y})
		} else if first > 0 {
			stairs = append(stairs, point{at.x, points[first-1].y})
		}
		stairs = append(stairs, at)
	}
	stairs = append(stairs, point{end, last.y})
	plot.draw("wash", "", append(stairs, point{end, plot.y.low}, point{points[first].x, plot.y.low}))
	plot.draw("line", "", stairs)
	for i := max(first, len(steps)-mostDots); i < len(steps); i++ {
		hint := fmt.Sprintf("%s after %s, by %s", spec.FormatValue(points[i].y), wording.Cost(status, points[i].x), steps[i].GetArm())
		plot.dot(palette(steps[i].GetArm()), hint, points[i])
	}
	if first > 0 {
		plot.Title += fmt.Sprintf(" (from %s, off the scale)", spec.FormatValue(points[0].y))
	}
	return plot
}

type spending interface {
	GetPulls() int64
	GetComputeSeconds() float64
}

func costOf(status *jackpotv1.StudyStatus, spent spending) float64 {
	if status.GetCostIsPulls() {
		return float64(spent.GetPulls())
	}
	return spent.GetComputeSeconds()
}

// firstOnScale skips early values that are so poor that they would flatten the rest.
func firstOnScale(points []point) int {
	const leastKept = 3
	best := points[len(points)-1].y
	for i := min(len(points)/2, len(points)-leastKept); i > 0; i-- {
		if math.Abs(points[i-1].y-best) > outlier*math.Abs(points[i].y-best) {
			return i
		}
	}
	return 0
}
