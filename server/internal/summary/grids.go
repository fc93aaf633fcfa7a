package summary

import (
	"cmp"
	"slices"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// group is the arms of one grid, or those of them that share an option's value.
type group struct {
	name string
	arms []int
	cost float64
}

// groupBy divides arms by a name, in order of first appearance. It skips arms that have none.
func (s *Summary) groupBy(arms []int, nameOf func(*armSummary) (string, bool)) []*group {
	var groups []*group
	byName := map[string]*group{}
	for _, arm := range arms {
		name, ok := nameOf(&s.arms[arm])
		if !ok {
			continue
		}
		g := byName[name]
		if g == nil {
			g = &group{name: name}
			byName[name] = g
			groups = append(groups, g)
		}
		g.arms = append(g.arms, arm)
		g.cost += s.arms[arm].cost
	}
	return groups
}

// costliest returns the n groups that cost the most, largest first, and how many it left out.
func costliest(groups []*group, n int) ([]*group, int32) {
	return limit(slices.SortedStableFunc(slices.Values(groups), func(a, b *group) int { return cmp.Compare(b.cost, a.cost) }), n)
}

func (s *Summary) gridCharts(topArms []int) ([]*pb.GridChart, int32) {
	all := make([]int, len(s.arms))
	for i := range all {
		all[i] = i
	}
	topShares := make([]float64, len(s.arms))
	for _, arm := range topArms {
		topShares[arm] += 1 / float64(len(topArms))
	}
	grids := s.groupBy(all, func(arm *armSummary) (string, bool) { return arm.Family, len(arm.Options) > 0 })
	grids = slices.DeleteFunc(grids, func(grid *group) bool { return grid.cost == 0 || len(grid.arms) == 1 })
	grids, omitted := costliest(grids, maxGrids)

	var charts []*pb.GridChart
	for _, grid := range grids {
		chart := &pb.GridChart{Name: grid.name}
		// Where a resumed study changed its grid, the newest arm has the present keys.
		for _, option := range s.arms[grid.arms[len(grid.arms)-1]].Options {
			if axis := s.axisChart(grid, option.Key, topShares); len(axis.GetValues()) > 1 {
				chart.Axes = append(chart.Axes, axis)
			}
		}
		charts = append(charts, chart)
	}
	return charts, omitted
}

func (s *Summary) axisChart(grid *group, key string, topShares []float64) *pb.AxisChart {
	values := s.groupBy(grid.arms, func(arm *armSummary) (string, bool) {
		for _, option := range arm.Options {
			if option.Key == key {
				return option.Value, true
			}
		}
		return "", false
	})
	shown, omitted := costliest(values, maxAxisValues)
	slices.SortFunc(shown, func(a, b *group) int { return a.arms[0] - b.arms[0] })
	chart := &pb.AxisChart{Key: key, OmittedValues: omitted}
	for _, value := range shown {
		chart.Values = append(chart.Values, s.standing(value, grid, topShares))
	}
	return chart
}

func (s *Summary) standing(value, grid *group, topShares []float64) *pb.OptionStanding {
	standing := &pb.OptionStanding{Value: value.name, Share: value.cost / grid.cost}
	var bests, medians []float64
	for _, number := range value.arms {
		arm := &s.arms[number]
		standing.Pulls += arm.pulls
		standing.TopShare = min(1, standing.TopShare+topShares[number])
		if arm.scores.Count > 0 {
			bests = append(bests, arm.scores.Best())
			medians = append(medians, arm.scores.Quantile(0.5))
		}
	}
	if len(bests) > 0 {
		slices.Sort(medians)
		standing.Best = new(s.sign * slices.Max(bests))
		standing.Median = new(s.sign * medians[len(medians)/2])
	}
	return standing
}
