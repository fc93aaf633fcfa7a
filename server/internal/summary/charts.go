package summary

import (
	"cmp"
	"math"
	"slices"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// The limits that charts.proto states.
const (
	maxDistributions = 40
	maxSeries        = 8
	maxGrids         = 8
	maxAxisValues    = 24
	// forecastSteps is the number of forecasts to a factor of ten.
	forecastSteps = 10
	// tailShare is where a distribution's good tail ends, and bodyShares take over.
	tailShare = 1.0 / 32
)

var bodyShares = []float64{0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1}

// Charts returns what a study's page plots.
func (s *Summary) Charts() *pb.Charts {
	ranked := s.rankArms()
	if len(ranked) == 0 {
		return &pb.Charts{}
	}
	topArms := s.model.TopArms()
	charts := &pb.Charts{
		Split:     s.splitChart(ranked),
		Forecasts: s.forecastCurve(),
		TopPulls:  int32(len(topArms)),
		Cost:      s.model.Spent(),
	}
	ranked, charts.OmittedArms = limit(ranked, maxDistributions)
	for _, arm := range ranked {
		charts.Distributions = append(charts.Distributions, s.distribution(&s.arms[arm]))
	}
	charts.Grids, charts.OmittedGrids = s.gridCharts(topArms)
	return charts
}

// limit returns at most n items, and how many it left out.
func limit[T any](items []T, n int) ([]T, int32) {
	n = min(n, len(items))
	return items[:n], int32(len(items) - n)
}

// rankArms lists the arms that have a pull: one that holds the best value, then by cost.
func (s *Summary) rankArms() []int {
	var ranked []int
	for i := range s.arms {
		if s.arms[i].pulls > 0 {
			ranked = append(ranked, i)
		}
	}
	slices.SortFunc(ranked, func(a, b int) int { return cmp.Or(cmp.Compare(s.arms[b].cost, s.arms[a].cost), a-b) })
	holder, best := 0, math.Inf(-1)
	for place, arm := range ranked {
		if scores := &s.arms[arm].scores; scores.Count > 0 && scores.Best() > best {
			holder, best = place, scores.Best()
		}
	}
	for ; holder > 0; holder-- {
		ranked[holder], ranked[holder-1] = ranked[holder-1], ranked[holder]
	}
	return ranked
}

func (s *Summary) distribution(arm *armSummary) *pb.ArmDistribution {
	chart := &pb.ArmDistribution{
		Arm:             arm.name,
		Pulls:           arm.pulls,
		Share:           min(1, arm.cost/s.model.Spent()),
		NoSolutionShare: float64(arm.pulls-arm.scores.Count) / float64(arm.pulls),
		Median:          s.median(arm),
	}
	for _, share := range plottedShares(arm.scores.Count) {
		if len(chart.Quantiles) == 0 || share > tailShare || arm.scores.Resolves(share) {
			chart.Quantiles = append(chart.Quantiles, &pb.Quantile{Share: share, Value: s.sign * arm.scores.Quantile(share)})
		}
	}
	return chart
}

// plottedShares returns where to read a distribution of count values.
func plottedShares(count int64) []float64 {
	if count == 0 {
		return nil
	}
	first := 1 / float64(count)
	shares := []float64{first}
	for share := 2 * first; share <= tailShare; share *= 2 {
		shares = append(shares, share)
	}
	for _, share := range bodyShares {
		if share > first {
			shares = append(shares, share)
		}
	}
	return shares
}

func (s *Summary) splitChart(ranked []int) *pb.BudgetSplit {
	chart := s.split.axes()
	named, others := limit(ranked, maxSeries)
	for _, arm := range named {
		chart.Series = append(chart.Series, &pb.SplitSeries{Arm: s.arms[arm].name, Shares: s.split.shares([]int{arm})})
	}
	if others > 0 {
		chart.Series = append(chart.Series, &pb.SplitSeries{Shares: s.split.shares(ranked[len(named):])})
	}
	return chart
}

func (s *Summary) forecastCurve() []*pb.Forecast {
	var curve []*pb.Forecast
	for step := -forecastSteps; step <= forecastSteps; step++ {
		point := s.Forecast(s.model.Spent() * math.Pow(10, float64(step)/forecastSteps))
		if point.GetUnknown() != "" {
			return nil
		}
		curve = append(curve, point)
	}
	return curve
}
