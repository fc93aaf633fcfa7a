package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	shareBar   = 8
	bestColumn = 3
	// narrowestWithBars is the terminal's width below which names need the bars' room.
	narrowestWithBars = 72
	// shownReasons is how many reasons for setting arms aside are spelled out.
	shownReasons = 3
)

var armColumns = []terminal.Column{
	{Title: "arm", Shrinks: true}, {Title: "share", Right: true}, {Title: "pulls", Right: true},
	{Title: "best", Right: true}, {Title: "median", Right: true}, {Title: "errors", Right: true},
}

// armsTable adds up, in its last row, the arms that are beyond the limit.
func armsTable(style terminal.Style, status *jackpotv1.StudyStatus, limit int) string {
	if status.GetPulls()+status.GetCounts().GetInterrupted() == 0 && limit != AllArms {
		return ""
	}
	winner := status.GetBest().GetArm()
	arms := wording.RankArms(status)
	if len(arms) > limit {
		arms = append(arms[:limit-1], addUp(arms[limit-1:], status.GetGoal()))
	}

	columns := armColumns
	switch {
	case !wording.HasValues(status.GetGoal()):
		columns = slices.Delete(slices.Clone(columns), bestColumn, bestColumn+2)
	case limit == AllArms && slices.ContainsFunc(arms, func(arm *jackpotv1.ArmStatus) bool { return arm.GetExpectedBest() != nil }):
		columns = append(slices.Clip(columns), terminal.Column{Title: "expected best"})
	}
	rows := make([][]string, len(arms))
	for i, arm := range arms {
		cells := armCells(style, arm, arm.GetName() == winner)
		for _, column := range columns {
			rows[i] = append(rows[i], cells[column.Title])
		}
	}
	return style.Table(columns, rows)
}

func addUp(arms []*jackpotv1.ArmStatus, goal jackpotv1.Goal) *jackpotv1.ArmStatus {
	sum := &jackpotv1.ArmStatus{Name: "(" + wording.Plural(int64(len(arms)), "more arm") + ")", Counts: &jackpotv1.Counts{}}
	for _, arm := range arms {
		sum.Share += arm.GetShare()
		sum.Pulls += arm.GetPulls()
		sum.Counts.Error += arm.GetCounts().GetError()
		if arm.Best != nil && (sum.Best == nil || spec.Better(goal, *arm.Best, *sum.Best)) {
			sum.Best = arm.Best
		}
	}
	return sum
}

// armCells has a cell for each column's title.
func armCells(style terminal.Style, arm *jackpotv1.ArmStatus, winner bool) map[string]string {
	name := terminal.Line(arm.GetName())
	share := wording.Percent(arm.GetShare())
	if style.Width >= narrowestWithBars {
		share = fmt.Sprintf("%s %4s", style.Bar(arm.GetShare(), shareBar), share)
	}
	best, median, failures := style.Faint("-"), style.Faint("-"), style.Faint("0")
	if arm.Best != nil {
		best = spec.FormatValue(*arm.Best)
	}
	if arm.Median != nil {
		median = wording.Beside(*arm.Median, arm.GetBest())
	}
	if count := arm.GetCounts().GetError(); count > 0 {
		failures = style.Bad(wording.Count(count))
	}
	if winner {
		name, best = style.Bold(name), style.Bold(style.Good(best))
	}
	return map[string]string{
		"arm": name, "share": share, "pulls": wording.Count(arm.GetPulls()), "best": best, "median": median, "errors": failures,
		"expected best": cmp.Or(wording.ExpectedBest(arm), style.Faint("-")),
	}
}

// setAside names the arms that get no pulls, with one line for those that share a reason.
func setAside(style terminal.Style, status *jackpotv1.StudyStatus) string {
	var reasons []string
	names := map[string][]string{}
	for _, arm := range status.GetArms() {
		if reason := arm.GetSetAside(); reason != "" {
			if names[reason] == nil {
				reasons = append(reasons, reason)
			}
			names[reason] = append(names[reason], arm.GetName())
		}
	}
	var lines []string
	for _, reason := range reasons[:min(len(reasons), shownReasons)] {
		who := names[reason][0]
		if others := len(names[reason]) - 1; others > 0 {
			who += " and " + wording.Plural(int64(others), "other")
		}
		lines = append(lines, style.Warn("set aside: ")+terminal.Line(who+": "+reason))
	}
	if hidden := len(reasons) - shownReasons; hidden > 0 {
		lines = append(lines, style.Warn("set aside: ")+"more arms, for "+wording.Plural(int64(hidden), "other reason"))
	}
	return sentences(style, lines...)
}
