package page

import (
	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// openArms rows show at first, and the others up to mostArms on request.
	openArms = 12
	mostArms = 200
)

type armTable struct {
	Rows    []armRow
	Spreads *chart.Spreads
	// Folded counts the arms that are hidden at first. Omitted of them have no row at all.
	Folded, Omitted int
	LowerIsBetter   bool
	// ExpectedBudget is what the column of expected bests is for.
	ExpectedBudget string
	// Running is set where pulls are under way, which the figures leave out.
	Running bool
	// Values, Expected and Set say which columns there are.
	Values, Expected, Set bool
}

type armRow struct {
	*jackpotv1.ArmStatus
	Colour            string
	FoundBest, Folded bool
	Spread            *chart.Spread
}

func newArmTable(status *jackpotv1.StudyStatus, charts *jackpotv1.Charts, palette chart.Palette) armTable {
	winner := status.GetBest().GetArm()
	arms := wording.RankArms(status)

	table := armTable{Spreads: chart.Distributions(status, charts.GetDistributions()), LowerIsBetter: spec.Better(status.GetGoal(), 0, 1)}
	table.Values, table.Running, table.ExpectedBudget = wording.HasValues(status.GetGoal()), len(status.GetRunning()) > 0, wording.ExpectedBudget(status)
	_, table.Folded = head(arms, openArms)
	arms, table.Omitted = head(arms, mostArms)
	for i, arm := range arms {
		row := armRow{ArmStatus: arm, Colour: palette(arm.GetName()), FoundBest: arm.GetName() == winner, Folded: i >= openArms}
		table.Expected = table.Expected || arm.GetExpectedBest() != nil
		if table.Spreads != nil {
			row.Spread = table.Spreads.ByArm[arm.GetName()]
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
