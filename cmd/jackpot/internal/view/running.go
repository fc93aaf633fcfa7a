package view

import (
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const sparkWidth = 16

var (
	sparks         = []rune("▁▂▃▄▅▆▇█")
	runningColumns = []terminal.Column{
		{Title: "running", Shrinks: true}, {Title: "seed", Right: true}, {Title: "worker", Shrinks: true}, {Title: "for", Right: true},
		{Title: "value", Right: true}, {},
	}
)

// runningTable lists the pulls that are under way, in at most limit rows.
func runningTable(style terminal.Style, status *jackpotv1.StudyStatus, limit int) string {
	pulls := status.GetRunning()
	if len(pulls) == 0 {
		return ""
	}
	columns := runningColumns
	if !wording.HasValues(status.GetGoal()) {
		columns = columns[:4]
	} else if style.Width < narrowestWithBars {
		columns = columns[:5]
	}
	var rows [][]string
	for _, pull := range pulls[:min(len(pulls), limit)] {
		value := style.Faint("-")
		if pull.Value != nil {
			value = spec.FormatValue(pull.GetValue())
		}
		rows = append(rows, []string{
			terminal.Line(pull.GetArm()), strconv.Itoa(int(pull.GetSeed())), terminal.Line(pull.GetWorker()),
			wording.Duration(pull.GetSeconds()), value, style.Accent(sparkline(pull)),
		}[:len(columns)])
	}
	table := style.Table(columns, rows)
	if more := len(pulls) - len(rows) + int(status.GetOmittedRunning()); more > 0 {
		table += style.Faint("("+wording.Plural(int64(more), "more pull")+")") + "\n"
	}
	return table
}

func sparkline(pull *jackpotv1.RunningPull) string {
	var line strings.Builder
	for _, level := range chart.RunLevels(pull, sparkWidth) {
		if level < 0 {
			line.WriteByte(' ')
		} else {
			line.WriteRune(sparks[min(int(level*float64(len(sparks))), len(sparks)-1)])
		}
	}
	return line.String()
}
