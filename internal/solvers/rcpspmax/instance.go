// Package rcpspmax minimizes the makespan of a project with renewable resources and with minimum and
// maximum time lags (RCPSP/max), read from a ProGen/max .sch, PSPLIB .sm or Patterson .rcp file.
//
// An Instance holds what is worked out once and shared. A Sampler builds one schedule from a randomized
// priority rule. A Walker improves a schedule by large neighbourhood search, each step of which is a
// small constraint problem for a solver that learns from its conflicts. No table is indexed by time,
// so the size of the durations costs nothing.
package rcpspmax

import (
	"fmt"
	"io"
	"math/big"
	"slices"
)

// noPath is the distance between activities that no chain of lags connects.
const noPath = -forever

// Instance is a project, prepared for solving. It is safe for concurrent use.
type Instance struct {
	// The lags are those that no longer path implies, together with the deduced ones.
	*project
	// Every schedule has start[j] - start[i] >= distance[i][j]; inbound is the transpose.
	distance, inbound [][]int64
	// latest bounds the starts of some optimal schedule.
	latest     []int64
	lowerBound int64
	infeasible string
}

// Read parses a file and prepares it.
func Read(r io.Reader) (*Instance, error) {
	project, err := parseProject(r)
	if err != nil {
		return nil, err
	}
	in := &Instance{project: project}
	horizon := project.horizon()
	for _, deduce := range []func() string{in.checkDemands, in.closeLags, in.orderClashes} {
		if in.infeasible = deduce(); in.infeasible != "" {
			return in, nil
		}
	}
	in.lags = slices.DeleteFunc(in.lags, func(l lag) bool { return l.length < in.distance[l.from][l.to] })
	in.inbound = transpose(in.distance)
	for _, row := range in.distance {
		in.latest = append(in.latest, min(horizon-row[in.end()], -row[0]))
	}
	in.lowerBound = max(in.distance[0][in.end()], in.workBound())
	return in, nil
}

// Infeasible says why there is no schedule, where that is plain without a search. Such an instance
// must not be given to a Sampler or a Walker.
func (in *Instance) Infeasible() (reason string, proved bool) {
	return in.infeasible, in.infeasible != ""
}

// horizon is a makespan within which a feasible project has a schedule.
func (p *project) horizon() int64 {
	longest := slices.Clone(p.duration)
	for _, l := range p.lags {
		longest[l.from] = max(longest[l.from], l.length)
	}
	var sum int64
	for _, length := range longest {
		sum += length
	}
	return sum
}

// workBound is the time that the busiest resource needs at full use.
func (p *project) workBound() int64 {
	var bound int64
	for k, capacity := range p.capacity {
		work := big.NewInt(max(capacity-1, 0)) // Rounds the quotient up.
		for i, duration := range p.duration {
			work.Add(work, new(big.Int).Mul(big.NewInt(duration), big.NewInt(p.demand[i][k])))
		}
		bound = max(bound, work.Div(work, big.NewInt(max(capacity, 1))).Int64())
	}
	return bound
}

func (in *Instance) checkDemands() (infeasible string) {
	for i, demand := range in.demand {
		if k := firstExcess(demand, in.capacity); k >= 0 && in.duration[i] > 0 {
			return fmt.Sprintf("activity %d needs %d of resource %d, whose capacity is %d", in.number(i), demand[k], k+1, in.capacity[k])
		}
	}
	return ""
}

// closeLags finds all distances. It adds that each activity lies between the project's start and end.
func (in *Instance) closeLags() (infeasible string) {
	var given []lag
	for i, duration := range in.duration {
		row := slices.Repeat([]int64{noPath}, in.size())
		row[i] = 0
		in.distance = append(in.distance, row)
		given = append(given, lag{0, i, 0}, lag{i, in.end(), duration})
	}
	given, in.lags = append(given, in.lags...), nil
	// Files mostly number activities in their order, so going backwards changes one row at a time.
	slices.SortStableFunc(given, func(a, b lag) int { return b.from - a.from })
	for _, l := range given {
		if !in.require(l) {
			return fmt.Sprintf("the time lags contradict each other, on a cycle through activities %d and %d", in.number(l.from), in.number(l.to))
		}
	}
	return ""
}

// orderClashes orders each two activities that cannot overlap, where the lags rule out the other order.
func (in *Instance) orderClashes() (infeasible string) {
	for known := -1; known < len(in.lags); {
		known = len(in.lags)
		for i, row := range in.distance {
			for j, distance := range row {
				if i == j || distance <= -in.duration[j] || distance >= in.duration[i] {
					continue
				}
				if k := in.clash(i, j); k >= 0 && !in.require(lag{i, j, in.duration[i]}) {
					return fmt.Sprintf("the time lags force activities %d and %d to overlap, "+
						"but together they exceed the capacity of resource %d", in.number(i), in.number(j), k+1)
				}
			}
		}
	}
	return ""
}

// clash is a resource that keeps two activities from overlapping, or -1.
func (p *project) clash(i, j int) int {
	for k, capacity := range p.capacity {
		if p.demand[i][k]+p.demand[j][k] > capacity && p.duration[i] > 0 && p.duration[j] > 0 {
			return k
		}
	}
	return -1
}

// require adds a lag and keeps the distances closed. It reports false where the lag contradicts them.
func (in *Instance) require(l lag) bool {
	if l.length <= in.distance[l.from][l.to] {
		return true
	}
	if in.distance[l.to][l.from]+l.length > 0 {
		return false
	}
	in.lags = append(in.lags, l)
	onward := in.distance[l.to]
	var further []int
	for j, distance := range onward {
		if distance != noPath && l.length+distance > in.distance[l.from][j] {
			further = append(further, j)
		}
	}
	for _, row := range in.distance {
		if through := row[l.from] + l.length; row[l.from] != noPath && through > row[l.to] {
			for _, j := range further {
				row[j] = max(row[j], through+onward[j])
			}
		}
	}
	return true
}

func transpose(matrix [][]int64) [][]int64 {
	result := make([][]int64, len(matrix))
	for j := range result {
		result[j] = make([]int64, len(matrix))
		for i, row := range matrix {
			result[j][i] = row[j]
		}
	}
	return result
}
