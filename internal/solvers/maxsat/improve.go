package maxsat

import (
	"context"
	"math"
	"slices"
)

// shortestExcursion is in work for each literal of the formula.
const shortestExcursion = 20

// improve spends a pull on excursions from the best assignment, and keeps the parts of each that are
// better than the best's. This is known as thermal cycling with partial transcription. An
// excursion that loses as a whole nearly always wins somewhere.
func (s *searcher) improve(ctx context.Context, step func()) {
	total := s.budget
	for s.work < total && s.bestCost > s.unavoidable && ctx.Err() == nil {
		// The right length and heat depend on the formula, and on how good the best is.
		shortest := min(total, int64(shortestExcursion*len(s.clauses.items)))
		length := float64(shortest) * math.Pow(float64(total)/float64(shortest), s.random.Float64())
		s.began, s.budget = s.work, min(total, s.work+1+int64(length))
		s.highest, s.lowest = mild+(hot-mild)*math.Sqrt(s.random.Float64()), mild
		s.run(ctx, step)
		s.descend()
		if s.bestCost != notFound {
			s.keepBetterParts()
		}
	}
}

// descend flips variables for as long as one improves.
func (s *searcher) descend() {
	for v, found := s.improvingVariable(); found; v, found = s.improvingVariable() {
		s.flip(v)
	}
}

// keepBetterParts splits the variables that differ from the best into parts that share no clause, so
// that each part's gain is its own. It adds to the best those that lose nothing, and undoes the others.
func (s *searcher) keepBetterParts() {
	s.undone = s.undone[:0]
	for _, v := range s.changed.members {
		if s.values[v] == s.best[v] || s.seen.has(v) {
			continue
		}
		part, gain, feasible := s.partOf(v)
		if !feasible || gain < 0 {
			s.undone = append(s.undone, part...)
			continue
		}
		for _, v := range part {
			s.best[v] = s.values[v]
		}
		s.bestCost -= gain
	}
	s.seen.clear()
	for _, v := range s.undone {
		if s.values[v] != s.best[v] { // A flip on the way back may have found a new best.
			s.flip(v)
		}
	}
}

// partOf gathers the differing variables that clauses connect to one, and says what they gain.
func (s *searcher) partOf(first int32) (part []int32, gain int64, feasible bool) {
	start := len(s.seen.members)
	s.seen.add(first)
	s.touched.clear()
	for i := start; i < len(s.seen.members); i++ {
		v := s.seen.members[i]
		for value := range uint8(2) {
			for _, c := range s.occurrences.row(int32(trueLiteral(v, value))) {
				s.touch(c)
			}
		}
	}
	feasible = true
	for _, c := range s.touched.members {
		holds, held := s.status[c].trueLiterals > 0, slices.ContainsFunc(s.clauses.row(c), s.best.satisfies)
		switch {
		case s.weights[c] == hard:
			feasible = feasible && holds
		case holds && !held:
			gain += s.weights[c]
		case held && !holds:
			gain -= s.weights[c]
		}
	}
	return s.seen.members[start:], gain, feasible
}

// touch adds a clause, and its differing variables, to the part that is being gathered.
func (s *searcher) touch(c int32) {
	if s.touched.has(c) {
		return
	}
	s.touched.add(c)
	for _, l := range s.clauses.row(c) {
		if v := l.variable(); s.values[v] != s.best[v] {
			s.seen.add(v)
		}
	}
	s.work += int64(2 * len(s.clauses.row(c)))
}
