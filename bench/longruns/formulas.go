package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// search is a kind of solver, with the size of formula that takes it seconds. The formulas are Latin
// squares with holes, whose run times are heavy-tailed for plain backtracking: Gomes, Selman, Crato and
// Kautz, "Heavy-tailed phenomena in satisfiability and constraint satisfaction problems" (2000).
type search struct {
	name      string
	order     int
	holeShare float64
	solvers   []solver
}

var searches = []search{
	{"backtracking", 29, 0.38, []solver{{
		Name: "clasp", Command: "clasp --seed={seed} --no-lookback --heuristic=none --rand-freq=1 --sign-def=pos --lookahead=atom --quiet=2 instance.cnf",
	}}},
	// These lose what they have learned at each restart, and show what restarts cost without a heavy tail.
	{"clause learning", 34, 0.36, []solver{
		{Name: "clasp", Command: "clasp --seed={seed} --rand-freq=0.02 --quiet=2 instance.cnf"},
		{Name: "minisat", Command: "minisat -verb=0 -rnd-seed={seed} -rnd-init instance.cnf"},
	}},
}

// latinSquare shuffles the cyclic square by switching cycles between pairs of rows, and transposing.
func latinSquare(order int, random *rand.Rand) [][]int {
	square := make([][]int, order)
	for row := range square {
		for column := range order {
			square[row] = append(square[row], (row+column)%order)
		}
	}
	for range 20 * order * order {
		a, b, start := square[random.IntN(order)], square[random.IntN(order)], random.IntN(order)
		columnOf := make([]int, order)
		for column, symbol := range a {
			columnOf[symbol] = column
		}
		for column, first := start, true; first || column != start; first = false {
			a[column], b[column] = b[column], a[column]
			column = columnOf[a[column]]
		}
		for row := range order {
			for column := range row {
				square[row][column], square[column][row] = square[column][row], square[row][column]
			}
		}
	}
	return square
}

// holeFormula says that each hole of a square has one symbol, and each row and column all that it lacks.
func holeFormula(order int, share float64, random *rand.Rand) []byte {
	square := latinSquare(order, random)
	holes := random.Perm(order * order)[:int(share*float64(order*order))]
	rowLacks, columnLacks := make([]bool, order*order), make([]bool, order*order)
	for _, hole := range holes {
		symbol := square[hole/order][hole%order]
		rowLacks[hole/order*order+symbol], columnLacks[hole%order*order+symbol] = true, true
	}
	variables, groups := 0, make([][]int, 3*order*order)
	for _, hole := range holes {
		for symbol := range order {
			if inRow, inColumn := hole/order*order+symbol, hole%order*order+symbol; rowLacks[inRow] && columnLacks[inColumn] {
				variables++
				for kind, group := range []int{hole, inRow, inColumn} {
					groups[3*group+kind] = append(groups[3*group+kind], variables)
				}
			}
		}
	}
	var clauses []byte
	for _, group := range groups {
		for i, variable := range group {
			for _, other := range group[:i] {
				clauses = fmt.Appendf(clauses, "%d %d 0\n", -variable, -other)
			}
		}
		if len(group) > 0 {
			clauses = fmt.Appendf(clauses, "%s 0\n", bytes.Trim(fmt.Append(nil, group), "[]"))
		}
	}
	return fmt.Appendf(nil, "p cnf %d %d\n%s", variables, bytes.Count(clauses, []byte("\n")), clauses)
}

// timeAnswers times both contestants from outside, on the same formulas. No answer counts as the limit.
func (b *bench) timeAnswers(ctx context.Context, s search) error {
	var ours, theirs, saved []float64
	var oursMissed, theirsMissed int
	for trial := range b.trials {
		dir, err := b.folderWith("instance.cnf", holeFormula(s.order, s.holeShare, rand.New(rand.NewPCG(uint64(trial), 1))))
		if err != nil {
			return err
		}
		start := time.Now()
		if _, err := b.study(ctx, dir, "satisfy", "instance.cnf", s.solvers, b.cores, b.limit); err != nil {
			return err
		}
		ours = append(ours, b.secondsSince(start, &oursMissed))

		var commands []string
		for slot := range b.cores {
			line := s.solvers[slot%len(s.solvers)].line(newSeed(), b.limit)
			commands = append(commands, fmt.Sprintf("timeout --foreground -s KILL %g %s; test $? = 10", b.limit.Seconds(), line))
		}
		start = time.Now()
		if err := parallel(ctx, dir, []string{"-j0", "--halt", "now,success=1", "--termseq", "KILL,1"}, commands); err != nil {
			return err
		}
		theirs = append(theirs, b.secondsSince(start, &theirsMissed))
		saved = append(saved, theirs[trial]-ours[trial])
	}
	fmt.Printf("| %s | %s (%d) | %s (%d) | %s |\n", s.name, meanText(ours), oursMissed, meanText(theirs), theirsMissed, meanText(saved))
	return ctx.Err()
}

func (b *bench) secondsSince(start time.Time, missed *int) float64 {
	took := time.Since(start)
	if took >= b.limit {
		*missed++
	}
	return min(took, b.limit).Seconds()
}
