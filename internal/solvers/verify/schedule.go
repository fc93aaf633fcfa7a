// Package verify checks the built-in solvers' solutions for tests and benchmarks. It works from the
// texts of an instance and a solution by the problem's definition, and shares no code with the solvers.
// It trusts the instance to be well formed.
package verify

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Schedule returns the makespan of a schedule for a .sch, .sm or .rcp file, or the first rule that it breaks.
func Schedule(instance, solution string) (makespan int64, err error) {
	p, err := readProject(instance)
	if err != nil {
		return 0, err
	}
	start, err := p.starts(solution)
	if err != nil {
		return 0, err
	}
	makespan = start[p.activities[len(p.activities)-1].number]
	for _, a := range p.activities {
		if start[a.number] < 0 || start[a.number]+a.duration > makespan {
			return 0, fmt.Errorf("activity %d lies outside the project", a.number)
		}
		for k, successor := range a.successors {
			if start[successor]-start[a.number] < a.lags[k] {
				return 0, fmt.Errorf("activity %d starts less than %d after activity %d", successor, a.lags[k], a.number)
			}
		}
	}
	for k, capacity := range p.capacities {
		// Usage only ever rises at a start.
		for _, a := range p.activities {
			if time := start[a.number]; p.usage(start, k, time) > capacity {
				return 0, fmt.Errorf("resource %d is overloaded at time %d", k+1, time)
			}
		}
	}
	return makespan, nil
}

// starts maps each activity's number to its start.
func (p project) starts(solution string) (map[int64]int64, error) {
	rows, err := numberRows(solution)
	if err != nil {
		return nil, err
	}
	if len(rows) != len(p.activities) {
		return nil, fmt.Errorf("%d lines for %d activities", len(rows), len(p.activities))
	}
	start := map[int64]int64{}
	for i, row := range rows {
		if number := p.activities[i].number; len(row) != 2 || row[0] != number {
			return nil, fmt.Errorf("line %d is not activity %d and its start", i+1, number)
		}
		start[row[0]] = row[1]
	}
	if rows[0][1] != 0 {
		return nil, errors.New("the project does not start at 0")
	}
	return start, nil
}

func (p project) usage(start map[int64]int64, resource int, time int64) (sum int64) {
	for _, a := range p.activities {
		if start[a.number] <= time && time < start[a.number]+a.duration {
			sum += a.demands[resource]
		}
	}
	return sum
}

// numberRows reads each line that is not blank as whole numbers.
func numberRows(text string) (rows [][]int64, err error) {
	for line := range strings.Lines(text) {
		row, err := numbers(strings.Fields(line))
		if err != nil {
			return nil, err
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// numbers caps those above 2^63-1, which only the weight of a hard clause can be.
func numbers(fields []string) (values []int64, err error) {
	values = make([]int64, len(fields))
	for i, field := range fields {
		if values[i], err = strconv.ParseInt(field, 10, 64); err != nil && values[i] != math.MaxInt64 {
			return nil, err
		}
	}
	return values, nil
}
