package words_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/jackpot-search/jackpot/internal/solvers/words"
)

// layout shows the words, with a bar before each that starts a line.
func layout(text string) string {
	var result strings.Builder
	for s := words.NewScanner(strings.NewReader(text)); !s.Done(); s.Next() {
		result.WriteString(map[bool]string{true: "|", false: " "}[s.OnNewLine()] + string(s.Word()))
	}
	return result.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "p cnf\n1 -2\nend\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, text := range []string{
		clean, "\uFEFF" + clean, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		"p cnf\r\n1 -2\r\nend\r\n", "p cnf\r1 -2\rend\r", "\n\n  p\tcnf \n\n\t1   -2\nend",
	} {
		if got := layout(text); got != "|p cnf|1 -2|end" {
			t.Errorf("%q reads as %q", text, got)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"skip this\r\n\r\n1.5\r\n":         `line 3: expected a count, a whole number, but found "1.5"`,
		"skip\r11":                         `line 2: a count is "11", but must be from 0 to 10`,
		"skip\n99999999999999999999":       "but must be from 0 to 10",
		"skip\n" + strings.Repeat("0", 99): "expected a count",
		strings.Repeat("-", 999) + "\n":    "line 1: the file ends where a count should follow",
	} {
		s := words.NewScanner(strings.NewReader(text))
		s.NextLine()
		if _, err := s.Int("a count", 0, 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func TestFailedReadIsNotAnEndOfFile(t *testing.T) {
	broken := errors.New("broken disk")
	s := words.NewScanner(io.MultiReader(strings.NewReader("first\n"), iotest.ErrReader(broken)))
	s.Next()
	if _, err := s.Int("a count", 0, 10); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
