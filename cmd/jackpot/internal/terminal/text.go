// Package terminal puts text on a terminal: it strips control codes from what users and solvers wrote, and lays out
// colours, tables and a region that is redrawn in place. It never queries the terminal.
package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/jackpot-search/jackpot/internal/present/wording"
)

// Text makes foreign text safe to print, and keeps its lines and tabs.
func Text(text string) string { return wording.Printable(text) }

var spaces = strings.NewReplacer("\n", " ", "\t", " ")

// Line is Text on one line, for names and the cells of tables.
func Line(text string) string {
	return spaces.Replace(Text(text))
}

// Indent puts a prefix before each line, and drops the line ends at the end.
func Indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}

// Shorten cuts text to a width in cells. It takes out the middle, since the arms of a grid differ
// at the end of their names.
func Shorten(text string, width int) string {
	whole := ansi.StringWidth(text)
	if whole <= width {
		return text
	}
	head := ansi.Truncate(text, max(width-1, 0)/3, "") + "…"
	room := width - ansi.StringWidth(head)
	tail := ansi.TruncateLeft(text, whole-room, "")
	if ansi.StringWidth(tail) > room {
		// The cut fell inside a wide character.
		tail = ansi.TruncateLeft(text, whole-room+1, "")
	}
	return head + tail
}
