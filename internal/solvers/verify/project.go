package verify

import (
	"regexp"
	"slices"
	"strings"
)

type project struct {
	activities []activity
	capacities []int64
}

type activity struct {
	number, duration          int64
	demands, successors, lags []int64
}

// proseLine matches the titles and rules of a .sm file, which leave its tables of numbers.
var proseLine = regexp.MustCompile(`(?m)^.*[^\d\s].*$`)

func readProject(text string) (p project, err error) {
	isPSPLIB := strings.HasPrefix(text, "*")
	if isPSPLIB {
		text = proseLine.ReplaceAllString(text, "")
	}
	rows, err := numberRows(strings.NewReplacer("[", "", "]", "").Replace(text))
	switch {
	case err != nil:
		return p, err
	case isPSPLIB:
		return fromTables(rows[1:], int(rows[0][1])+2), nil
	case len(rows[0]) == 2:
		return fromPatterson(rows[0][0], rows[0][1], slices.Concat(rows[1:]...)), nil
	default:
		return fromTables(rows[1:], int(rows[0][0])+2), nil
	}
}

// fromTables reads n rows of successors, n rows of needs, and the capacities. Where a row of
// successors has no lags, they are the activity's duration.
func fromTables(rows [][]int64, n int) project {
	p := project{capacities: slices.Concat(rows[2*n:]...)}
	for i, row := range rows[:n] {
		needs, count := rows[n+i], row[2]
		a := activity{number: row[0], duration: needs[2], demands: needs[3:], successors: row[3 : 3+count], lags: row[3+count:]}
		if len(a.lags) == 0 {
			a.lags = slices.Repeat([]int64{a.duration}, int(count))
		}
		p.activities = append(p.activities, a)
	}
	return p
}

func fromPatterson(n, resources int64, rest []int64) project {
	take := func(count int64) (taken []int64) {
		taken, rest = rest[:count], rest[count:]
		return taken
	}
	p := project{capacities: take(resources)}
	for i := range n {
		a := activity{number: i + 1, duration: take(1)[0], demands: take(resources), successors: take(take(1)[0])}
		a.lags = slices.Repeat([]int64{a.duration}, len(a.successors))
		p.activities = append(p.activities, a)
	}
	return p
}
