package protocol

import (
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// These bounds keep a report, and a status with all its notices, within one gRPC message.
const (
	maxTextBytes   = 1 << 10
	maxOutputBytes = 3 << 10
)

// Clip makes any text fit for a message: short, and valid UTF-8. Clipping twice changes nothing.
func Clip(text string) string { return clip(text, maxTextBytes) }

// ClipNotice clips a notice's texts in place.
func ClipNotice(notice *jackpotv1.Notice) {
	notice.Text, notice.Command, notice.Output = Clip(notice.GetText()), Clip(notice.GetCommand()), clip(notice.GetOutput(), maxOutputBytes)
}

// clip keeps both ends, since the cause comes first in an error and last in a solver's output.
func clip(text string, limit int) string {
	const gap = " … "
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
