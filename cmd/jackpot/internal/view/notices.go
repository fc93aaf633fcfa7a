package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// noticesInFull is how many of a family's notices come with their command and output: one
	// mistake in a grid hits all of its arms.
	noticesInFull = 2
)

// Notices shows each of a study's notices once. The zero value has shown none.
type Notices struct {
	seen     map[noticeKey]bool
	detailed map[noticeKey]int
}

type noticeKey struct {
	kind              jackpotv1.NoticeKind
	arm, worker, text string
}

// Unseen returns the text of the notices that no earlier call has returned.
func (n *Notices) Unseen(style terminal.Style, status *jackpotv1.StudyStatus) string {
	if n.seen == nil {
		n.seen, n.detailed = map[noticeKey]bool{}, map[noticeKey]int{}
	}
	var text strings.Builder
	for _, notice := range status.GetNotices() {
		key := noticeKey{notice.GetKind(), notice.GetArm(), notice.GetWorker(), notice.GetText()}
		if n.seen[key] {
			continue
		}
		n.seen[key] = true
		text.WriteString(sentences(style, noticeText(style, notice)))
		key.arm = cmp.Or(wording.ArmNamed(status, key.arm).GetFamily(), key.arm)
		if n.detailed[key]++; n.detailed[key] <= noticesInFull {
			text.WriteString(noticeDetails(style, notice))
		}
	}
	return text.String()
}

// Hint shows a likely mistake that is known before the study starts.
func Hint(style terminal.Style, text string) string {
	return sentences(style, noticeText(style, &jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Text: text}))
}

// reminder repeats the most serious notice on a terminal, where the summary may push the notices off the screen.
func reminder(style terminal.Style, status *jackpotv1.StudyStatus) string {
	notices := status.GetNotices()
	if len(notices) == 0 || !style.IsTerminal() {
		return ""
	}
	gravest := wording.ErrorsFirst(notices)[0]
	more := " (see above)"
	if len(notices) > 1 {
		more = fmt.Sprintf(" (1 of %d above)", len(notices))
	}
	first, _, _ := strings.Cut(noticeText(style, gravest), "\n")
	return ansi.Truncate(first, style.Width-len(more), "…") + style.Faint(more) + "\n"
}

func noticeText(style terminal.Style, notice *jackpotv1.Notice) string {
	line := style.Bad("error: ")
	if notice.GetKind() == jackpotv1.NoticeKind_NOTICE_KIND_HINT {
		line = style.Warn("hint: ")
	}
	var where []string
	if arm := notice.GetArm(); arm != "" {
		where = append(where, "arm "+style.Bold(terminal.Line(arm)))
	}
	if instance := notice.GetInstance(); instance != "" {
		where = append(where, "on instance "+terminal.Line(instance))
	}
	if notice.GetKind() == jackpotv1.NoticeKind_NOTICE_KIND_WORKER {
		where = append(where, "on worker "+terminal.Line(notice.GetWorker()))
	}
	if len(where) > 0 {
		line += strings.Join(where, " ") + ": "
	}
	return line + terminal.Text(notice.GetText())
}

func noticeDetails(style terminal.Style, notice *jackpotv1.Notice) string {
	var text string
	if command := notice.GetCommand(); command != "" {
		text += "  " + style.Faint("$ ") + terminal.Text(command) + "\n"
	}
	if output := wording.Excerpt(notice.GetOutput()); output != "" {
		text += terminal.Indent("  "+style.Faint("| "), output) + "\n"
	}
	return text
}
