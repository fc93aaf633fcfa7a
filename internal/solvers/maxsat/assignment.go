package maxsat

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Assignment holds a 0 or 1 for each variable in use.
type Assignment []uint8

const unassigned = 2

func (a Assignment) satisfies(l literal) bool { return a[l.variable()] == l.satisfying() }

// Result is what one pull found.
type Result struct {
	// Assignment is nil where none met the hard clauses.
	Assignment Assignment
	Cost       int64
	// Proved says that no assignment costs less or, without one, that the hard clauses are unsatisfiable.
	Proved bool
}

// Text is a result's o, s and v lines. The v line has one digit for each of the file's variables.
func (f *Formula) Text(result Result) []byte {
	status := "SATISFIABLE"
	if result.Proved {
		status = "OPTIMUM FOUND"
	}
	digits := bytes.Repeat([]byte{'0'}, f.declared)
	for v, value := range result.Assignment {
		digits[f.names[v]-1] += value
	}
	return fmt.Appendf(nil, "o %d\ns %s\nv %s\n", result.Cost, status, digits)
}

// ReadAssignment reads a solver's v lines, as digits or as literals, and checks the hard clauses.
func (f *Formula) ReadAssignment(r io.Reader) (Assignment, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	values := slices.Repeat(Assignment{unassigned}, len(f.names))
	for line := range bytes.Lines(text) {
		if rest, found := bytes.CutPrefix(line, []byte("v ")); found {
			if err := f.readValues(bytes.TrimSpace(rest), values); err != nil {
				return nil, err
			}
		}
	}
	if v := slices.Index(values, unassigned); v >= 0 {
		return nil, fmt.Errorf("no v line gives variable %d a value", f.names[v])
	}
	if _, feasible := f.cost(values); !feasible {
		return nil, errors.New("it falsifies a hard clause")
	}
	return values, nil
}

func (f *Formula) readValues(line []byte, values Assignment) error {
	if len(line) == f.declared && len(bytes.Trim(line, "01")) == 0 {
		for v, name := range f.names {
			values[v] = line[name-1] - '0'
		}
		return nil
	}
	for word := range bytes.FieldsSeq(line) {
		digits, negated := bytes.CutPrefix(word, []byte("-"))
		name, err := strconv.Atoi(string(digits))
		if err != nil || name < 0 || name > f.declared {
			return fmt.Errorf("%.20q in a v line is neither a literal nor %d binary digits", word, f.declared)
		}
		if v, used := slices.BinarySearch(f.names, int32(name)); used {
			if values[v] = 1; negated {
				values[v] = 0
			}
		}
	}
	return nil
}
