package chart

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func labels(ticks []Tick) string {
	var all []string
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return strings.Join(all, " ")
}

func TestTicks(t *testing.T) {
	for want, a := range map[string]*axis{
		"1660 1680 1700 1720":     valueAxis(1720, 1655),
		"-0.2 0 0.2 0.4":          valueAxis(-0.3, 0.4),
		"0":                       valueAxis(0, 0),
		"2e+18 4e+18 6e+18 8e+18": valueAxis(1e18, 9e18),
		"1000000000 1000000005":   valueAxis(1e9, 1e9+8),
		"0 100 200 300 400":       pulls.linearAxis(400),
		"0 1":                     pulls.linearAxis(1),
		"0s 30s 1m 1m30s 2m":      compute.linearAxis(130),
		"1 100 10k 1M":            pulls.logAxis(1, 1e7),
		"1s 10s 1m 10m 1h":        compute.logAxis(0.5, 4000),
		"0% 50% 100%":             shareAxis(),
	} {
		if got := labels(a.ticks); got != want {
			t.Errorf("got the ticks %q, want %q", got, want)
		}
	}
}

func TestAnyValuesGetAFewDistinctTicks(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		one := rapid.Float64Range(-9e19, 9e19).Draw(t, "one")
		other := one + rapid.Float64Range(-1e19, 1e19).Draw(t, "distance")
		a := valueAxis(one, other)
		distinct := slices.Compact(strings.Fields(labels(a.ticks)))
		if len(distinct) != len(a.ticks) || len(distinct) == 0 || len(distinct) > mostTicks+1 || !a.holds(one) || !a.holds(other) {
			t.Fatalf("%v to %v has the ticks %q", a.low, a.high, labels(a.ticks))
		}
	})
}

func plain(string) string { return "" }

func TestProgressLeavesAPoorStartOffTheScale(t *testing.T) {
	status := &jackpotv1.StudyStatus{CostIsPulls: true, Pulls: 10}
	for i, value := range []float64{1e9, 130, 120, 110, 100} {
		status.Improvements = append(status.Improvements, &jackpotv1.Improvement{Value: value, Pulls: int64(i + 1)})
	}
	plot := Progress(status, plain)
	if got := labels(plot.Y); got != "100 110 120 130" || !strings.Contains(plot.Title, "1000000000") {
		t.Errorf("%q has the ticks %q", plot.Title, got)
	}
	// The best is at the bottom, half way along.
	if last := plot.Dots[len(plot.Dots)-1]; len(plot.Dots) != 4 || last.X != 50 || last.Y != plot.Y[0].At || last.Y < 90 {
		t.Errorf("the dots are %v", plot.Dots)
	}
}

func TestAHopelessArmLeavesTheScale(t *testing.T) {
	arm := func(name string, best, worst float64) *jackpotv1.ArmDistribution {
		return &jackpotv1.ArmDistribution{Arm: name, Quantiles: []*jackpotv1.Quantile{{Share: 0.01, Value: best}, {Share: 0.9, Value: worst}}}
	}
	spreads := Distributions(&jackpotv1.StudyStatus{Best: &jackpotv1.Best{Value: 100}},
		[]*jackpotv1.ArmDistribution{arm("good", 100, 110), arm("fair", 105, 130), arm("hopeless", 1e6, 2e6), {Arm: "empty"}})
	if got := labels(spreads.Ticks); got != "100 110 120 130" || spreads.ByArm["fair"].OffScale || !spreads.ByArm["hopeless"].OffScale || len(spreads.ByArm) != 3 {
		t.Errorf("the ticks are %q, and the arms %v", got, spreads.ByArm)
	}
}

func TestSplitStacksItsBands(t *testing.T) {
	plot := Split(&jackpotv1.StudyStatus{CostIsPulls: true, Pulls: 40}, &jackpotv1.BudgetSplit{
		Costs:  []float64{30, 40},
		Series: []*jackpotv1.SplitSeries{{Arm: "a", Shares: []float32{0.5, 0.75}}, {Shares: []float32{0.5, 0.25}}},
	}, plain)
	want := []Shape{
		{"area ", "M0 50L75 50L75 25L100 25L100 100L75 100L75 100L0 100", "a"},
		{"area ", "M0 0L75 0L75 0L100 0L100 25L75 25L75 50L0 50", OtherArms},
		{"gap", "M75 100L75 0", ""},
	}
	if !slices.Equal(plot.Shapes, want) {
		t.Errorf("got %v, want %v", plot.Shapes, want)
	}
}
