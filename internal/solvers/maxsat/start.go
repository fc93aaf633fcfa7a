package maxsat

import (
	"math/rand/v2"
	"slices"
)

// starter draws first assignments. It gives random values in a random order, and after each one
// satisfies the hard clauses that have a single way left: flips alone rarely untangle long chains of them.
type starter struct {
	*Formula
	values Assignment
	// open counts each hard clause's literals that are not yet known to be false.
	open   []int32
	forced []literal
}

// draw fills values. It reports false where the hard clauses fail before any random choice.
func (s *starter) draw(random *rand.Rand) (satisfiable bool) {
	for v := range s.values {
		s.values[v] = unassigned
	}
	s.open, s.forced = s.open[:0], s.forced[:0]
	for c := range int32(len(s.weights)) {
		literals := s.clauses.row(c)
		s.open = append(s.open, int32(len(literals)))
		if len(literals) == 1 && s.weights[c] == hard {
			s.forced = append(s.forced, literals[0])
		}
	}
	if !s.propagate() || s.hasEmptyHard {
		return false
	}
	for _, v := range random.Perm(len(s.values)) {
		s.forced = append(s.forced, trueLiteral(int32(v), uint8(random.Uint64()&1)))
		s.propagate()
	}
	return true
}

// propagate makes the forced literals true where they are free. It reports whether all hard clauses survive.
func (s *starter) propagate() (consistent bool) {
	consistent = true
	for i := 0; i < len(s.forced); i++ {
		l := s.forced[i]
		if s.values[l.variable()] != unassigned {
			continue
		}
		s.values[l.variable()] = l.satisfying()
		for _, c := range s.occurrences.row(int32(l.not())) {
			if s.weights[c] != hard {
				continue
			}
			if s.open[c]--; s.open[c] == 1 {
				literals := s.clauses.row(c)
				last := slices.IndexFunc(literals, func(l literal) bool { return !s.values.satisfies(l.not()) })
				s.forced = append(s.forced, literals[last])
			}
			consistent = consistent && s.open[c] > 0
		}
	}
	s.forced = s.forced[:0]
	return consistent
}
