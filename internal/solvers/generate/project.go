// Package generate makes random instances for the built-in solvers' examples, tests and benchmarks.
// The same arguments always give the same text.
package generate

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	resources = 5
	capacity  = 20
)

type activity struct {
	duration int
	demand   [resources]int
	// lags[k] leads to successors[k].
	successors, lags []int
	// start is its time in the planted schedule.
	start int
}

func (a *activity) link(successor, lag int) {
	a.successors, a.lags = append(a.successors, successor), append(a.lags, lag)
}

// Project returns an RCPSP/max instance as a .sch file. It is feasible, because its maximum lags are
// drawn around a planted schedule, and that schedule is a poor one.
func Project(activities int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	project := make([]activity, activities+2)
	var usage [][resources]int
	for j := 1; j <= activities; j++ {
		a := &project[j]
		a.duration = 1 + random.IntN(30)
		for k := range a.demand {
			a.demand[k] = max(0, random.IntN(14)-3)
		}
		project[0].link(j, 0)
		a.link(activities+1, a.duration)
		predecessors := linkPredecessors(project, j, random)
		usage = plant(a, usage)
		for _, i := range predecessors {
			if random.IntN(10) == 0 {
				a.link(i, project[i].start-a.start-random.IntN(100))
			}
		}
	}
	return projectText(project)
}

// linkPredecessors gives activity j minimum lags from a few recent activities, and returns those.
func linkPredecessors(project []activity, j int, random *rand.Rand) (predecessors []int) {
	const reach = 30
	for i := max(1, j-reach); i < j; i++ {
		if random.IntN(reach) < 2 {
			lag := random.IntN(2 * project[i].duration)
			project[i].link(j, lag)
			project[j].start = max(project[j].start, project[i].start+lag)
			predecessors = append(predecessors, i)
		}
	}
	return predecessors
}

// plant delays an activity until it has room, and books its demand.
func plant(a *activity, usage [][resources]int) [][resources]int {
	for t := a.start; t < a.start+a.duration; t++ {
		for len(usage) <= t {
			usage = append(usage, [resources]int{})
		}
		for k, used := range usage[t] {
			if used+a.demand[k] > capacity {
				a.start = t + 1
			}
		}
	}
	for t := range a.duration {
		for k, amount := range a.demand {
			usage[a.start+t][k] += amount
		}
	}
	return usage
}

func projectText(project []activity) string {
	var text strings.Builder
	fields := func(format string, values []int) {
		for _, value := range values {
			fmt.Fprintf(&text, format, value)
		}
	}
	fmt.Fprintf(&text, "%d\t%d\t0\t0", len(project)-2, resources)
	for i, a := range project {
		fmt.Fprintf(&text, "\n%d\t1\t%d", i, len(a.successors))
		fields("\t%d", a.successors)
		fields("\t[%d]", a.lags)
	}
	for i, a := range project {
		fmt.Fprintf(&text, "\n%d\t1\t%d", i, a.duration)
		fields("\t%d", a.demand[:])
	}
	fmt.Fprintf(&text, "\n%d%s\n", capacity, strings.Repeat(fmt.Sprintf("\t%d", capacity), resources-1))
	return text.String()
}
