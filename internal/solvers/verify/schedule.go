// Package verify checks the built-in solvers' solutions for tests and benchmarks. It works from the
// texts of an instance and a solution by the problem's definition, and shares no code with the solvers.
// It trusts the instance to be well formed.
package verify

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Schedule returns the makespan of a schedule for a .sch file, or the first rule that it breaks.
func Schedule(instance, solution string) (makespan int64, err error) {
	rows, err := numberRows(strings.NewReplacer("[", "", "]", "").Replace(instance))
	if err != nil {
		return 0, err
	}
	n := int(rows[0][0]) + 2
	successors, needs := rows[1:1+n], rows[1+n:1+2*n]
	start, err := starts(solution, n)
	if err != nil {
		return 0, err
	}
	makespan = start[n-1]
	for i, row := range successors {
		if start[i] < 0 || start[i]+needs[i][2] > makespan {
			return 0, fmt.Errorf("activity %d lies outside the project", i)
		}
		count := row[2]
		for k := range count {
			if j, lag := row[3+k], row[3+count+k]; start[j]-start[i] < lag {
				return 0, fmt.Errorf("activity %d starts less than %d after activity %d", j, lag, i)
			}
		}
	}
	for k := range rows[0][1] {
		// Usage only ever rises at a start.
		for _, time := range start {
			if usage(needs, start, k, time) > rows[1+2*n][k] {
				return 0, fmt.Errorf("resource %d is overloaded at time %d", k+1, time)
			}
		}
	}
	return makespan, nil
}

func starts(solution string, n int) ([]int64, error) {
	rows, err := numberRows(solution)
	if err != nil {
		return nil, err
	}
	if len(rows) != n {
		return nil, fmt.Errorf("%d lines for %d activities", len(rows), n)
	}
	start := make([]int64, n)
	for i, row := range rows {
		if len(row) != 2 || row[0] != int64(i) {
			return nil, fmt.Errorf("line %d is not activity %d and its start", i+1, i)
		}
		start[i] = row[1]
	}
	if start[0] != 0 {
		return nil, errors.New("the project does not start at 0")
	}
	return start, nil
}

func usage(needs [][]int64, start []int64, resource, time int64) (sum int64) {
	for i, row := range needs {
		if start[i] <= time && time < start[i]+row[2] {
			sum += row[3+resource]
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

func numbers(fields []string) (values []int64, err error) {
	values = make([]int64, len(fields))
	for i, field := range fields {
		if values[i], err = strconv.ParseInt(field, 10, 64); err != nil {
			return nil, err
		}
	}
	return values, nil
}
