package output

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func compile(t rapid.TB, objective string) *Rules {
	rules, err := Compile(&jackpotv1.Arm{Objective: objective, Reject: "^BAD$", Complete: "^v "}, jackpotv1.Goal_GOAL_MINIMIZE)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func scan(rules *Rules, text []byte, chunkBytes int) *Scanner {
	scanner := rules.NewScanner(true)
	for chunk := range slices.Chunk(text, chunkBytes) {
		_, _ = scanner.Write(chunk)
	}
	scanner.End()
	return scanner
}

func TestLinesAsSolversPrintThem(t *testing.T) {
	rules := compile(t, "^cost {value}$")
	for _, text := range []string{
		"cost 93\ncost 94.1\ncost 93.5",
		"cost 1\r\ncost 93.5\r\n",
		"cost 1\rcost 2\rcost 93.5\rdone\n",
		"\x1b[1;32mcost \x1b[4m93.5\x1b(B\x1b[m\n",
		"\uFEFFcost 93.5\n",
		"\xff\xfe\x00\x1b\ncost 93.5\n\x80",
	} {
		for _, chunkBytes := range []int{1, 3, 100} {
			if got, err := rules.Read(scan(rules, []byte(text), chunkBytes)); err != nil || got.Value != 93.5 {
				t.Errorf("%q in chunks of %d: %+v, %v", text, chunkBytes, got, err)
			}
		}
	}
}

func TestAVeryLongLineIsSearchedWholeInBoundedMemory(t *testing.T) {
	const chunkBytes = 64 << 10
	loose, anchored := compile(t, "cost {value}"), compile(t, "cost {value}$")
	for offset := range 14 {
		text := []byte(strings.Repeat("x", maxLineBytes+chunkBytes-offset) + "cost -12.5e1 " + strings.Repeat("x", 4*maxLineBytes))
		scanner := scan(loose, text, chunkBytes)
		if got, err := loose.Read(scanner); err != nil || got.Value != -125 {
			t.Errorf("%d bytes before a cut: %v, %v", offset, got.Value, err)
		}
		if held := cap(scanner.lines.unended); held > 2*maxLineBytes {
			t.Errorf("held %d bytes", held)
		}
		if got, _ := anchored.Read(scan(anchored, text, chunkBytes)); got.HasValue {
			t.Errorf("%d bytes before a cut, $ matched at the cut", offset)
		}
	}
}

func TestCaptureReturnsWhatWasWritten(t *testing.T) {
	scratch := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		capture := NewCapture(scratch, MaxCaptureBytes)
		defer capture.Close()
		var want []byte
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 1000, 1<<20 - 1, 1 << 20}), 0, 3).Draw(t, "sizes") {
			chunk := bytes.Repeat([]byte{byte(i)}, size)
			want = append(want, chunk...)
			_, _ = capture.Write(chunk)
		}
		content, err := capture.Content(capture.Size)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(content); !bytes.Equal(got, want) || content.Size() != int64(len(want)) {
			t.Fatalf("got %d bytes of %d", len(got), len(want))
		}
	})
}

func FuzzChunksDoNotMatter(f *testing.F) {
	f.Add([]byte("cost 1\r\n\x1b[0mcost 2\rBAD\xff"), uint8(2))
	rules := compile(f, "cost {value}")
	f.Fuzz(func(t *testing.T, text []byte, chunkBytes uint8) {
		chunked := scan(rules, text, int(chunkBytes)+1)
		got, gotErr := rules.Read(chunked)
		want, wantErr := rules.Read(scan(rules, text, len(text)+1))
		if got.Value != want.Value || (gotErr == nil) != (wantErr == nil) || !utf8.ValidString(chunked.Tail.Excerpt()) {
			t.Errorf("got %+v, %v; in one piece %+v, %v", got, gotErr, want, wantErr)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for name, c := range map[string][2]string{
		"noise":         {"cost {value}", "iteration 1234 of the search, temperature 0.25, 17 moves\n"},
		"every line":    {"cost {value}", "iteration 1234 of the search, cost 250, 17 moves\n"},
		"near misses":   {"cost {value}", "iteration 1234 of the search, cost unknown, 17 moves\n"},
		"no literal":    {"^{value}$", "iteration 1234 of the search, temperature 0.25, 17 moves\n"},
		"coloured":      {"cost {value}", "\x1b[32miteration 1234\x1b[0m of the search, temperature 0.25\r"},
		"one long line": {"cost {value}", "x"},
	} {
		b.Run(name, func(b *testing.B) {
			chunk := bytes.Repeat([]byte(c[1]), 64<<10/len(c[1]))
			scanner := compile(b, c[0]).NewScanner(true)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = scanner.Write(chunk)
			}
		})
	}
}

func TestValueAndStdoutCountUpToTheLastCompleteLine(t *testing.T) {
	rules := compile(t, "^cost {value}$")
	property.Check(t, func(t *rapid.T) {
		var text, whole string
		var value, wholeValue float64
		for i := range rapid.IntRange(1, 12).Draw(t, "lines") {
			line := rapid.SampledFrom([]string{"cost", "v 1 2", "\x1b[1mv 3\x1b[m", "c log"}).Draw(t, "line")
			if line == "cost" {
				line, value = fmt.Sprint("cost ", i+1), float64(i+1)
			}
			if text += line + rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end"); strings.Contains(line, "v ") {
				whole, wholeValue = text, value
			}
		}
		scanner := rules.NewScanner(true)
		for chunk := range slices.Chunk([]byte(text+"v 4"), rapid.IntRange(1, 200).Draw(t, "chunk")) {
			_, _ = scanner.Write(chunk)
		}
		// A chunk may end between CR and LF.
		if got := text[:scanner.CompleteEnd]; got != whole && got+"\n" != whole {
			t.Fatalf("kept %q of %q", got, text)
		}
		if got, _ := rules.Read(scanner.Completed()); whole != "" && got.Value != wholeValue {
			t.Fatalf("read %v in %q", got.Value, text)
		}
	})
}

func TestAVeryLongCompleteLineCountsOnlyAtItsEnd(t *testing.T) {
	scanner := compile(t, "cost {value}").NewScanner(true)
	for chunk := range slices.Chunk([]byte("cost 1\nv "+strings.Repeat("1 ", maxLineBytes)), 64<<10) {
		_, _ = scanner.Write(chunk)
	}
	size := scanner.Size()
	if scanner.Completions > 0 {
		t.Error("half a line counts")
	}
	if _, _ = scanner.Write([]byte("0\ncost 0\n")); scanner.CompleteEnd != size+2 || !scanner.Overtaken() {
		t.Errorf("the solution ends at %d, want %d", scanner.CompleteEnd, size+2)
	}
}

func TestAnExcerptHasBothEnds(t *testing.T) {
	for _, lines := range []int{30, 3000} {
		got := scan(compile(t, ""), []byte("bad option\n"+strings.Repeat("usage\n", lines)+"bye\n"), 7).Tail.Excerpt()
		if !strings.HasPrefix(got, "bad option\n") || !strings.HasSuffix(got, "bye") || len(got) > 200 {
			t.Errorf("got %q", got)
		}
	}
}
