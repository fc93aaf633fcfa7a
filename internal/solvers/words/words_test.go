package words_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/jackpot-search/jackpot/internal/must"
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

func TestCompressedFilesAreReadWholeOrRefused(t *testing.T) {
	failure := func(file []byte) error {
		s := words.NewScanner(bytes.NewReader(file))
		for !s.Done() {
			s.Next()
		}
		return s.Err()
	}
	for _, digits := range []string{ // From zlib, liblzma and libbzip2.
		"1f8b08000000000002032b5048ce4be33254d035e202004ae3c9320b000000",
		"fd377a585a000004e6d6b446020021010c0000008f98419c01000a7020636e660a31202d320a0000f311adbc34a426b30001230bc21bfd091fb6f37d010000000004595a",
		"425a6831314159265359192629de00000559800010400230000901400020002201e93420c98840c15b7be2ee48a70a120324c53bc0",
	} {
		file, err := hex.DecodeString(digits)
		must.Succeed(t, err)
		if got := layout(string(file)); got != "|p cnf|1 -2" || failure(file) != nil {
			t.Errorf("%q reads as %q: %v", file, got, failure(file))
		}
		for length := 8; length < len(file); length++ {
			if err := failure(file[:length]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("%d bytes of %.6q: %v", length, file, err)
			}
		}
	}
	if err := failure([]byte("PK\x03\x04")); err == nil || !strings.Contains(err.Error(), "zip: unpack it") {
		t.Errorf("got %v", err)
	}
}
