package terminal

import (
	"io"
	"os"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Style is what an output can show. The zero value suits a pipe: no colour and no limit on size.
type Style struct {
	// Width and Height are in cells, and zero off a terminal.
	Width, Height int
	Color         bool
}

// StyleOf looks at an output as it is now, and honours NO_COLOR and TERM=dumb.
func StyleOf(out io.Writer) Style {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return Style{}
	}
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return Style{}
	}
	if width == 0 || height == 0 {
		// A pseudo-terminal that nobody gave a size.
		width, height = 80, 24
	}
	return Style{Width: width, Height: height, Color: os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether the output can be redrawn.
func (s Style) IsTerminal() bool { return s.Width > 0 }

// Bold marks what to read first.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Faint marks labels and asides.
func (s Style) Faint(text string) string { return s.paint("2", text) }

// Bad marks errors.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Good marks the best.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Warn marks hints and waits.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Accent marks bars and curves.
func (s Style) Accent(text string) string { return s.paint("36", text) }

func (s Style) paint(attribute, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + attribute + "m" + text + ansi.ResetStyle
}

// Wrap breaks text into lines that fit after an indent. Off a terminal it leaves lines whole.
func (s Style) Wrap(text string, indent int) string {
	return ansi.Wrap(text, s.Width-indent, "")
}
