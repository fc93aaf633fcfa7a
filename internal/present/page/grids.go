package page

import (
	"cmp"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// axisView is one key of one grid.
type axisView struct {
	*jackpotv1.AxisChart
	Grid string
	// HasTopPulls is set where the grid has some of the study's best pulls.
	HasTopPulls bool
	// Winner has the best value or, among equals, the best median. It is nil after a tie.
	Winner *jackpotv1.OptionStanding
}

func axesOf(status *jackpotv1.StudyStatus, charts *jackpotv1.Charts) []axisView {
	var axes []axisView
	for _, grid := range charts.GetGrids() {
		for _, axis := range grid.GetAxes() {
			ranked := rankOptions(status, axis.GetValues())
			if len(ranked) == 0 {
				continue
			}
			view := axisView{AxisChart: axis, Grid: grid.GetName()}
			view.HasTopPulls = slices.ContainsFunc(ranked, func(option *jackpotv1.OptionStanding) bool { return option.GetTopShare() > 0 })
			if len(ranked) == 1 || compareOptions(status, ranked[0], ranked[1]) != 0 {
				view.Winner = ranked[0]
			}
			axes = append(axes, view)
		}
	}
	return axes
}

// rankOptions lists the options that gave a value, best first.
func rankOptions(status *jackpotv1.StudyStatus, options []*jackpotv1.OptionStanding) []*jackpotv1.OptionStanding {
	ranked := slices.DeleteFunc(slices.Clone(options), func(option *jackpotv1.OptionStanding) bool { return option.Best == nil })
	slices.SortFunc(ranked, func(a, b *jackpotv1.OptionStanding) int { return compareOptions(status, a, b) })
	return ranked
}

func compareOptions(status *jackpotv1.StudyStatus, a, b *jackpotv1.OptionStanding) int {
	sign := -spec.Sign(status.GetGoal())
	return cmp.Or(cmp.Compare(sign*a.GetBest(), sign*b.GetBest()), cmp.Compare(sign*a.GetMedian(), sign*b.GetMedian()))
}
