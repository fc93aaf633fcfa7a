package chart

import (
	"cmp"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// OtherArms stands for the arms that have no band of their own.
const OtherArms = "all other arms"

const (
	mostColumns = 24
	// A column of fewer pulls would show their order rather than the policy's choice.
	pullsPerColumn = 12
)

// Split stacks the arms' shares of the budget, in columns of equal cost. It is nil before the first pull.
func Split(status *jackpotv1.StudyStatus, split *jackpotv1.BudgetSplit, palette Palette) *Plot {
	periods := len(split.GetCosts())
	if periods == 0 {
		return nil
	}
	columns := int(min(mostColumns, max(1, status.GetPulls()/pullsPerColumn)))
	width := (periods + columns - 1) / columns
	// The last column takes the periods that are left over.
	var bounds []int
	for column := range periods / width {
		bounds = append(bounds, column*width)
	}
	bounds = append(bounds, periods)
	var ends []float64
	for _, bound := range bounds[1:] {
		ends = append(ends, split.GetCosts()[bound-1])
	}
	unit := unitOf(status)
	plot := newPlot("share of each period", unit.name, unit.linearAxis(ends[len(ends)-1]), shareAxis())

	// In the order of their colours, so that bands keep their places while the ranking changes.
	bands := slices.SortedStableFunc(slices.Values(split.GetSeries()), func(a, b *jackpotv1.SplitSeries) int {
		return cmp.Compare(palette(a.GetArm()), palette(b.GetArm()))
	})
	stacked := make([]float64, len(ends))
	for _, band := range bands {
		floor := outline(ends, stacked)
		for column := range stacked {
			stacked[column] += ShareOf(split, band, bounds[column], bounds[column+1])
		}
		slices.Reverse(floor)
		plot.draw("area "+palette(band.GetArm()), cmp.Or(band.GetArm(), OtherArms), append(outline(ends, stacked), floor...))
	}
	for _, end := range ends[:len(ends)-1] {
		plot.draw("gap", "", []point{{end, 0}, {end, 1}})
	}
	return plot
}

// ShareOf is a band's share of the periods from one up to, but not including, another.
func ShareOf(split *jackpotv1.BudgetSplit, band *jackpotv1.SplitSeries, from, to int) float64 {
	var own, all, start float64
	for period, end := range split.GetCosts()[:to] {
		if period >= from {
			own, all = own+float64(band.GetShares()[period])*(end-start), all+(end-start)
		}
		start = end
	}
	if all == 0 {
		return 0
	}
	return min(own/all, 1)
}

// outline runs along the tops of columns of the given heights.
func outline(ends, heights []float64) []point {
	var points []point
	start := 0.0
	for column, end := range ends {
		points, start = append(points, point{start, heights[column]}, point{end, heights[column]}), end
	}
	return points
}
