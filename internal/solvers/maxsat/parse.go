package maxsat

import (
	"io"
	"math"

	"github.com/jackpot-search/jackpot/internal/solvers/words"
)

// Limits on an instance.
const (
	MaxVariables = 50_000_000
	MaxClauses   = 200_000_000
	MaxLiterals  = 1_000_000_000
	// MaxCost bounds the sum of the soft weights, so that a float64 holds every cost exactly.
	MaxCost = 1 << 53
)

// dimacsParser reads one file. Without a p line, that is a wcnf in the format of 2022.
type dimacsParser struct {
	words   *words.Scanner
	formula *Formula

	weighted bool
	// A weight above heaviestSoft marks a hard clause.
	heaviestSoft      uint64
	variables         int64
	promised, clauses int64
	literals          []literal
}

// Read parses a cnf or wcnf file.
func Read(r io.Reader) (*Formula, error) {
	p := &dimacsParser{
		words:    words.NewScanner(r),
		formula:  &Formula{clauses: table[literal]{starts: []int32{0}}},
		weighted: true, heaviestSoft: math.MaxUint64, variables: MaxVariables,
	}
	if !p.skipComments() && !p.words.Done() {
		return nil, p.words.Errorf("expected a p line or a clause, but found %q", p.words.Word())
	}
	if p.accept("p") {
		if err := p.header(); err != nil {
			return nil, err
		}
	}
	for p.skipComments() {
		if err := p.clause(); err != nil {
			return nil, err
		}
	}
	if p.clauses < p.promised {
		return nil, p.words.Errorf("the p line promises %d clauses, but the file has %d: is it cut short?", p.promised, p.clauses)
	}
	p.formula.renumber()
	p.formula.indexOccurrences()
	return p.formula, p.words.Err()
}

// skipComments reports whether the formula goes on. SATLIB's files end it with a % line.
func (p *dimacsParser) skipComments() bool {
	for !p.words.Done() && p.words.Word()[0] == 'c' {
		p.words.NextLine()
	}
	return !p.words.Done() && p.words.Word()[0] != '%'
}

func (p *dimacsParser) accept(word string) bool {
	found := string(p.words.Word()) == word
	if found {
		p.words.Next()
	}
	return found
}

func (p *dimacsParser) header() (err error) {
	if p.weighted = p.accept("wcnf"); !p.weighted && !p.accept("cnf") {
		return p.words.Errorf("expected cnf or wcnf after p, but found %q", p.words.Word())
	}
	if p.variables, err = p.words.Int("the number of variables", 0, MaxVariables); err != nil {
		return err
	}
	p.formula.declared = int(p.variables)
	if p.words.OnNewLine() {
		return p.words.Errorf("the p line lacks the number of clauses")
	}
	if p.promised, err = p.words.Int("the number of clauses", 0, MaxClauses); err != nil || p.words.OnNewLine() {
		return err
	}
	if !p.weighted {
		return p.words.Errorf("%q is one field too many for a p cnf line", p.words.Word())
	}
	top, err := p.words.Uint("the weight of hard clauses", 1)
	p.heaviestSoft = top - 1
	return err
}

func (p *dimacsParser) clause() error {
	weight, err := p.weight()
	if err != nil {
		return err
	}
	if weight > MaxCost-p.formula.softTotal {
		return p.words.Errorf("the soft weights add up to more than 2^53, beyond which costs are not exact: scale them down")
	}
	for p.literals = p.literals[:0]; ; {
		if p.clauses == MaxClauses || len(p.formula.clauses.items)+len(p.literals) > MaxLiterals {
			return p.words.Errorf("the file has more than %d clauses or %d literals", MaxClauses, MaxLiterals)
		}
		p.skipComments()
		number, err := p.words.Int("a literal or the 0 that ends a clause", -p.variables, p.variables)
		if err != nil {
			return err
		}
		if number == 0 {
			break
		}
		l := literal(2 * number)
		if number < 0 {
			l = (-l).not()
		}
		p.formula.declared = max(p.formula.declared, int(l.variable()))
		p.literals = append(p.literals, l)
	}
	p.clauses++
	p.formula.add(weight, p.literals)
	return nil
}

func (p *dimacsParser) weight() (int64, error) {
	if !p.weighted {
		return 1, nil
	}
	if p.accept("h") {
		return hard, nil
	}
	weight, err := p.words.Uint("a clause's weight (an unweighted file needs a p cnf line)", 0)
	if weight > p.heaviestSoft {
		return hard, err
	}
	return int64(min(weight, math.MaxInt64)), err
}
