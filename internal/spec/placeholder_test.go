package spec_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/spec"
)

func TestFill(t *testing.T) {
	values := spec.Values{Seed: 7, Best: 1655, Incumbent: "best.sol", Params: map[string]string{
		"x": "1.10", "max-iter": "5", "lp.method": "dual", "nested": "{seed}", "empty": "",
	}}
	for text, want := range map[string]string{
		"-s{seed} {x}{x} {best} {incumbent}":  "-s7 1.101.10 1655 best.sol",
		"{max-iter} {lp.method} [{empty}]":    "5 dual []",
		"{{seed}} ${seed} {nested} {unknown}": "{seed} ${seed} {seed} {unknown}",
		"{} { x } {1} {a,b} {a..z} {x":        "{} { x } {1} {a,b} {a..z} {x",
		`{"a":{"seed":{seed}}}`:               `{"a":{"seed":7}}`,
	} {
		if got := spec.Fill(text, values); got != want {
			t.Errorf("Fill(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzFill(f *testing.F) {
	f.Add("{a} {{b}} ${c} {{{d}}} {é.1}")
	f.Fuzz(func(t *testing.T, text string) {
		// Where each word stands for its own placeholder, only escapes can change the text.
		params := map[string]string{}
		for _, word := range spec.Placeholders(text) {
			params[word] = "{" + word + "}"
			if !strings.Contains(text, params[word]) {
				t.Fatalf("%q is not in the text", word)
			}
		}
		got := spec.Substitute(text, func(word string) (string, bool) { return params[word], true })
		if got != text && !strings.Contains(text, "{{") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestFormatValue(t *testing.T) {
	for value, want := range map[float64]string{1655: "1655", 1.2e12: "1200000000000", -7.5e-5: "-0.000075", 1e-9: "1e-09", math.Copysign(0, -1): "0"} {
		if got := spec.FormatValue(value); got != want {
			t.Errorf("FormatValue(%v) = %s, want %s", value, got, want)
		}
	}
	property.Check(t, func(t *rapid.T) {
		value := rapid.Float64().Draw(t, "value")
		if back, err := strconv.ParseFloat(spec.FormatValue(value), 64); err != nil || back != value {
			t.Fatalf("read back as %v, %v", back, err)
		}
	})
}

func TestCheckValue(t *testing.T) {
	for value, want := range map[float64]bool{0: true, -9.9e19: true, 1e20: false, -1e20: false, math.Inf(1): false, math.NaN(): false} {
		if spec.CheckValue(value) != want {
			t.Errorf("CheckValue(%v) is not %v", value, want)
		}
	}
}
