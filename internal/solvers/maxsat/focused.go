package maxsat

import (
	"math"
	"slices"
)

// The algorithms in this file draw a false clause, and differ in which of its variables they flip.

func (s *searcher) drawClause() []literal { return s.clauses.row(s.falsified().draw(s.random)) }

func (s *searcher) anyOf(clause []literal) int32 {
	return clause[s.random.IntN(len(clause))].variable()
}

// walkSAT flips the variable that breaks least or, where each breaks something, with the probability
// noise any (Selman, Kautz and Cohen, 1994).
func (s *searcher) walkSAT() {
	clause := s.drawClause()
	var chosen int32
	least, ties := int64(math.MaxInt64), 0
	for _, l := range clause {
		breaks := s.variables[l.variable()].breaks
		if breaks < least {
			chosen, least, ties = l.variable(), breaks, 1
		} else if breaks == least {
			if ties++; s.random.IntN(ties) == 0 {
				chosen = l.variable()
			}
		}
	}
	if least > 0 && s.happens(s.options.Noise) {
		chosen = s.anyOf(clause)
	}
	s.flip(chosen)
}

// novelty flips the best variable or, where that is the clause's latest flip, with the probability
// noise the second best. A rare random flip makes it Novelty+ (Hoos, 1999).
func (s *searcher) novelty() {
	const randomFlip = 0.01
	clause := s.drawClause()
	if len(clause) == 1 || s.happens(randomFlip) {
		s.flip(s.anyOf(clause))
		return
	}
	best, second := clause[0].variable(), int32(-1)
	latest := s.variables[best].flippedAt
	for _, l := range clause[1:] {
		v := l.variable()
		latest = max(latest, s.variables[v].flippedAt)
		if s.better(v, best) {
			best, second = v, best
		} else if second < 0 || s.better(v, second) {
			second = v
		}
	}
	if s.variables[best].flippedAt == latest && s.happens(s.options.Noise) {
		best = second
	}
	s.flip(best)
}

// breakStep is the resolution of probSAT's table, in working weight.
const breakStep = unit / 16

// breakChances tabulates (0.9 + breaks/unit)^-cb for cb = 1/noise.
func breakChances(noise float64) []float64 {
	const largestExponent = 50
	chances := make([]float64, 1024)
	for i := range chances {
		chances[i] = math.Pow(0.9+float64(i*breakStep)/unit, -min(1/noise, largestExponent))
	}
	return chances
}

// probSAT draws a variable with a chance that falls with what it breaks (Balint and Schöning, 2012).
func (s *searcher) probSAT() {
	clause := s.drawClause()
	total := 0.0
	s.chances = s.chances[:0]
	for _, l := range clause {
		breaks := s.variables[l.variable()].breaks
		// A hard clause counts for a few soft ones here, or it would hide how many of them break.
		const hardBreak = 4 * unit
		breaks = breaks%overwhelming + breaks/overwhelming*hardBreak
		total += s.breakChance[min(breaks/breakStep, int64(len(s.breakChance)-1))]
		s.chances = append(s.chances, total)
	}
	point := s.random.Float64() * total
	s.flip(clause[slices.IndexFunc(s.chances, func(sum float64) bool { return sum >= point })].variable())
}
