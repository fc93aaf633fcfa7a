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
		{Title: "running", Shrinks: true}, {Title: "instance", Shrinks: true}, {Title: "seed", Right: true}, {Title: "worker", Shrinks: true},
		{Title: "for", Right: true}, {Title: "value", Right: true}, {Title: "curve"},
	}
)

// runningTable lists the pulls that are under way, in at most limit rows.
func runningTable(style terminal.Style, status *jackpotv1.StudyStatus, limit int) string {
	pulls := status.GetRunning()
	rows := make([]row, min(len(pulls), limit))
	for i, pull := range pulls[:len(rows)] {
		rows[i] = row{
			"running": terminal.Line(pull.GetArm()), "instance": terminal.Line(pull.GetInstance()), "seed": strconv.Itoa(int(pull.GetSeed())),
			"worker": terminal.Line(pull.GetWorker()), "for": wording.Duration(pull.GetSeconds()), "value": spell(pull.Value, spec.FormatValue),
		}
		if style.Width >= narrowestWithBars {
			rows[i]["curve"] = style.Accent(sparkline(pull))
		}
	}
	return table(style, runningColumns, rows) + more(style, len(pulls)-len(rows)+int(status.GetOmittedRunning()), "more pull")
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
