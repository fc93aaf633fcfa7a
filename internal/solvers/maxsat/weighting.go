package maxsat

import "slices"

// weighting descends greedily, and in a local minimum makes the false clauses heavier until a flip
// improves again. With the probability noise, all raised weights then fall a step, as in PAWS (Thornton,
// Pham, Bain and Ferreira, 2004).
func (s *searcher) weighting() {
	if v, found := s.improvingVariable(); found {
		s.flip(v)
		return
	}
	const escape = 0.05
	if s.happens(escape) {
		s.novelty()
		return
	}
	for _, c := range s.falsified().members {
		s.reweigh(c, s.weightStep(c))
		s.raised.add(c)
	}
	if s.happens(s.options.Noise) {
		s.lowerWeights()
	}
}

// improvingVariable is the best of a few draws among the variables with a positive score.
func (s *searcher) improvingVariable() (best int32, found bool) {
	const maxDraws = 16
	for draws := 0; draws < min(len(s.improving.members), maxDraws); {
		s.work += 2
		v := s.improving.draw(s.random)
		if s.variables[v].score() <= 0 {
			s.improving.remove(v)
			continue
		}
		if draws++; !found || s.better(v, best) {
			best, found = v, true
		}
	}
	return best, found
}

// weightStep is a quarter of a clause's first working weight, so that heavy clauses stay ahead.
func (s *searcher) weightStep(c int32) int64 { return (s.workingWeight(c, unit) + 3) / 4 }

// lowerWeights spares false hard clauses, which must be able to outgrow any soft ones.
func (s *searcher) lowerWeights() {
	s.work += int64(2 * len(s.raised.members))
	for _, c := range slices.Backward(s.raised.members) {
		if s.weights[c] == hard && s.status[c].trueLiterals == 0 {
			continue
		}
		s.reweigh(c, -s.weightStep(c))
		if s.status[c].weight == s.workingWeight(c, unit) {
			s.raised.remove(c)
		}
	}
}
