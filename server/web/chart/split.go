package chart

import (
	"cmp"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// OtherArms stands for the arms that have no band of their own.
const OtherArms = "all other arms"

// Split stacks the arms' shares of each period of the budget. It is nil before the first pull.
func Split(status *jackpotv1.StudyStatus, split *jackpotv1.BudgetSplit, palette Palette) *Plot {
	ends := split.GetCosts()
	if len(ends) == 0 {
		return nil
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
		for period, share := range band.GetShares() {
			stacked[period] += float64(share)
		}
		slices.Reverse(floor)
		plot.draw("area "+palette(band.GetArm()), cmp.Or(band.GetArm(), OtherArms), append(outline(ends, stacked), floor...))
	}
	return plot
}

// outline runs along the tops of columns of the given heights.
func outline(ends, heights []float64) []point {
	var points []point
	start := 0.0
	for period, end := range ends {
		points, start = append(points, point{start, heights[period]}, point{end, heights[period]}), end
	}
	return points
}
