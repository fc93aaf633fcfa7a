package summary

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestDistributionsAreExactInTheGoodTail(t *testing.T) {
	const count = 100_000
	s := newSummary(plainArms(1), pb.Goal_GOAL_MINIMIZE)
	add(s, 0, shuffled(count)...)
	add(s, 0, slices.Repeat([]float64{math.NaN()}, count/4)...)
	chart := s.charts().GetDistributions()[0]
	if chart.GetNoSolutionShare() != 0.2 || chart.GetPulls() != count+count/4 || len(chart.GetQuantiles()) < 15 {
		t.Errorf("got %v", chart)
	}
	var previous float64
	for _, point := range chart.GetQuantiles() {
		share := point.GetShare()
		exact := math.Round(share * count)
		tolerance := 3 * count * math.Sqrt(share*(1-share)/maxArmSamples)
		if exact <= maxArmSamples/2 {
			tolerance = 0
		}
		if math.Abs(point.GetValue()-exact) > tolerance || point.GetValue() < previous {
			t.Errorf("share %v: got %v after %v, want %v", share, point.GetValue(), previous, exact)
		}
		previous = point.GetValue()
	}
}

func TestTheMedianOfADriftingArmCoversItsWholeHistory(t *testing.T) {
	s := newSummary(plainArms(1), pb.Goal_GOAL_MAXIMIZE)
	add(s, 0, slices.Sorted(slices.Values(shuffled(100_000)))...)
	if median := filled(s).GetArms()[0].GetMedian(); math.Abs(median-50_000) > 7000 {
		t.Errorf("median %v", median)
	}
}

func TestOnePull(t *testing.T) {
	s := newSummary(plainArms(2), pb.Goal_GOAL_MINIMIZE)
	add(s, 1, 42)
	want := &pb.Charts{
		Distributions: []*pb.ArmDistribution{{
			Arm: "arm1", Pulls: 1, Share: 1, Median: new(42.0), Quantiles: []*pb.Quantile{{Share: 1, Value: 42}},
		}},
		Split: &pb.BudgetSplit{
			Costs: []float64{1}, ComputeSeconds: []float64{1}, ElapsedSeconds: []float64{0.5},
			Series: []*pb.SplitSeries{{Arm: "arm1", Shares: []float32{1}}},
		},
		TopPulls: 1,
		Cost:     1,
	}
	if got := s.charts(); !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTheSplitShowsWhenTheBudgetMoved(t *testing.T) {
	s := newSummary(plainArms(2), pb.Goal_GOAL_MINIMIZE)
	add(s, 0, shuffled(264)...)
	add(s, 1, shuffled(736)...)
	split := s.charts().GetSplit()
	// 1,000 pulls make 62 periods of 16 and one of 8. The change falls in the middle of the 17th.
	want := slices.Concat(make([]float32, 16), []float32{0.5}, slices.Repeat([]float32{1}, 46))
	if series := split.GetSeries()[0]; series.GetArm() != "arm1" || !slices.Equal(series.GetShares(), want) {
		t.Errorf("got %v", series)
	}
	for period, cost := range split.GetCosts() {
		if cost != min(1000, 16*float64(period+1)) || math.Abs(split.GetElapsedSeconds()[period]-cost/2) > 1e-9 {
			t.Errorf("period %d ends at cost %v and second %v", period, cost, split.GetElapsedSeconds()[period])
		}
	}
}

func TestTheForecastCurveRisesThroughTheStatusForecast(t *testing.T) {
	s := newSummary(plainArms(1), pb.Goal_GOAL_MINIMIZE)
	add(s, 0, shuffled(100)...)
	curve := s.charts().GetForecasts()
	if !proto.Equal(curve[len(curve)/2], filled(s).GetForecast()) {
		t.Errorf("the middle of %v is not the status's forecast", curve)
	}
	for i, point := range curve[1:] {
		if point.GetCost() <= curve[i].GetCost() || point.GetChance() <= curve[i].GetChance() || point.GetGain() < curve[i].GetGain() {
			t.Errorf("%v follows %v", point, curve[i])
		}
	}
}

func TestGridsShowWhichValuesWin(t *testing.T) {
	s := newSummary(append(gridArms(3, 2), plainArms(1)...), pb.Goal_GOAL_MINIMIZE)
	add(s, 0, 50, 51, 52)
	add(s, 1, math.NaN())
	add(s, 2, 11, 12, 13)
	add(s, 3, 10)
	add(s, 6, 99, 99)
	grids := s.charts().GetGrids()
	want := &pb.AxisChart{Key: "x", Values: []*pb.OptionStanding{
		{Value: "0", Pulls: 4, Share: 0.4, Best: new(50.0), Median: new(51.0)},
		{Value: "1", Pulls: 4, Share: 0.4, Best: new(10.0), Median: new(11.0), TopShare: 1},
		{Value: "2"},
	}}
	if len(grids) != 1 || len(grids[0].GetAxes()) != 2 || !proto.Equal(grids[0].GetAxes()[0], want) {
		t.Errorf("got %v", grids)
	}
}

func TestTiedArmsShareTheTopWhicheverCameFirst(t *testing.T) {
	s := newSummary(gridArms(2, 1), pb.Goal_GOAL_MINIMIZE)
	for arm := range 2 {
		add(s, arm, make([]float64, 1000)...)
	}
	axes := s.charts().GetGrids()[0].GetAxes()
	if share := axes[0].GetValues()[1].GetTopShare(); len(axes) != 1 || math.Abs(share-0.5) > 1e-9 {
		t.Errorf("got %v", axes)
	}
}

func TestChartsOfManyArmsAreSmallAndKeepTheWinner(t *testing.T) {
	const arms, winner = 10_000, 7777
	s := newSummary(gridArms(100, 100), pb.Goal_GOAL_MINIMIZE)
	values := shuffled(50)
	for arm := range arms {
		if arm == winner {
			add(s, arm, 0)
		} else {
			add(s, arm, values...)
		}
	}
	charts := s.charts()
	if size := proto.Size(charts); size > 50<<10 {
		t.Errorf("%d bytes", size)
	}
	if first := charts.GetDistributions()[0].GetArm(); first != "grid/x=77/y=77" || charts.GetOmittedArms() != arms-maxDistributions {
		t.Errorf("%s comes first, and %d arms are left out", first, charts.GetOmittedArms())
	}
	for period := range charts.GetSplit().GetCosts() {
		var sum float64
		for _, series := range charts.GetSplit().GetSeries() {
			sum += float64(series.GetShares()[period])
		}
		if math.Abs(sum-1) > 1e-6 {
			t.Errorf("the shares of period %d add up to %v", period, sum)
		}
	}
}
