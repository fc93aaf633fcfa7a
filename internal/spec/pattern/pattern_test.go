package pattern

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
)

func read(t rapid.TB, expr, block string) (value float64, found bool, err error) {
	t.Helper()
	compiled, err := CompileValue(expr)
	if err != nil {
		t.Fatalf("CompileValue(%q): %v", expr, err)
	}
	line, found := compiled.Last([]byte(block))
	if !found {
		return 0, false, nil
	}
	value, err = compiled.Read(line)
	return value, true, err
}

func TestReadsNumbers(t *testing.T) {
	for _, c := range []struct {
		expr, block string
		want        float64
	}{
		{"cost {value}", "cost -7.5e-05", -7.5e-05},
		{"cost {value}", "cost 1.2E+12", 1.2e12},
		{"cost {value}", "cost 12e2", 1200},
		{"cost {value}", "cost .5", 0.5},
		{"cost {value}", "cost +3", 3},
		{"cost {value}", "cost 010", 10},
		{"cost {value}", "cost 1.5D+03", 1500},
		{"cost {value}", "cost −4", -4},
		{"cost {value}", "cost 888, time 3", 888},
		{"cost {value}", "cost 888.", 888},
		{"cost {value}", "cost 8.5. Done", 8.5},
		{"cost {value}", "cost 12s", 12},
		{"cost {value}", "cost 9007199254740992", 1 << 53},
		{"cost {value}", "cost 1.2345678901234567e18", 1.2345678901234567e18},
		{"cost {value}", "cost -Infinity", math.Inf(-1)},
		{"cost {value}", "cost 1e999", math.Inf(1)},
		{"cost {value}", "cost 93\ncost 94.1\ncost 93.5\nbye\n", 93.5},
		{"cost {value}", "cost 1 cost 2", 2},
		{"cost {value}", "cost 1,234\ncost 7\ncost infeasible", 7},
		{"cost {value}", "\xff\xfe cost 4 \x80", 4},
		{"(?i)COST {value}", "Cost 4", 4},
		{"(best|final) {value}", "final 6", 6},
		{"a={value}|b={value}", "a=1\nb=2", 2},
		{`^o (\d+)|^s`, "o 5\ns DONE", 5},
		{`cost (\S+)`, "cost 8.5.", 8.5},
		{`cost:(.*)`, "cost:  17, ", 17},
		{`cost\.+{value}`, "cost....17", 17},
		{`^{value}$`, "17\n0,1", 17},
		{`run-{value}`, "run-17", 17},
		{`^row,{value},`, "row,1655,0.3", 1655},
		{`^{value},\d+$`, "57,120", 57},
		{`^\d+,{value}$`, "57,120", 120},
		{"cost {value}", "cost 12 345ms", 12},
		{"cost {value}", "cost 12 345.6s", 12},
		{"cost {value}", "cost 12 100%", 12},
		{"cost {value}", "cost 12  345", 12},
		{"cost {value}", "cost 12\t345", 12},
		{"cost {value}", "cost 1234 567", 1234},
		{"cost {value}", "cost 1.25 567", 1.25},
		{"cost {value}", "cost 12 345 6789", 12},
		{"cost {value}", "cost 12 k=3", 12},
		{"cost {value}", "cost 12 moves", 12},
		{"cost {value}", "cost 12EUR", 12},
		{"cost {value}", "cost 12: done", 12},
		{"cost {value}", "12:30:01 cost 7", 7},
		{`cost {value}\s+\d+`, "cost 12 345", 12},
		{`^ *\d+ +{value}`, "   3   12 345", 12},
		{`^\S+ {value}`, "12 345", 345},
		{`{value}$`, "3 17 250", 250},
		{"time {value}ms", "time 12ms", 12},
		{`time {value}\w*`, "time 12ms", 12},
		{`met {value}/\d+`, "met 57/60", 57},
		{`^\d+:{value}`, "3:45", 45},
		{`^{value},`, "57,12", 57},
		{`^row,{value},.*`, "row,1655,0.3", 1655},
		{`= 0_{value}`, "= 0_26528", 26528},
	} {
		if got, found, err := read(t, c.expr, c.block); !found || err != nil || got != c.want {
			t.Errorf("%q on %q = %v, %v, %v; want %v", c.expr, c.block, got, found, err, c.want)
		}
	}
}

func TestRefusesWhatWouldBeMisread(t *testing.T) {
	for _, c := range [][3]string{
		{"cost {value}", "cost 1,234", "part of a number"},
		{"cost {value},", "cost 1,234, time 3", "part of a number"},
		{"best {value} after", "best 999 after 1s\nbest 1,002 after 2s", "grouped"},
		{"best {value} after", "best 999 after 1s\nbest 1 002 after 2s", "grouped"},
		{"^Score: {value}$", "Score: 9\nScore: 12,5", "decimal comma"},
		{"^Score: {value}$", "Score: 9\nScore: 1.234.567", "not a number"},
		{"^Score: {value}$", "Score: 9\nScore: 1.2k", "suffix"},
		{"cost {value}", "cost 12,5", "part of a number"},
		{"cost {value}", "cost 178_26528", "part of a number"},
		{"cost {value}", "cost 1'234", "part of a number"},
		{"cost {value}", "cost 0x1f", "part of a number"},
		{"cost {value}", "cost 1.234.567", "part of a number"},
		{"cost {value}", "cost 1 234 567", "grouped"},
		{"cost {value}", "cost -12 345.5 (best)", "grouped"},
		{"cost {value}.*", "cost 12 345 in 3s", "grouped"},
		{"cost {value} ", "cost 12 345 in 3s", "grouped"},
		{"{value}$", "cost 1 234 567", "grouped"},
		{"cost.* {value}$", "cost 1 234", "grouped"},
		{"cost {value}", "cost 1\u202f234", "grouped"},
		{"cost {value}", "cost 1\u00a0234", "grouped"},
		{"cost {value}", "cost 1\u2009234", "grouped"},
		{"cost {value}", "cost 1’234", "grouped"},
		{"{value} km", "1’234 km", "grouped"},
		{"cost (.*)", "cost 1 234", "grouped"},
		{"cost {value}", "cost 0,75", "decimal comma"},
		{"cost {value},", "cost 0,75, time 3", "decimal comma"},
		{"cost {value},.*", "cost 1234,5, time 3", "decimal comma"},
		{`cost (\S+)`, "cost 0,75", "decimal comma"},
		{"{value}$", "cost 0,75", "decimal comma"},
		{"cost {value}", "cost 3/4", "fraction"},
		{"{value}$", "cost 3/4", "fraction"},
		{"time {value}", "time 1:30", "colon"},
		{"cost {value}", "cost 1.5k", "suffix"},
		{"cost {value}.*", "cost 2M nodes", "suffix"},
		{"cost {value}", "cost 2 million", "suffix"},
		{"cost {value}", "cost 1.5×10^3", "suffix"},
		{"cost {value}", "cost 1½", "suffix"},
		{"time {value}", "time 900ms", "suffix"},
		{"time {value}", "time 1m30s", "suffix"},
		{`cost (\S+)`, "cost 1.5k", "suffix"},
		{"{value}", "1,234", "part of a number"},
		{"cost.*{value}", "cost 123", "part of a number"},
		{"cost.*{value}", "cost 1e-5", "part of a number"},
		{`cost\D*{value}`, "cost -5", "part of a number"},
		{`cost\D*(\d+)`, "cost .5", "part of a number"},
		{`cost (\d+)`, "cost 93.5", "part of a number"},
		{`cost ([\d.]+)`, "cost 8.898e+06", "part of a number"},
		{`cost (\S+)`, "cost 6_36413", "not a number"},
		{`cost (.*)`, "cost  ", "not a number"},
		{"cost {value}", "cost 9007199254740993", "too large"},
		{"cost {value}", "cost -9007199254740993.000", "too large"},
	} {
		if got, _, err := read(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q on %q = %v, %v; want an error with %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestNaNInEverySpelling(t *testing.T) {
	for _, text := range []string{"nan", "NaN", "-nan"} {
		if got, err := ParseNumber(text); err != nil || !math.IsNaN(got) {
			t.Errorf("ParseNumber(%q) = %v, %v", text, got, err)
		}
	}
}

func TestBadPatternsAreExplained(t *testing.T) {
	for expr, want := range map[string]string{"cost": "{value}", "a={value} b={value}": "twice", "(a={value} )?b={value}|c": "twice", "cost ({value}": "`cost ({value}`"} {
		if _, err := CompileValue(expr); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("CompileValue(%q) = %v; want an error with %q", expr, err, want)
		}
	}
}

func TestAnyPrintedFloatComesBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := rapid.Float64Range(-1e15, 1e15).Draw(t, "value")
		text := strconv.FormatFloat(want, rapid.SampledFrom([]byte("eEfg")).Draw(t, "format"), -1, 64)
		after := rapid.SampledFrom([]string{"", ".", ", next 3", " s", ")"}).Draw(t, "after")
		if got, _, err := read(t, "cost={value}", "cost="+text+after); err != nil || got != want {
			t.Fatalf("read %q as %v, %v", text+after, got, err)
		}
	})
}

// FuzzSearch holds the search by clues to plain matching of each line.
func FuzzSearch(f *testing.F) {
	f.Add("(?i)kost {value}", "x\nKOST 3\ny")
	f.Add(`^(?:o|Optimization:) (-?\d+)`, "o 4\nOptimization: -2\n")
	f.Add(`[ab]{2}(c|)`, "\nab\n\n")
	f.Add("\uFFFD(.)", "\xff1")
	f.Fuzz(func(t *testing.T, expr, block string) {
		compiled, err := CompileLine(expr)
		if err != nil {
			return
		}
		var want []byte
		wantFound := false
		for line := range bytes.Lines([]byte(block)) {
			if line = bytes.TrimSuffix(line, []byte("\n")); compiled.expression.Match(line) {
				want, wantFound = line, true
			}
		}
		if got, found := compiled.Last([]byte(block)); found != wantFound || !bytes.Equal(got, want) {
			t.Fatalf("Last = %q, %v; want %q, %v", got, found, want, wantFound)
		}
		if compiled.expression.NumSubexp() > 0 {
			_, _, _ = read(t, expr, block) // It must not panic.
		}
	})
}

func BenchmarkMatchingLine(b *testing.B) {
	compiled, _ := CompileValue("^New solution: {value}")
	block := []byte("New solution: 133583808 (12 backtracks, 345 nodes, depth 6)\n")
	for b.Loop() {
		line, _ := compiled.Last(block)
		_, _ = compiled.Read(line)
	}
}
