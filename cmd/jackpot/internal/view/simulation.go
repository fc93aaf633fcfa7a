package view

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/simulate"
)

// Simulation is the result of `jackpot simulate`, with its traces and policies as the user named them.
type Simulation struct {
	Traces, Policies []string
	Cells            []simulate.Cell
}

// JSON is the object that --json prints. Scripts rely on its names.
func (s Simulation) JSON() Object {
	return Object{"cells": objects(s.Cells, func(cell simulate.Cell) Object {
		bound := cell.Clairvoyant
		object := Object{
			"trace": s.Traces[cell.Trace], "policy": s.Policies[cell.Policy], "rounds": cell.Rounds,
			"mean_best": cell.MeanBest, "speedup": cell.Speedup, "left_out": cell.LeftOut,
			"clairvoyant": Object{"arm": bound.Arm, "mean_best": bound.MeanBest, "speedup": bound.Speedup},
		}
		if cell.Instance != "" {
			object["instance"] = cell.Instance
		}
		if cell.Recommends {
			object["pseudo_regret"], object["named_best"] = cell.Regret, cell.NamedBest
		}
		return object
	})}
}

// Text has a row for each cell, then each policy's summary.
func (s Simulation) Text(style terminal.Style) string {
	columns := []terminal.Column{{Title: "trace", Shrinks: true}, {Title: "rounds", Right: true}, {Title: "policy", Shrinks: true}}
	columns = append(columns, numberColumns("mean best", "speed-up", "clairvoyant")...)
	if slices.ContainsFunc(s.Cells, func(cell simulate.Cell) bool { return cell.Recommends }) {
		columns = append(columns, numberColumns("pseudo-regret", "best arm named")...)
	}
	names := withoutSharedFolder(s.Traces)
	var rows [][]string
	for _, cell := range s.Cells {
		row := []string{
			terminal.Line(strings.TrimSpace(names[cell.Trace] + " " + cell.Instance)), strconv.FormatFloat(cell.Rounds, 'f', -1, 64), terminal.Line(s.Policies[cell.Policy]),
			wording.Rounded(cell.MeanBest, 6), factor(cell.Speedup), factor(cell.Clairvoyant.Speedup), "", "",
		}
		if cell.LeftOut {
			row[4], row[5] = style.Faint("("+row[4]+")"), style.Faint("("+row[5]+")")
		}
		if cell.Recommends {
			row[6], row[7] = wording.Rounded(cell.Regret, 3), wording.Percent(cell.NamedBest)
		}
		rows = append(rows, row[:len(columns)])
	}
	return style.Table(columns, rows) + s.summary(style)
}

func (s Simulation) summary(style terminal.Style) string {
	speedups := make([][]float64, len(s.Policies)+1)
	for _, cell := range s.Cells {
		if cell.LeftOut {
			continue
		}
		speedups[cell.Policy] = append(speedups[cell.Policy], cell.Speedup)
		if cell.Policy == 0 {
			speedups[len(s.Policies)] = append(speedups[len(s.Policies)], cell.Clairvoyant.Speedup)
		}
	}
	var text strings.Builder
	kept := len(speedups[0])
	if kept > 0 {
		var rows [][]string
		for i, name := range slices.Concat(s.Policies, []string{"clairvoyant"}) {
			rows = append(rows, []string{terminal.Line(name), style.Bold(factor(geometricMean(speedups[i]))), factor(slices.Min(speedups[i]))})
		}
		columns := append([]terminal.Column{{Title: "over " + wording.Plural(int64(kept), "cell")}}, numberColumns("geometric mean", "worst cell")...)
		text.WriteString("\n" + style.Table(columns, rows))
	}
	if leftOut := len(s.Cells)/len(s.Policies) - kept; leftOut > 0 {
		text.WriteString("\n" + style.Wrap(fmt.Sprintf("Left out, in parentheses: %s where one arm almost surely reaches the trace's best value. "+
			"Record more pulls, or ask for fewer rounds.", wording.Plural(int64(leftOut), "cell")), 0) + "\n")
	}
	return text.String()
}

func numberColumns(titles ...string) []terminal.Column {
	columns := make([]terminal.Column, len(titles))
	for i, title := range titles {
		columns[i] = terminal.Column{Title: title, Right: true}
	}
	return columns
}

func factor(speedup float64) string { return strconv.FormatFloat(speedup, 'f', 2, 64) }

func geometricMean(numbers []float64) float64 {
	var logs float64
	for _, number := range numbers {
		logs += math.Log(number)
	}
	return math.Exp(logs / float64(len(numbers)))
}

func withoutSharedFolder(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		if filepath.Dir(path) != filepath.Dir(paths[0]) {
			return paths
		}
		names[i] = filepath.Base(path)
	}
	return names
}
