package terminal

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
)

func TestTextDisarms(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 漢字\tend\n":           "plain é 漢字\tend\n",
		"\x1b[31mred\x1b[0m":          "red",
		"\x1b]0;title\aafter":         "after",
		"\x1b]52;c;never ends\nnext":  "\nnext",
		"10%\r20%\r\ndone":            "10%\n20%\ndone",
		"bell\a back\b nul\x00":       "bell� back� nul�",
		"csi \u009b2J bidi \u202eabc": "csi �2J bidi �abc",
		"latin \xe9!":                 "latin �!",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("\x1b\x1b[[31m\x1bP\x9b\n\u0085é")
	f.Add("\x1b]0;\u2713\x1b\\\x1b(\u00e9")
	f.Fuzz(func(t *testing.T, text string) {
		if line := Line(text); !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Errorf("Line(%q) = %q", text, line)
		}
	})
}

func TestShortenKeepsBothEnds(t *testing.T) {
	if got, want := Shorten("gpmetis/ctype=shem/niter=50", 16), "gpmet…m/niter=50"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTableFitsAndAligns(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		style := Style{Width: rapid.IntRange(20, 80).Draw(t, "width"), Color: rapid.Bool().Draw(t, "color")}
		var rows [][]string
		for _, name := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab/é漢🎰")), 1, 100, -1), 1, 5).Draw(t, "names") {
			rows = append(rows, []string{style.Bold(name), "12"})
		}
		table := style.Table([]Column{{Title: "arm", Shrinks: true}, {Title: "pulls", Right: true}}, rows)
		lines := strings.Split(strings.TrimSuffix(table, "\n"), "\n")
		for _, line := range lines {
			if width := ansi.StringWidth(line); width > style.Width || width != ansi.StringWidth(lines[0]) {
				t.Fatalf("a line has width %d:\n%s", width, table)
			}
		}
	})
}

func TestRegionOffATerminalShowsOnlyWhatIsWritten(t *testing.T) {
	var out bytes.Buffer
	region := NewRegion(&out)
	region.Draw("progress\n")
	if _, err := region.Write([]byte("news\n")); err != nil || out.String() != "news\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
