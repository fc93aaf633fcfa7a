package terminal

import (
	"bufio"
	"fmt"
	"os"
	"testing"

	"github.com/creack/pty"
)

// openTerminal returns a program's end of a terminal of 10 by 3 cells, and the screen's end.
func openTerminal(t *testing.T) (program, screen *os.File) {
	t.Helper()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	screen, program, err := pty.Open()
	if err == nil {
		err = pty.Setsize(screen, &pty.Winsize{Cols: 10, Rows: 3})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		program.Close()
		screen.Close()
	})
	return program, screen
}

func TestStyleFollowsTheEnvironment(t *testing.T) {
	program, _ := openTerminal(t)
	for _, step := range []struct {
		variable, value string
		want            Style
	}{
		{"TERM", "xterm", Style{Width: 10, Height: 3, Color: true}},
		{"NO_COLOR", "1", Style{Width: 10, Height: 3}},
		{"TERM", "dumb", Style{}},
	} {
		t.Setenv(step.variable, step.value)
		if got := StyleOf(program); got != step.want {
			t.Errorf("with %s=%s: got %+v", step.variable, step.value, got)
		}
	}
}

func TestRegionFitsTheScreenAndStaysBelowWhatIsWritten(t *testing.T) {
	program, screen := openTerminal(t)
	region := NewRegion(program)
	region.Draw("far too long a line\ntwo\nthree\n")
	fmt.Fprintln(region, "news")
	region.Draw("")
	fmt.Fprint(program, "$")

	const frame, erase = "far too l…\r\ntwo\r\n", "\r\x1b[2A\x1b[2K\x1b[B\x1b[J\x1b[A"
	got, err := bufio.NewReader(screen).ReadString('$')
	if want := frame + erase + "news\r\n" + frame + erase + "$"; got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
