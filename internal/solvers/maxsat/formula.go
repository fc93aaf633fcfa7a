// Package maxsat minimizes the weight of the falsified soft clauses of a formula whose hard clauses
// must all hold. It reads DIMACS cnf and both wcnf formats, and writes the MaxSAT Evaluation's output.
//
// A Formula is read once and shared, and each pull is one local search on it. The algorithms differ
// only in how they choose the next flip, and share a state that keeps every flip's effect up to date.
package maxsat

import (
	"slices"
	"sync"
)

// literal is 2*v for variable v, and 2*v+1 for its negation.
type literal int32

func (l literal) variable() int32 { return int32(l >> 1) }

func (l literal) not() literal { return l ^ 1 }

// satisfying is the value of its variable, 0 or 1, that makes l true.
func (l literal) satisfying() uint8 { return uint8(l&1) ^ 1 }

// trueLiteral is the literal that a variable's value makes true.
func trueLiteral(v int32, value uint8) literal { return literal(v<<1 | int32(value^1)) }

// hard stands in for the weight of a hard clause.
const hard = -1

// Formula is an instance without tautologies, repeated literals, empty clauses and unused variables.
// It is safe for concurrent use.
type Formula struct {
	// declared counts the file's variables; names holds the file's number of each one in use.
	declared int
	names    []int32

	clauses table[literal]
	weights []int64
	// occurrences lists each literal's clauses.
	occurrences table[int32]

	// unavoidable is the weight of the empty soft clauses, and softTotal that of all soft ones.
	unavoidable, softTotal int64
	hasEmptyHard           bool

	// searchers are shared between arms, so that memory grows with the slots alone.
	searchers sync.Pool
}

// table is a list of lists in one allocation.
type table[T any] struct {
	items []T
	// Row i is items[starts[i]:starts[i+1]].
	starts []int32
}

func (t *table[T]) row(i int32) []T { return t.items[t.starts[i]:t.starts[i+1]] }

// add appends a clause, whose literals it may reorder.
func (f *Formula) add(weight int64, literals []literal) {
	slices.Sort(literals)
	literals = slices.Compact(literals)
	for i := 1; i < len(literals); i++ {
		if literals[i] == literals[i-1].not() {
			return
		}
	}
	f.softTotal += max(weight, 0)
	switch {
	case len(literals) == 0 && weight == hard:
		f.hasEmptyHard = true
	case len(literals) == 0:
		f.unavoidable += weight
	case weight != 0:
		f.clauses.items = append(f.clauses.items, literals...)
		f.clauses.starts = append(f.clauses.starts, int32(len(f.clauses.items)))
		f.weights = append(f.weights, weight)
	}
}

// renumber numbers the variables in use from 0, so that a header's claim costs no memory.
func (f *Formula) renumber() {
	if len(f.clauses.items) == 0 {
		return
	}
	numbers := make([]int32, slices.Max(f.clauses.items).variable()+1)
	for _, l := range f.clauses.items {
		numbers[l.variable()] = 1
	}
	for name, used := range numbers {
		if used == 1 {
			numbers[name] = int32(len(f.names))
			f.names = append(f.names, int32(name))
		}
	}
	for i, l := range f.clauses.items {
		f.clauses.items[i] = trueLiteral(numbers[l.variable()], l.satisfying())
	}
}

func (f *Formula) indexOccurrences() {
	starts := make([]int32, 2*len(f.names)+1)
	for _, l := range f.clauses.items {
		starts[l]++
	}
	for l := 1; l < len(starts); l++ {
		starts[l] += starts[l-1]
	}
	items := make([]int32, len(f.clauses.items))
	for c := int32(len(f.weights)) - 1; c >= 0; c-- {
		for _, l := range f.clauses.row(c) {
			starts[l]--
			items[starts[l]] = c
		}
	}
	f.occurrences = table[int32]{items, starts}
}

// cost evaluates an assignment from the clauses alone.
func (f *Formula) cost(values Assignment) (cost int64, feasible bool) {
	cost = f.unavoidable
	for c, weight := range f.weights {
		if slices.ContainsFunc(f.clauses.row(int32(c)), values.satisfies) {
			continue
		}
		if weight == hard {
			return 0, false
		}
		cost += weight
	}
	return cost, !f.hasEmptyHard
}
