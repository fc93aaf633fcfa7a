package wording

import (
	"slices"
	"strings"
	"testing"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAmounts(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(0), "0s"}, {Duration(30e-6), "30µs"}, {Duration(0.00099996), "1ms"}, {Duration(0.25), "250ms"},
		{Duration(0.99996), "1s"}, {Duration(4.24), "4.2s"}, {Duration(9.96), "10s"}, {Duration(59.7), "1m"},
		{Duration(150), "2m30s"}, {Duration(3599.8), "1h"}, {Duration(3900), "1h5m"}, {Duration(86390), "1d"}, {Duration(270000), "3d3h"},
		{Rounded(0.012345, 3), "0.0123"}, {Rounded(12345.6, 3), "12346"}, {Rounded(-9.99, 2), "-10"}, {Rounded(0, 2), "0"},
		{Percent(0), "0%"}, {Percent(0.004), "<1%"}, {Percent(0.424), "42%"}, {Percent(0.999), ">99%"}, {Percent(1), "100%"},
		{Percent(float64(float32(0.1)) * 9.9999995), "100%"}, {Beside(1712.3333, 1660), "1712.3"}, {Beside(0.123456, 0.123456), "0.123456"}, {Beside(99999.6, 99999.7), "99999.6"},
		{Plural(1, "pull"), "1 pull"}, {Plural(12345, "pull"), "12,345 pulls"},
		{Budget(&jackpotv1.Budget{Pulls: 400, TimeSeconds: 120, Target: new(0.0)}), "400 pulls or 2m or a value of 0"},
		{Budget(&jackpotv1.Budget{ComputeSeconds: 3600, StallSeconds: 30}), "1h of compute or 30s without improvement"},
		{Outcome(jackpotv1.Outcome_OUTCOME_NO_SOLUTION), "no-solution"}, {EndReason(0), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestVerdict(t *testing.T) {
	best, twoArms := &jackpotv1.Best{}, make([]*jackpotv1.ArmStatus, 2)
	for name, c := range map[string]struct {
		status *jackpotv1.StudyStatus
		want   []string
	}{
		"no best": {&jackpotv1.StudyStatus{Arms: twoArms}, nil},
		"in pulls": {
			&jackpotv1.StudyStatus{
				Best: best, Arms: twoArms, CostIsPulls: true, Pulls: 400, EvenSplitFactor: new(3.14),
				Forecast: &jackpotv1.Forecast{Cost: 400, Chance: 0.18, Gain: 12.3, GainLow: 2, GainHigh: 41},
			},
			[]string{
				"Another 400 pulls: about an 18% chance of a better value, by about 12 (likely 2 to 41).",
				"An even split would have needed about 1,300 pulls for this result, 3.1 times as much (an estimate).",
			},
		},
		"one arm, gain unknown": {
			&jackpotv1.StudyStatus{Best: best, Forecast: &jackpotv1.Forecast{Cost: 120, Chance: 0.3}},
			[]string{"Another 2m of compute: about a 30% chance of a better value."},
		},
		"too little history": {
			&jackpotv1.StudyStatus{Best: best, Arms: twoArms, Forecast: &jackpotv1.Forecast{Unknown: "too few values"}},
			[]string{
				"No forecast: too few values.",
				"The history cannot support an estimate of what an even split would have needed.",
			},
		},
		"proved": {
			&jackpotv1.StudyStatus{Best: best, EndReason: jackpotv1.EndReason_END_REASON_PROVED, Forecast: &jackpotv1.Forecast{Chance: 0.5}},
			[]string{"More compute cannot help: a solver proved that nothing better exists."},
		},
	} {
		if got := Verdict(c.status); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnExcerptShowsTheErrorWhereverItIs(t *testing.T) {
	const mistake = "solve: unknown option --fats"
	usage := strings.Repeat("  --strict  stop at the first error\n", 40)
	for _, output := range []string{mistake + "\n" + usage, usage + mistake, usage + mistake + "\n" + usage} {
		if excerpt := Excerpt(output); !strings.Contains(excerpt, mistake) || strings.Count(excerpt, "\n") > 14 || ErrorLine(output) != mistake {
			t.Errorf("the error line is %q, and the excerpt\n%s", ErrorLine(output), excerpt)
		}
	}
}
