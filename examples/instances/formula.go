package main

import (
	"fmt"
	"slices"
	"strings"
)

const formulaVariables = 300

// clauses have literals as in DIMACS: a variable's number from one, negative where it is negated.
type clauses [][3]int

// formula is random 3-SAT near the threshold. It keeps only clauses that both a hidden assignment
// and its opposite satisfy, so it has a model, and the signs give none away.
func formula() (all clauses) {
	random := source(8)
	hidden := random.Perm(formulaVariables) // An odd entry is true.
	for len(all) < formulaVariables*43/10 {
		var clause [3]int
		var truths []bool
		for i, variable := range random.Perm(formulaVariables)[:3] {
			negated := random.IntN(2)
			clause[i] = (variable + 1) * (1 - 2*negated)
			truths = append(truths, hidden[variable]%2 != negated)
		}
		if slices.Contains(truths, true) && slices.Contains(truths, false) {
			all = append(all, clause)
		}
	}
	return all
}

func (c clauses) cnf() string {
	var text strings.Builder
	fmt.Fprintf(&text, "p cnf %d %d\n", formulaVariables, len(c))
	for _, clause := range c {
		fmt.Fprintln(&text, clause[0], clause[1], clause[2], 0)
	}
	return text.String()
}
