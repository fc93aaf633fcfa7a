package summary

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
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

// charter draws the charts. It takes from the arms' statuses all that they have, so that the two agree.
type charter struct {
	*Summary
	statuses []*pb.ArmStatus
}

// Charts returns what a study's page plots.
func (s *Summary) Charts(statuses []*pb.ArmStatus, outlook Outlook) *pb.Charts {
	c := charter{s, statuses}
	arms := slices.DeleteFunc(c.armNumbers(), func(arm int) bool { return s.split.costs[arm] == nil })
	if len(arms) == 0 {
		return &pb.Charts{}
	}
	arms = ranked(arms, func(arm int) (float64, float64) { return c.bestOf(arm), statuses[arm].GetShare() })
	charts := &pb.Charts{
		Split:     c.splitChart(arms),
		Forecasts: s.forecastCurve(outlook),
		TopPulls:  int32(len(s.model.Top())),
		Cost:      s.split.spent(),
	}
	arms = slices.DeleteFunc(arms, func(arm int) bool { return statuses[arm].GetPulls() == 0 })
	arms, charts.OmittedArms = limit(arms, maxDistributions)
	for _, arm := range arms {
		charts.Distributions = append(charts.Distributions, c.distribution(&s.arms[arm], statuses[arm]))
	}
	charts.Grids, charts.OmittedGrids = c.gridCharts()
	return charts
}

func (s *Summary) armNumbers() []int {
	numbers := make([]int, len(s.arms))
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// bestOf is the best payoff of some arms, or policy.NoSolution.
func (c charter) bestOf(arms ...int) float64 {
	best := policy.NoSolution
	for _, arm := range arms {
		if value := c.statuses[arm].Best; value != nil {
			best = max(best, c.sign**value)
		}
	}
	return best
}

// limit returns at most n items, and how many it left out.
func limit[T any](items []T, n int) ([]T, int32) {
	n = min(n, len(items))
	return items[:n], int32(len(items) - n)
}

// ranked sorts items in place: one that holds the best payoff, and then the others by their shares.
func ranked[T any](items []T, standing func(T) (best, share float64)) []T {
	type entry struct {
		item        T
		best, share float64
	}
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i].item = item
		entries[i].best, entries[i].share = standing(item)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.share, a.share) })
	holder := 0
	for i, e := range entries {
		if items[i] = e.item; e.best > entries[holder].best {
			holder = i
		}
	}
	for ; holder > 0; holder-- {
		items[holder], items[holder-1] = items[holder-1], items[holder]
	}
	return items
}

func (s *Summary) distribution(arm *armSummary, status *pb.ArmStatus) *pb.ArmDistribution {
	chart := &pb.ArmDistribution{
		Arm:             status.GetName(),
		Pulls:           status.GetPulls(),
		Share:           status.GetShare(),
		NoSolutionShare: float64(status.GetPulls()-arm.payoffs.Count) / float64(status.GetPulls()),
		Median:          s.median(arm),
	}
	for _, share := range plottedShares(arm.payoffs.Count) {
		if len(chart.Quantiles) == 0 || share > tailShare || arm.payoffs.Resolves(share) {
			chart.Quantiles = append(chart.Quantiles, &pb.Quantile{Share: share, Value: s.sign * arm.payoffs.Quantile(share)})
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

func (c charter) splitChart(arms []int) *pb.BudgetSplit {
	chart := c.split.axes()
	named, others := limit(arms, maxSeries)
	for _, arm := range named {
		chart.Series = append(chart.Series, &pb.SplitSeries{Arm: c.statuses[arm].GetName(), Shares: c.split.shares([]int{arm})})
	}
	if others > 0 {
		chart.Series = append(chart.Series, &pb.SplitSeries{Shares: c.split.shares(arms[len(named):])})
	}
	return chart
}

func (s *Summary) forecastCurve(outlook Outlook) []*pb.Forecast {
	var curve []*pb.Forecast
	for step := -forecastSteps; step <= forecastSteps; step++ {
		point := s.Forecast(math.Pow(10, float64(step)/forecastSteps), outlook)
		if point.GetUnknown() != "" {
			return nil
		}
		curve = append(curve, point)
	}
	return curve
}
