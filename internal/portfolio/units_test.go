package portfolio_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/property"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1h 30m": 90 * time.Minute, "1.5H": 90 * time.Minute,
		"2d": 48 * time.Hour, "10 minutes": 10 * time.Minute, "250ms": 250 * time.Millisecond, "1e3s": 1000 * time.Second, "0": 0,
	} {
		if got, err := portfolio.ParseDuration(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "60", "1h30", "-5s", "s", "1:30", "1,5h", "5 parsecs", "1e999s", "99999d", "inf"} {
		if got, err := portfolio.ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParseDurationReadsWhatGoPrints(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(0, 1e11).Draw(t, "microseconds")) * time.Microsecond
		if got, err := portfolio.ParseDuration(want.String()); err != nil || got != want {
			t.Fatalf("%v was read as %v, %v", want, got, err)
		}
	})
}
