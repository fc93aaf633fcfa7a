package portfolio_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// numbered repeats a format with the numbers from 1 to count.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func tenThousandArms() string {
	return head + "objective: 'Cost: {value}'\nsolution: out.txt\ntimeout: 30s\narms:\n" +
		numbered("  - name: arm-%d\n    command: solve --seed {seed} --level {level} in.txt\n    params: {level: %[1]d}\n", 10_000)
}

func TestTenThousandArms(t *testing.T) {
	values := numbered("%d, ", 100)
	grid := fmt.Sprintf("%sarms: [{name: a, command: 'solve {seed} {x} {y}', grid: {x: [%s], y: [%[2]s]}}]", head, values)
	for _, text := range []string{tenThousandArms(), grid} {
		if arms, err := spec.Expand(load(t, write(t, text)).Study.GetSpec()); len(arms) != 10_000 {
			t.Errorf("got %d arms, %v", len(arms), err)
		}
	}
}

func TestExcessIsRefusedInBoundedMemory(t *testing.T) {
	laughs, merges := "x-0: &n0 [ha]\n", "x-0: &n0 {a: b}\n"
	for i := range 12 {
		aliases := strings.Repeat(fmt.Sprintf("*n%d, ", i), 9)
		laughs += fmt.Sprintf("x-%d: &n%[1]d [%s]\n", i+1, aliases)
		merges += fmt.Sprintf("x-%d: &n%[1]d {<<: [%s]}\n", i+1, aliases)
	}
	for name, c := range map[string]struct{ text, cause string }{
		"size":      {strings.Repeat("# comment\n", 500_000), "4 MiB"},
		"brackets":  {"a: " + strings.Repeat("[", 100_000), "32 levels"},
		"dashes":    {strings.Repeat("- ", 100_000), "32 levels"},
		"items":     {"a: [" + strings.Repeat("a,", 1_000_000) + "]", "punctuation marks"},
		"quotes":    {"a: [" + strings.Repeat(`"" `, 1_000_000), "punctuation marks"},
		"tags":      {numbered("%%TAG !a%d! b\n", 200_000), "tags"},
		"groups":    {head + "files: '" + strings.Repeat("{a,b}", 40) + "'", "groups"},
		"aliases":   {laughs, "aliases expand"},
		"merges":    {merges, "aliases expand"},
		"cycle":     {"arms: &a [*a]", "32 levels"},
		"arms":      {head + "arms:\n" + numbered("- name: a%d\n", spec.MaxArms+1), "limit is 20000"},
		"grid":      {head + "arms:\n- name: a\n  grid:\n" + numbered("    k%d: [0, 1]\n", 64), "20000 arms"},
		"inherited": {head + "templates:\n" + numbered("  t%d: x\n", 10_000) + "arms:\n" + numbered("- {name: a%d, command: x}\n", 10_000), "2 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, c.text)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			expectMistake(t, path, "", c.cause)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 200e6 {
				t.Errorf("allocated %d MB", allocated/1e6)
			}
		})
	}
}

func BenchmarkLoadTenThousandArms(b *testing.B) {
	path := write(b, tenThousandArms())
	for b.Loop() {
		load(b, path)
	}
}
