// Package output reads what a solver prints, as a stream and in bounded memory and disk: it finds
// the value, applies the arm's other patterns, and keeps what may become a solution or a message.
package output

import (
	"bytes"
	"slices"
)

// Scanner is a writer that applies the rules to one stream. It holds the last line that matched
// each, or nil.
type Scanner struct {
	Tail Tail
	// Completions rises whenever `complete` matches, and CompleteEnd is the stream's length up to
	// the end of the last such line.
	Completions int
	CompleteEnd int64

	rules    *Rules
	hasValue bool
	lines    lines

	// completed is what latest was at CompleteEnd.
	latest, completed     measures
	reject, proved, bound []byte
	// completing says that `complete` has matched in a line whose end has not come yet.
	completing bool
}

// measures are the lines that count only up to the last match of `complete`.
type measures struct {
	objective, progress []byte
	constraints         [][]byte
}

// NewScanner starts on a stream. The objective is looked for only in the one that has the value.
func (r *Rules) NewScanner(hasValue bool) *Scanner {
	return &Scanner{Tail: Tail{Keep: ExcerptBytes}, rules: r, hasValue: hasValue, latest: measures{constraints: make([][]byte, len(r.constraints))}}
}

func (s *Scanner) Write(chunk []byte) (int, error) {
	s.lines.split(chunk, func(block []byte) {
		if linesAfter, found := s.search(block, false); found {
			s.CompleteEnd = s.Size() + int64(withoutLines(chunk[:endOfLines(chunk)], linesAfter))
		}
	})
	return s.Tail.Write(chunk)
}

// Size is the number of bytes so far.
func (s *Scanner) Size() int64 { return s.Tail.total }

// End takes in a last line that has no line end.
func (s *Scanner) End() {
	s.lines.flush(func(block []byte) {
		if _, found := s.search(block, true); found {
			s.CompleteEnd = s.Size()
		}
	})
}

// EndCut is End for a solver that was cut short, perhaps inside a number or a solution. Only `reject`
// and the constraints see its last line.
func (s *Scanner) EndCut() { s.lines.flush(s.matchValidity) }

// EndsMidLine reports a last line that has no line end.
func (s *Scanner) EndsMidLine() bool { return len(s.lines.unended) > 0 }

// EndsInNumber reports whether such a line has the value, or the number of a constraint.
func (s *Scanner) EndsInNumber() bool {
	last := s.rules.NewScanner(s.hasValue)
	last.match(plain(bytes.Clone(s.lines.unended)))
	return last.latest.objective != nil || slices.ContainsFunc(last.latest.constraints, func(line []byte) bool { return line != nil })
}

// Completed is the stream as it stood at the last match of `complete`, if there was one.
func (s *Scanner) Completed() *Scanner {
	view := *s
	if s.Completions > 0 {
		view.latest = s.completed
	}
	return &view
}

// HasCompletedValue reports whether a value came before the last match of `complete`.
func (s *Scanner) HasCompletedValue() bool { return s.completed.objective != nil }

// Overtaken reports whether another value has followed the last match of `complete`.
func (s *Scanner) Overtaken() bool {
	finder, completed, latest := s.rules.objective, s.completed.objective, s.latest.objective
	if s.rules.HasOnlyProgress(s) {
		finder, completed, latest = s.rules.progress, s.completed.progress, s.latest.progress
	}
	if s.Completions == 0 || bytes.Equal(latest, completed) {
		return false
	}
	before, errBefore := readNumber(finder, completed)
	after, errAfter := readNumber(finder, latest)
	return errBefore != nil || errAfter != nil || before != after
}

// search reports whether `complete` matched a line that has ended, and how many lines follow it.
func (s *Scanner) search(block []byte, ended bool) (linesAfter int, found bool) {
	end, found := s.findComplete(block, ended)
	if found {
		s.match(block[:end])
		s.completed = measures{s.latest.objective, s.latest.progress, slices.Clone(s.latest.constraints)}
		s.Completions++
		linesAfter = bytes.Count(block[end:], []byte("\n"))
	}
	s.match(block[end:])
	return linesAfter, found
}

func (s *Scanner) findComplete(block []byte, ended bool) (end int, found bool) {
	if s.rules.complete == nil {
		return 0, false
	}
	if line, matched := s.rules.complete.Last(block); matched {
		end = cap(block) - cap(line) // The line is a part of the block.
	} else if !s.completing {
		return 0, false
	}
	length := bytes.IndexByte(block[end:], '\n')
	switch s.completing = length < 0 && !ended; {
	case s.completing:
		return 0, false
	case length < 0:
		return len(block), true
	default:
		return end + length + 1, true
	}
}

func (s *Scanner) match(block []byte) {
	rules := s.rules
	switch {
	case s.hasValue && rules.objective != nil:
		keepLast(&s.latest.objective, rules.objective.Last, block)
	case s.hasValue && !rules.satisfy:
		s.keepWhole(block)
	}
	s.matchValidity(block)
	if rules.proved != nil && s.proved == nil {
		keepLast(&s.proved, rules.proved.Last, block)
	}
	if rules.progress != nil {
		keepLast(&s.latest.progress, rules.progress.Last, block)
	}
	if rules.bound != nil {
		keepLast(&s.bound, rules.bound.Last, block)
	}
}

func (s *Scanner) matchValidity(block []byte) {
	if s.rules.reject != nil && s.reject == nil {
		keepLast(&s.reject, s.rules.reject.Last, block)
	}
	for i, constraint := range s.rules.constraints {
		keepLast(&s.latest.constraints[i], constraint.number.Last, block)
	}
}

func keepLast(kept *[]byte, last func(block []byte) ([]byte, bool), block []byte) {
	if line, found := last(block); found {
		*kept = append([]byte{}, line...)
	}
}

// keepWhole gathers an output that should be one number, as far as it takes to see that it is not.
func (s *Scanner) keepWhole(block []byte) {
	if block = bytes.TrimSpace(block); len(block) == 0 || len(s.latest.objective) > ExcerptBytes {
		return
	}
	if s.latest.objective != nil {
		s.latest.objective = append(s.latest.objective, '\n')
	}
	s.latest.objective = append(s.latest.objective, block...)
}
