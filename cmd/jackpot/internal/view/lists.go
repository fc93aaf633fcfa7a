package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Studies lists studies, one to a row.
func Studies(style terminal.Style, studies []*jackpotv1.Study) string {
	rows := make([][]string, len(studies))
	for i, study := range studies {
		status := study.GetStatus()
		rows[i] = []string{
			terminal.Line(study.GetName()), paintState(style, status.GetState()), cmp.Or(spell(status.Progress, wording.Percent), "-"),
			wording.Count(status.GetPulls()), cmp.Or(wording.Headline(status), "-"), terminal.Line(status.GetBest().GetArm()),
		}
	}
	return style.Table([]terminal.Column{
		{Title: "study", Shrinks: true}, {Title: "state"}, {Title: "budget", Right: true},
		{Title: "pulls", Right: true}, {Title: "best", Right: true}, {Title: "by arm", Shrinks: true},
	}, rows)
}

// Workers lists workers with their load, then the last error of each that has one.
func Workers(style terminal.Style, workers []*jackpotv1.WorkerStatus) string {
	rows := make([][]string, len(workers))
	var failures []string
	for i, worker := range workers {
		name, left := terminal.Line(worker.GetName()), cmp.Or(spell(worker.SecondsLeft, wording.Duration), "-")
		rows[i] = []string{
			name, fmt.Sprintf("%d/%d", worker.GetBusySlots(), worker.GetSlots()),
			wording.Count(worker.GetPulls()), wording.Count(worker.GetErrors()), wording.Duration(worker.GetComputeSeconds()),
			wording.Duration(worker.GetAttachedSeconds()), left, terminal.Line(strings.Join(worker.GetLabels(), ",")),
		}
		if worker.GetLastError() != "" {
			failures = append(failures, style.Bad("last error of "+name+": ")+terminal.Line(worker.GetLastError()))
		}
	}
	return paragraphs(style.Table([]terminal.Column{
		{Title: "worker", Shrinks: true}, {Title: "busy", Right: true}, {Title: "pulls", Right: true}, {Title: "errors", Right: true},
		{Title: "compute", Right: true}, {Title: "attached", Right: true}, {Title: "left", Right: true}, {Title: "labels", Shrinks: true},
	}, rows), sentences(style, failures...))
}
