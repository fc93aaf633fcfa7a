package maxsat

// Temperatures, in mean soft weights. Below mild, little changes that a descent would not.
const hot, mild, cold = 0.6, 0.12, 0.05

// anneal offers a flip to the next few variables by the Metropolis rule. The temperature falls evenly
// over the run's work (Kirkpatrick, Gelatt and Vecchi, 1983).
func (s *searcher) anneal() {
	const offers = 64
	left := 1 - float64(s.work-s.began)/float64(s.budget-s.began)
	temperature := unit * (s.lowest + (s.highest-s.lowest)*left)
	hopeless := int64(-12 * temperature)
	for range offers {
		score := s.variables[s.cursor].score()
		if score > 0 || score > hopeless && float64(-score) < temperature*s.random.ExpFloat64() {
			s.flip(s.cursor)
		}
		if s.cursor++; int(s.cursor) == len(s.variables) {
			s.cursor = 0
		}
	}
	s.work += offers
}
