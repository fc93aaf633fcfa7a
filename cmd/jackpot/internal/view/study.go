// Package view shows studies: live while they run, as a closing summary, and as JSON. Text that
// comes from users and solvers is made safe to print here.
package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// LeadingArms is how many rows of arms a summary has, unless all are asked for.
	LeadingArms = 10
	// AllArms asks for every arm, with its expected best.
	AllArms = math.MaxInt
	// widestLayout keeps bars and sentences readable on a wide terminal. Tables may use all of it.
	widestLayout = 100
	budgetBar    = 24
)

// Summary shows where a study stands, in at most armRows rows of arms: the budget, the best, where
// the budget went, and the verdict. It has pictures only on a terminal.
func Summary(style terminal.Style, study *jackpotv1.Study, armRows int) string {
	return summary(style, study, layout{arms: armRows, instances: math.MaxInt, curve: style.IsTerminal()})
}

// layout is how much of a study there is room for.
type layout struct {
	arms, instances int
	curve           bool
}

func summary(style terminal.Style, study *jackpotv1.Study, room layout) string {
	status := wording.Shown(study.GetStatus())
	prose := style
	prose.Width = min(style.Width, widestLayout)

	best := bestLines(prose, status)
	if set := status.GetSet(); set != nil {
		best = paragraphs(instancesTable(style, status, room.instances), setLines(prose, set))
	} else if room.curve {
		best += curve(prose, status)
	}
	return paragraphs(
		heading(prose, study)+spending(prose, status)+situation(prose, status),
		best,
		runningTable(style, status, (room.arms-1)/2+1),
		armsTable(style, status, room.arms)+setAside(prose, status)+reminder(prose, status),
		sentences(prose, append(recommendation(status), wording.Verdict(status)...)...),
	)
}

// paragraphs joins blocks of whole lines with blank lines, and leaves out empty ones.
func paragraphs(blocks ...string) string {
	var text strings.Builder
	for _, block := range blocks {
		if block != "" && text.Len() > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(block)
	}
	return text.String()
}

// sentences wraps each to the terminal, and leaves out empty ones.
func sentences(style terminal.Style, lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(style.Wrap(line, 0) + "\n")
		}
	}
	return text.String()
}

func heading(style terminal.Style, study *jackpotv1.Study) string {
	status := study.GetStatus()
	facts := []string{wording.Goal(status.GetGoal()), status.GetPolicy(), wording.Limits(status)}
	if status.GetState() == jackpotv1.State_STATE_RUNNING && status.GetWorkers() > 1 {
		facts = append(facts, wording.Plural(int64(status.GetWorkers()), "worker"))
	}
	return sentences(style, fmt.Sprintf("%s %s  %s",
		style.Bold(terminal.Line(wording.Title(study))), paintState(style, status.GetState()), style.Faint(strings.Join(facts, ", "))))
}

func paintState(style terminal.Style, state jackpotv1.State) string {
	paint := style.Accent
	switch state {
	case jackpotv1.State_STATE_FINISHED:
		paint = style.Good
	case jackpotv1.State_STATE_STOPPED:
		paint = style.Warn
	case jackpotv1.State_STATE_FAILED:
		paint = style.Bad
	}
	return paint(wording.State(state))
}

// spending is the budget's bar, the time left at the pace so far, and what has been spent.
func spending(style terminal.Style, status *jackpotv1.StudyStatus) string {
	spent := wording.Plural(status.GetPulls(), "pull")
	if cut := status.GetCounts().GetInterrupted(); cut > 0 {
		spent += fmt.Sprintf(" (and %s interrupted)", wording.Count(cut))
	}
	spent += " in " + wording.Duration(status.GetElapsedSeconds())
	running := status.GetState() == jackpotv1.State_STATE_RUNNING
	if (!running || status.Progress == nil) && len(status.GetRunning()) == 0 {
		spent += ", " + wording.Duration(status.GetComputeSeconds()) + " of compute"
	}
	if status.Progress == nil || status.GetState() == jackpotv1.State_STATE_FINISHED {
		return sentences(style, spent)
	}
	used := status.GetProgress()
	line := wording.Percent(used)
	if style.IsTerminal() {
		line = style.Bar(used, min(budgetBar, style.Width/4)) + " " + line
	} else {
		line += " of the budget"
	}
	line += ", " + spent
	if left, known := wording.TimeLeft(status); known {
		line += ", " + style.Bold(left+" left")
	}
	return sentences(style, line)
}

// situation says why the study ended, or what it waits for.
func situation(style terminal.Style, status *jackpotv1.StudyStatus) string {
	text := terminal.Text(status.GetMessage())
	switch {
	case text == "" || text == wording.State(status.GetState()):
		return ""
	case status.GetState() == jackpotv1.State_STATE_RUNNING:
		text = style.Warn(text)
	case status.GetState() == jackpotv1.State_STATE_FAILED:
		text = style.Bad(text)
	}
	return sentences(style, text)
}

func bestLines(style terminal.Style, status *jackpotv1.StudyStatus) string {
	line := wording.NoBest(status)
	if best := status.GetBest(); best != nil {
		line = style.Bold(style.Good(wording.Result(status.GetGoal(), best.GetValue())))
		if wording.HasValues(status.GetGoal()) {
			line = "best " + line
		}
		if wording.IsStart(best) {
			line += ", the start solution"
		} else {
			line += " by " + style.Bold(terminal.Line(best.GetArm())) +
				style.Faint(fmt.Sprintf(" after %s, seed %d", wording.Duration(best.GetElapsedSeconds()), best.GetSeed()))
		}
	}
	return sentences(style, line, wording.Bound(status), wording.RunnersUp(status), style.Warn(terminal.Line(wording.Caveat(status))))
}

func recommendation(status *jackpotv1.StudyStatus) []string {
	if advice := status.GetRecommendation(); advice != nil {
		return []string{fmt.Sprintf("Best on average: %s, with %s.", terminal.Line(advice.GetArm()), wording.Mean(advice))}
	}
	return nil
}
