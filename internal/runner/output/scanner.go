// Package output reads what a solver prints, as a stream and in bounded memory and disk: it finds
// the value, applies the arm's other patterns, and keeps what may become a solution or a message.
package output

import (
	"bytes"
	"fmt"

	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Rules are an arm's compiled patterns.
type Rules struct {
	objective      *pattern.Value
	reject, proved *pattern.Line
	constraints    []constraint
}

type constraint struct {
	*jackpotv1.Constraint
	number *pattern.Value
}

// Compile compiles an arm's patterns.
func Compile(arm *jackpotv1.Arm) (rules *Rules, err error) {
	rules = &Rules{}
	if arm.GetObjective() != "" {
		if rules.objective, err = pattern.CompileValue(arm.GetObjective()); err != nil {
			return nil, fmt.Errorf("objective: %w", err)
		}
	}
	if arm.GetReject() != "" {
		if rules.reject, err = pattern.CompileLine(arm.GetReject()); err != nil {
			return nil, fmt.Errorf("reject: %w", err)
		}
	}
	if arm.GetProved() != "" {
		if rules.proved, err = pattern.CompileLine(arm.GetProved()); err != nil {
			return nil, fmt.Errorf("proved: %w", err)
		}
	}
	for _, bounds := range arm.GetConstraints() {
		number, err := pattern.CompileValue(bounds.GetMatch())
		if err != nil {
			return nil, fmt.Errorf("constraints: %w", err)
		}
		rules.constraints = append(rules.constraints, constraint{bounds, number})
	}
	return rules, nil
}

// Scanner is a writer that applies the rules to one stream. It holds the last line that matched
// each, or nil.
type Scanner struct {
	Tail Tail

	rules    *Rules
	hasValue bool
	lines    lines

	objective, reject, proved []byte
	constraints               [][]byte
}

// NewScanner starts on a stream. The objective is looked for only in the one that has the value.
func (r *Rules) NewScanner(hasValue bool) *Scanner {
	return &Scanner{Tail: Tail{Keep: ExcerptBytes}, rules: r, hasValue: hasValue, constraints: make([][]byte, len(r.constraints))}
}

func (s *Scanner) Write(chunk []byte) (int, error) {
	s.lines.split(chunk, s.search)
	return s.Tail.Write(chunk)
}

// End takes in a last line that has no line end. Leave it out where the solver was stopped, which
// may have cut a number in two.
func (s *Scanner) End() { s.lines.flush(s.search) }

func (s *Scanner) search(block []byte) {
	switch {
	case s.hasValue && s.rules.objective != nil:
		keepLast(&s.objective, s.rules.objective.Last, block)
	case s.hasValue:
		s.keepWhole(block)
	}
	if s.rules.reject != nil && s.reject == nil {
		keepLast(&s.reject, s.rules.reject.Last, block)
	}
	if s.rules.proved != nil && s.proved == nil {
		keepLast(&s.proved, s.rules.proved.Last, block)
	}
	for i, constraint := range s.rules.constraints {
		keepLast(&s.constraints[i], constraint.number.Last, block)
	}
}

func keepLast(kept *[]byte, last func(block []byte) ([]byte, bool), block []byte) {
	if line, found := last(block); found {
		*kept = append([]byte{}, line...)
	}
}

// keepWhole gathers an output that should be one number, as far as it takes to see that it is not.
func (s *Scanner) keepWhole(block []byte) {
	if block = bytes.TrimSpace(block); len(block) == 0 || len(s.objective) > ExcerptBytes {
		return
	}
	if s.objective != nil {
		s.objective = append(s.objective, '\n')
	}
	s.objective = append(s.objective, block...)
}
