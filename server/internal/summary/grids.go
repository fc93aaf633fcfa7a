package summary

import (
	"cmp"
	"math"
	"slices"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// group is the arms of one grid, or those of them that share an option's value.
type group struct {
	name  string
	arms  []int
	share float64
}

// groupBy divides arms by a name, in order of first appearance. It skips arms that have none.
func (c charter) groupBy(arms []int, nameOf func(*armSummary) (string, bool)) []*group {
	var groups []*group
	byName := map[string]*group{}
	for _, arm := range arms {
		name, ok := nameOf(&c.arms[arm])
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
		g.share += c.statuses[arm].GetShare()
	}
	return groups
}

// leading returns at most n groups, and how many it left out.
func (c charter) leading(groups []*group, n int) ([]*group, int32) {
	return limit(ranked(groups, func(g *group) (float64, float64) { return c.bestOf(g.arms...), g.share }), n)
}

func (c charter) gridCharts() ([]*pb.GridChart, int32) {
	grids := c.groupBy(c.armNumbers(), func(arm *armSummary) (string, bool) { return arm.Family, len(arm.Options) > 0 })
	grids = slices.DeleteFunc(grids, func(grid *group) bool { return grid.share == 0 || len(grid.arms) == 1 })
	grids, omitted := c.leading(grids, maxGrids)

	topShares := c.topShares()
	var charts []*pb.GridChart
	for _, grid := range grids {
		chart := &pb.GridChart{Name: grid.name}
		// Where a resumed study changed its grid, the newest arm has the present keys.
		for _, option := range c.arms[grid.arms[len(grid.arms)-1]].Options {
			if axis := c.axisChart(grid, option.Key, topShares); len(axis.GetValues()) > 1 {
				chart.Axes = append(chart.Axes, axis)
			}
		}
		charts = append(charts, chart)
	}
	return charts, omitted
}

// topShares returns each arm's share of the study's best pulls. All the pulls that tie for the last
// places share those evenly.
func (s *Summary) topShares() []float64 {
	top, shares := s.model.Top(), make([]float64, len(s.arms))
	if len(top) == 0 {
		return shares
	}
	last, open := top[len(top)-1].Payoff, 0.0
	for _, pull := range top {
		if pull.Payoff > last {
			shares[pull.Arm] += 1 / float64(len(top))
		} else {
			open += 1 / float64(len(top))
		}
	}
	tied, allTied := make([]float64, len(s.arms)), 0.0
	for i := range s.arms {
		for payoff, pulls := range s.arms[i].payoffs.Descending {
			if payoff < last || s.arms[i].Improver {
				break
			}
			if payoff == last {
				tied[i], allTied = tied[i]+pulls, allTied+pulls
			}
		}
	}
	for i := range shares {
		shares[i] += open * tied[i] / max(allTied, 1)
	}
	return shares
}

func (c charter) axisChart(grid *group, key string, topShares []float64) *pb.AxisChart {
	values := c.groupBy(grid.arms, func(arm *armSummary) (string, bool) {
		for _, option := range arm.Options {
			if option.Key == key {
				return option.Value, true
			}
		}
		return "", false
	})
	shown, omitted := c.leading(values, maxAxisValues)
	slices.SortFunc(shown, func(a, b *group) int { return cmp.Compare(a.arms[0], b.arms[0]) })
	chart := &pb.AxisChart{Key: key, OmittedValues: omitted}
	for _, value := range shown {
		standing := &pb.OptionStanding{Value: value.name, Share: min(value.share, 1), Median: c.pooledMedian(value.arms)}
		for _, arm := range value.arms {
			standing.Pulls += c.statuses[arm].GetPulls()
			standing.TopShare = min(1, standing.TopShare+topShares[arm])
		}
		best := c.bestOf(value.arms...)
		if !math.IsInf(best, -1) {
			standing.Best = new(c.sign * best)
		}
		for _, arm := range value.arms {
			if doubted := c.statuses[arm].Unconfirmed; doubted != nil && c.sign**doubted > best {
				standing.Unconfirmed, best = doubted, c.sign**doubted
			}
		}
		chart.Values = append(chart.Values, standing)
	}
	return chart
}

// pooledMedian is the median value of all the pulls of some arms, or nil without one. Where they are
// many, it takes one from each of poolSize equal stretches.
func (s *Summary) pooledMedian(arms []int) *float64 {
	const poolSize = 4096
	var count float64
	for _, arm := range arms {
		count += float64(s.arms[arm].payoffs.Count)
	}
	if count == 0 {
		return nil
	}
	pool, stretch := make([]float64, 0, int(min(count, poolSize))), max(1, count/poolSize)
	// The place within a stretch varies, or arms with equal counts would all give the same rank.
	place, before := stretch/2, 0.0
	for _, arm := range arms {
		sketch := &s.arms[arm].payoffs
		pulls := float64(sketch.Count)
		for place-before < pulls {
			pool = append(pool, sketch.Sample[int((place-before)/pulls*float64(len(sketch.Sample)))])
			turns := float64(len(pool))*math.Phi + 0.5
			place = (float64(len(pool)) + turns - math.Floor(turns)) * stretch
		}
		before += pulls
	}
	slices.Sort(pool)
	return new(s.sign * pool[len(pool)/2]) // The better of two middle pulls.
}
