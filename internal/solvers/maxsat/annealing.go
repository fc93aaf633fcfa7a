package maxsat

// The range of temperatures, in mean soft weights.
const hot, cold = 0.6, 0.05

// anneal offers a flip to the next few variables by the Metropolis rule. The temperature falls evenly
// over the pull's work (Kirkpatrick, Gelatt and Vecchi, 1983).
func (s *searcher) anneal() {
	const offers = 64
	left := 1 - float64(s.work)/float64(s.budget)
	temperature := unit * (cold + (s.temperature-cold)*left)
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
