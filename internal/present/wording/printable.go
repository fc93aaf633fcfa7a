package wording

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Printable makes foreign text fit to show, and keeps its lines and tabs. Escape sequences are
// dropped; other control characters, and bytes that are not UTF-8, become U+FFFD.
func Printable(text string) string {
	lines := strings.Split(lineEnds.Replace(strings.ToValidUTF8(text, "\uFFFD")), "\n")
	for i, line := range lines {
		// Line by line, so that a sequence which never ends cannot swallow the rest.
		lines[i] = strings.Map(replaceControl, ansi.Strip(line))
	}
	return strings.Join(lines, "\n")
}

func replaceControl(r rune) rune {
	if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return unicode.ReplacementChar
	}
	return r
}
