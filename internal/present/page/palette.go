package page

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/present/chart"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// colours is how many classes c0, c1, ... the style sheet has.
const colours = 8

// newPalette colours the arms that have a band in the split. An arm's place in the study picks its
// colour, not its rank, so that it mostly keeps it from one update to the next.
func newPalette(status *jackpotv1.StudyStatus, split *jackpotv1.BudgetSplit) chart.Palette {
	classes := map[string]string{}
	var taken [colours]bool
	for place, arm := range status.GetArms() {
		hasBand := slices.ContainsFunc(split.GetSeries(), func(band *jackpotv1.SplitSeries) bool { return band.GetArm() == arm.GetName() })
		if !hasBand || len(classes) == colours {
			continue
		}
		for taken[place%colours] {
			place++
		}
		taken[place%colours], classes[arm.GetName()] = true, "c"+strconv.Itoa(place%colours)
	}
	return func(arm string) string { return cmp.Or(classes[arm], "rest") }
}

type legendEntry struct {
	Name, Colour string
	// Lately is its share of the last quarter of the budget so far.
	Lately float64
}

func legendOf(split *jackpotv1.BudgetSplit, palette chart.Palette) []legendEntry {
	var legend []legendEntry
	for _, band := range split.GetSeries() {
		legend = append(legend, legendEntry{cmp.Or(band.GetArm(), chart.OtherArms), palette(band.GetArm()), lately(split, band)})
	}
	return legend
}

// lately is a band's share of the last quarter of the periods.
func lately(split *jackpotv1.BudgetSplit, band *jackpotv1.SplitSeries) float64 {
	periods := len(split.GetCosts())
	return chart.ShareOf(split, band, periods*3/4, periods)
}
