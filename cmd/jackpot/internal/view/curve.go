package view

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	curveRows      = 4
	narrowestCurve = 36
	// A Braille character is a grid of dots.
	dotsAcross, dotsDown = 2, 4
	blankBraille         = '\u2800'
)

var brailleDots = [dotsDown][dotsAcross]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

// curve draws the best value against time, or against pulls where those are the study's only limit.
// The scale is logarithmic, since most gains come early.
func curve(style terminal.Style, status *jackpotv1.StudyStatus) string {
	steps := status.GetImprovements()
	if len(steps) < 2 {
		return ""
	}
	first, last := steps[0], steps[len(steps)-1]
	top, bottom := max(first.GetValue(), last.GetValue()), min(first.GetValue(), last.GetValue())
	labels := [curveRows]string{0: spec.FormatValue(top), curveRows - 1: spec.FormatValue(bottom)}
	margin := max(len(labels[0]), len(labels[curveRows-1]))
	width := style.Width - margin - 3
	at, label := (*jackpotv1.Improvement).GetElapsedSeconds, wording.Duration
	from, to := max(cmp.Or(at(first), at(steps[1])), 1e-3), status.GetElapsedSeconds()
	if status.GetCostIsPulls() {
		at = func(step *jackpotv1.Improvement) float64 { return float64(step.GetPulls()) }
		label = func(pulls float64) string { return wording.Cost(status, pulls) }
		from, to = max(at(first), 1), float64(status.GetPulls())
	}
	if width < narrowestCurve || to <= from {
		return ""
	}

	levels := make([]int, width*dotsAcross)
	step := 0
	for x := range levels {
		reached := from * math.Pow(to/from, float64(x)/float64(len(levels)-1))
		for x > 0 && step+1 < len(steps) && (at(steps[step+1]) <= reached || x == len(levels)-1) {
			step++
		}
		levels[x] = int(math.Round((top - steps[step].GetValue()) / (top - bottom) * (curveRows*dotsDown - 1)))
	}

	var text strings.Builder
	for row, cells := range plotSteps(levels) {
		fmt.Fprintf(&text, "%s%s\n", style.Faint(fmt.Sprintf("%*s │", margin, labels[row])), style.Accent(cells))
	}
	start, end := label(from), label(to)+" (log scale)"
	return text.String() + style.Faint(fmt.Sprintf("%*s  %s%*s", margin, "", start, width-len(start), end)) + "\n"
}

// plotSteps joins one level per column of dots into a line, and returns its rows of characters.
func plotSteps(levels []int) [curveRows]string {
	var rows [curveRows]string
	for row := range rows {
		cells := make([]rune, len(levels)/dotsAcross)
		for x, level := range levels {
			before := levels[max(x-1, 0)]
			for y := range dotsDown {
				if dot := row*dotsDown + y; min(before, level) <= dot && dot <= max(before, level) {
					cells[x/dotsAcross] |= blankBraille | brailleDots[y][x%dotsAcross]
				}
			}
		}
		rows[row] = strings.TrimRight(strings.ReplaceAll(string(cells), "\x00", " "), " ")
	}
	return rows
}
