package verify

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var answerLines = regexp.MustCompile(`^o (\d+)\ns (?:SATISFIABLE|OPTIMUM FOUND)\nv ([01]*)\n$`)

// Assignment returns the cost of an assignment for a cnf or wcnf file, or what is wrong with it.
func Assignment(instance, solution string) (cost int64, err error) {
	answer := answerLines.FindStringSubmatch(solution)
	if answer == nil {
		return 0, fmt.Errorf("%.60q is not an o, an s and a v line", solution)
	}
	claimed, digits := answer[1], answer[2]
	rest, weighted, top, err := clauseNumbers(instance)
	if err != nil {
		return 0, err
	}
	holds := func(literal int64) bool { return (digits[max(literal, -literal)-1] == '1') == (literal > 0) }
	lacking := func(literal int64) bool { return max(literal, -literal) > int64(len(digits)) }
	for len(rest) > 0 {
		weight := int64(1)
		if weighted {
			weight, rest = rest[0], rest[1:]
		}
		clause := rest[:slices.Index(rest, 0)]
		switch rest = rest[len(clause)+1:]; {
		case slices.ContainsFunc(clause, lacking):
			return 0, fmt.Errorf("the v line is too short for clause %v", clause)
		case slices.ContainsFunc(clause, holds):
		case weight >= top:
			return 0, fmt.Errorf("hard clause %v is false", clause)
		default:
			cost += weight
		}
	}
	if claimed != strconv.FormatInt(cost, 10) {
		return 0, fmt.Errorf("the o line says %s, but the cost is %d", claimed, cost)
	}
	return cost, nil
}

// clauseNumbers returns all numbers after the p line, in which a weight of top or more is hard.
func clauseNumbers(instance string) (values []int64, weighted bool, top int64, err error) {
	weighted, top = true, math.MaxInt64
	formula, _, _ := strings.Cut(instance, "\n%")
	var all []string
	for line := range strings.Lines(formula) {
		switch fields := strings.Fields(line); {
		case len(fields) == 0 || fields[0][0] == 'c':
		case fields[0] == "p":
			if weighted = fields[1] == "wcnf"; len(fields) == 5 {
				if top, err = strconv.ParseInt(fields[4], 10, 64); err != nil && top != math.MaxInt64 {
					return nil, false, 0, err
				}
			}
		case fields[0] == "h":
			all = append(append(all, strconv.FormatInt(top, 10)), fields[1:]...)
		default:
			all = append(all, fields...)
		}
	}
	values, err = numbers(all)
	return values, weighted, top, err
}
