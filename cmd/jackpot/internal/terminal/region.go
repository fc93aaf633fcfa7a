package terminal

import (
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// Region is the last lines of a terminal, redrawn in place. What is written to it as an io.Writer
// scrolls by above them. Off a terminal only that is shown. It leaves the cursor visible and the
// terminal's modes alone, so a killed process has nothing to restore. It is safe for concurrent use.
type Region struct {
	out io.Writer

	mu    sync.Mutex
	lines []string
}

// NewRegion returns an empty region at the cursor of out.
func NewRegion(out io.Writer) *Region { return &Region{out: out} }

// Style is the style of the region's output as it is now.
func (r *Region) Style() Style { return StyleOf(r.out) }

// Draw replaces the region's text, cut to the terminal's size. An empty text clears it.
func (r *Region) Draw(text string) {
	style := r.Style()
	if !style.IsTerminal() {
		return
	}
	var lines []string
	for line := range strings.Lines(text) {
		// The cursor cannot go back up to a line that has scrolled off, nor count one that wrapped.
		if len(lines) < style.Height-1 {
			lines = append(lines, ansi.Truncate(strings.TrimSuffix(line, "\n"), style.Width, "…"))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Progress that cannot be shown is no reason to end a study.
	_ = r.replace("", lines)
}

// Write prints whole lines above the region.
func (r *Region) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.replace(string(text), r.lines); err != nil {
		return 0, err
	}
	return len(text), nil
}

// replace makes one write, which terminals show without flicker.
func (r *Region) replace(above string, lines []string) error {
	var frame strings.Builder
	if len(r.lines) > 0 {
		// Erasing from the very top makes some terminals push the whole screen into their history,
		// so the first line is erased on its own.
		frame.WriteString("\r" + ansi.CursorUp(len(r.lines)) + ansi.EraseEntireLine +
			ansi.CursorDown(1) + ansi.EraseScreenBelow + ansi.CursorUp(1))
	}
	frame.WriteString(above)
	for _, line := range lines {
		frame.WriteString(line + "\n")
	}
	r.lines = lines
	_, err := io.WriteString(r.out, frame.String())
	return err
}
