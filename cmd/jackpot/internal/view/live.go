package view

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	frameInterval = 125 * time.Millisecond
	// briefWait is how long a study must wait before a plain line says so. Every study waits a moment
	// for its first worker.
	briefWait = 400 * time.Millisecond
	// runningInterval is the least time between two plain lines about running pulls.
	runningInterval = 2 * time.Second
	// longestSilence is how long a study that runs pulls may go without news before that is said.
	longestSilence = 5 * time.Second
	// fewestArmRows is the size to which the table shrinks on a low terminal before the curve goes.
	fewestArmRows = 4
)

// Live shows a running study: on a terminal as a summary that is redrawn, and elsewhere as one
// plain line per improvement. Notices are printed as they come. It is safe for concurrent use.
type Live struct {
	region *terminal.Region
	done   chan struct{}
	frames sync.WaitGroup

	mu      sync.Mutex
	study   *jackpotv1.Study
	updated time.Time
	notices Notices
	// printedBest is the last best that plain lines have given.
	printedBest *float64
	// printedRunning is the last value of a running pull that they have given, at progressPrinted.
	printedRunning  *float64
	progressPrinted time.Time
	// printedSet is their last line on a set.
	printedSet string
	// wait is why nothing happens just now, and waitPrinted whether plain lines have said so.
	wait        string
	waitSince   time.Time
	waitPrinted bool
}

// StartLive shows a study from the given state on, until Close.
func StartLive(region *terminal.Region, study *jackpotv1.Study) *Live {
	live := &Live{region: region, done: make(chan struct{})}
	if !region.Style().IsTerminal() {
		fmt.Fprint(region, heading(terminal.Style{}, study))
	}
	if steps := study.GetStatus().GetImprovements(); len(steps) > 1 {
		// Of the improvements before this moment, print only the last.
		live.printedBest = &steps[len(steps)-2].Value
	}
	live.Update(study)
	live.frames.Go(live.drawFrames)
	return live
}

// Update shows a newer state.
func (l *Live) Update(study *jackpotv1.Study) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.study, l.updated = study, time.Now()
	status, style := wording.Shown(study.GetStatus()), l.region.Style()
	news := l.notices.Unseen(style, status)
	if !style.IsTerminal() {
		news += l.improvements(status) + l.progressLine(status)
	}
	if news != "" {
		fmt.Fprint(l.region, news)
	}
	if status.GetState() == jackpotv1.State_STATE_RUNNING {
		l.setWait(status.GetMessage())
	} else {
		l.setWait("")
	}
}

// Wait shows why there is no news, until an Update gives another reason or none.
func (l *Live) Wait(reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setWait(reason)
}

// Close clears the redrawn part, to make room for the result.
func (l *Live) Close() {
	close(l.done)
	l.frames.Wait()
	l.region.Draw("")
}

func (l *Live) setWait(reason string) {
	if reason != l.wait {
		l.wait, l.waitSince, l.waitPrinted = reason, time.Now(), false
	}
}

func (l *Live) improvements(status *jackpotv1.StudyStatus) string {
	var lines strings.Builder
	for _, step := range status.GetImprovements() {
		if l.printedBest == nil || spec.Better(status.GetGoal(), step.GetValue(), *l.printedBest) {
			l.printedBest = &step.Value
			fmt.Fprintf(&lines, "%7s  best %s by %s", wording.Duration(step.GetElapsedSeconds()), spec.FormatValue(step.GetValue()), terminal.Line(step.GetArm()))
			if step.GetPulls() > 0 {
				lines.WriteString(" at pull " + wording.Count(step.GetPulls()))
			}
			lines.WriteByte('\n')
		}
	}
	return lines.String()
}

// progressLine tells of a set's progress, or of a running pull that is ahead of every value printed so far.
func (l *Live) progressLine(status *jackpotv1.StudyStatus) string {
	if time.Since(l.progressPrinted) < runningInterval {
		return ""
	}
	if set := status.GetSet(); set.GetStarted() > 0 && wording.SetProgress(set) != l.printedSet {
		l.printedSet, l.progressPrinted = wording.SetProgress(set), time.Now()
		return fmt.Sprintf("%7s  %s\n", wording.Duration(status.GetElapsedSeconds()), l.printedSet)
	}
	if len(status.GetRunning()) == 0 || status.GetSet() != nil {
		return ""
	}
	leader := status.GetRunning()[0]
	beats := func(told *float64) bool {
		return told == nil || spec.Better(status.GetGoal(), leader.GetValue(), *told)
	}
	if leader.Value == nil || !beats(l.printedBest) || !beats(l.printedRunning) {
		return ""
	}
	l.printedRunning, l.progressPrinted = leader.Value, time.Now()
	return fmt.Sprintf("%7s  %s is running, and has reached %s\n",
		wording.Duration(status.GetElapsedSeconds()), terminal.Line(leader.GetArm()), spec.FormatValue(leader.GetValue()))
}

// drawFrames draws at its own pace, however often the study changes.
func (l *Live) drawFrames() {
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.done:
			return
		case <-ticker.C:
			l.draw()
		}
	}
}

func (l *Live) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wait == "" && time.Since(l.updated) > longestSilence {
		l.setWait("the coordinator does not answer; this is the last known state")
	}
	if style := l.region.Style(); style.IsTerminal() {
		l.region.Draw(frame(style, l.study, l.wait))
	} else if l.wait != "" && !l.waitPrinted && time.Since(l.waitSince) > briefWait {
		l.waitPrinted = true
		fmt.Fprintln(l.region, terminal.Text(l.wait))
	}
}

// frame is the fullest summary that fits the terminal's height.
func frame(style terminal.Style, study *jackpotv1.Study, wait string) string {
	var footer string
	if wait != "" && wait != study.GetStatus().GetMessage() {
		footer = sentences(style, style.Warn(terminal.Text(wait)))
	}
	fits := func(text string) bool { return strings.Count(text, "\n") < style.Height }
	for rows := LeadingArms; rows >= fewestArmRows; rows-- {
		if text := paragraphs(summary(style, study, layout{arms: rows, instances: rows, curve: true}), footer); fits(text) {
			return text
		}
	}
	return paragraphs(summary(style, study, layout{arms: fewestArmRows}), footer)
}
