package view

import (
	"fmt"
	"slices"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	shareBar = 8
	// narrowestWithBars is the terminal's width below which names need the bars' room.
	narrowestWithBars = 72
	// shownReasons is how many reasons for setting arms aside are spelled out.
	shownReasons = 3
)

var armColumns = []terminal.Column{
	{Title: "arm", Shrinks: true}, {Title: "share", Right: true}, {Title: "pulls", Right: true},
	{Title: "best", Right: true}, {Title: "median", Right: true}, {Title: "solved", Right: true}, {Title: "wins", Right: true},
	{Title: "mean gap", Right: true}, {Title: "errors", Right: true}, {Title: "expected best"},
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

	rows := make([]row, len(arms))
	for i, arm := range arms {
		rows[i] = armRow(style, arm, arm.GetName() == winner)
		if limit == AllArms {
			rows[i]["expected best"] = wording.ExpectedBest(arm)
		}
		if status.GetSet() != nil && arm.GetFamily() != "" {
			rows[i]["solved"], rows[i]["wins"] = wording.Count(int64(arm.GetInstances())), wording.Count(int64(arm.GetWins()))
		}
	}
	var notes []string
	if len(status.GetRunning()) > 0 {
		notes = append(notes, style.Faint("(shares count only pulls that have ended)"))
	}
	if slices.ContainsFunc(rows, func(r row) bool { return r["expected best"] != "" }) {
		notes = append(notes, style.Faint("(expected best: of the arm alone, with "+wording.ExpectedBudget(status)+")"))
	}
	return table(style, armColumns, rows) + sentences(style, notes...)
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

func armRow(style terminal.Style, arm *jackpotv1.ArmStatus, winner bool) row {
	median := func(value float64) string { return wording.Beside(value, arm.GetBest()) }
	cells := row{
		"arm": terminal.Line(arm.GetName()), "share": wording.Percent(arm.GetShare()), "pulls": wording.Count(arm.GetPulls()),
		"best": wording.BestCell(arm.Best, arm.Unconfirmed), "median": spell(arm.Median, median),
		"mean gap": spell(arm.MeanGap, wording.Gap), "errors": style.Faint("0"),
	}
	if style.Width >= narrowestWithBars {
		cells["share"] = fmt.Sprintf("%s %4s", style.Bar(arm.GetShare(), shareBar), cells["share"])
	}
	if count := arm.GetCounts().GetError(); count > 0 {
		cells["errors"] = style.Bad(wording.Count(count))
	}
	if winner {
		cells["arm"], cells["best"] = style.Bold(cells["arm"]), style.Bold(style.Good(cells["best"]))
	}
	return cells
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
