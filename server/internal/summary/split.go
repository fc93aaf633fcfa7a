package summary

import pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"

const maxPeriods = 64

// split records each arm's cost in periods of equal cost. When they run out, neighbours merge.
type split struct {
	// width is the cost of a full period.
	width float64
	// ends holds the end of each period, of which the last may still grow.
	ends []moment
	// costs holds each arm's cost by period; nil until the arm has one.
	costs []*[maxPeriods]float64
}

// moment is a point of a study's history.
type moment struct{ cost, compute, elapsed float64 }

func newSplit(arms int) split {
	return split{ends: []moment{{}}, costs: make([]*[maxPeriods]float64, arms)}
}

// spent is the cost of all periods.
func (s *split) spent() float64 { return s.ends[len(s.ends)-1].cost }

// add gives an arm the cost from now to a later moment. The first pull of all sets the periods' width.
func (s *split) add(arm int, firstCost float64, end moment) {
	if s.width == 0 {
		s.width = firstCost
	}
	if s.costs[arm] == nil {
		s.costs[arm] = new([maxPeriods]float64)
	}
	now := s.ends[len(s.ends)-1]
	for end.cost > s.width*maxPeriods {
		s.merge()
	}
	for {
		last := len(s.ends) - 1
		next := now.toward(end, s.width*float64(last+1))
		s.costs[arm][last] += next.cost - now.cost
		s.ends[last] = next
		if next.cost == end.cost {
			return
		}
		now = next
		s.ends = append(s.ends, now)
	}
}

// toward returns the moment on the way to end at which the study had a cost, or else end.
func (m moment) toward(end moment, cost float64) moment {
	if end.cost <= cost {
		return end
	}
	part := (cost - m.cost) / (end.cost - m.cost)
	return moment{cost, m.compute + part*(end.compute-m.compute), m.elapsed + part*(end.elapsed-m.elapsed)}
}

// merge doubles the periods' width.
func (s *split) merge() {
	s.width *= 2
	for i, end := range s.ends {
		s.ends[i/2] = end
	}
	s.ends = s.ends[:(len(s.ends)+1)/2]
	for _, costs := range s.costs {
		if costs == nil {
			continue
		}
		for i := range maxPeriods / 2 {
			costs[i] = costs[2*i] + costs[2*i+1]
		}
		clear(costs[maxPeriods/2:])
	}
}

// axes returns a chart without series.
func (s *split) axes() *pb.BudgetSplit {
	chart := &pb.BudgetSplit{}
	for _, end := range s.ends {
		chart.Costs = append(chart.Costs, end.cost)
		chart.ComputeSeconds = append(chart.ComputeSeconds, end.compute)
		chart.ElapsedSeconds = append(chart.ElapsedSeconds, end.elapsed)
	}
	return chart
}

// shares returns the part of each period that went to some arms, which must all have a cost.
func (s *split) shares(arms []int) []float32 {
	var sums [maxPeriods]float64
	for _, arm := range arms {
		for period, cost := range s.costs[arm] {
			sums[period] += cost
		}
	}
	shares := make([]float32, len(s.ends))
	var start float64
	for period, end := range s.ends {
		shares[period] = float32(sums[period] / (end.cost - start))
		start = end.cost
	}
	return shares
}
