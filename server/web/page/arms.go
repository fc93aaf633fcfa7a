package page

import (
	"cmp"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/web/chart"
)

const (
	// openArms rows show at first, and the others up to mostArms on request.
	openArms = 12
	mostArms = 200
)

type armTable struct {
	Rows    []armRow
	Spreads *chart.Spreads
	// Folded rows are hidden at first, and Omitted arms have none.
	Folded, Omitted int
	LowerIsBetter   bool
}

type armRow struct {
	*jackpotv1.ArmStatus
	Colour        string
	Holds, Folded bool
	Spread        *chart.Spread
}

// newArmTable lists the arm that holds the best value, then the others by their share.
func newArmTable(status *jackpotv1.StudyStatus, charts *jackpotv1.Charts, palette chart.Palette) armTable {
	holder := status.GetBest().GetArm()
	rank := func(arm *jackpotv1.ArmStatus) float64 {
		if arm.GetName() == holder {
			return 2
		}
		return arm.GetShare()
	}
	arms := slices.SortedStableFunc(slices.Values(status.GetArms()), func(a, b *jackpotv1.ArmStatus) int { return cmp.Compare(rank(b), rank(a)) })

	table := armTable{Spreads: chart.Distributions(status, charts.GetDistributions()), LowerIsBetter: better(status, 0, 1)}
	arms, table.Omitted = head(arms, mostArms)
	_, table.Folded = head(arms, openArms)
	for i, arm := range arms {
		row := armRow{ArmStatus: arm, Colour: palette(arm.GetName()), Holds: arm.GetName() == holder, Folded: i >= openArms}
		if table.Spreads != nil {
			row.Spread = table.Spreads.ByArm[arm.GetName()]
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
