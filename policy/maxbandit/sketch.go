package maxbandit

import "slices"

const sketchSize = 512

// sketch stands for any number of payoffs in bounded space. It has the highest of them exactly, and
// a thinned sample of them all. Up to sketchSize payoffs it loses nothing.
type sketch struct {
	seen int64
	// top and sample are ascending.
	top, sample []float64
	// The sample has one payoff in 2^halvings.
	halvings int
}

func (s *sketch) add(payoff float64) {
	switch {
	case len(s.top) < sketchSize:
		s.top = insertSorted(s.top, payoff)
	case payoff > s.top[0]:
		s.top = insertSorted(slices.Delete(s.top, 0, 1), payoff)
	}
	if s.seen%(1<<s.halvings) == 0 {
		if len(s.sample) == sketchSize {
			s.halve()
		}
		s.sample = insertSorted(s.sample, payoff)
	}
	s.seen++
}

// halve keeps the lower and the upper of each pair in turn, so that the sample does not drift.
func (s *sketch) halve() {
	for i := range sketchSize / 2 {
		s.sample[i] = s.sample[2*i+s.halvings%2]
	}
	s.sample = s.sample[:sketchSize/2]
	s.halvings++
}

func (s *sketch) quantile(q float64) float64 { return quantile(s.sample, q) }

// descending yields payoffs from the highest down, each with the number that it stands for.
func (s *sketch) descending(yield func(payoff, weight float64) bool) {
	for _, payoff := range slices.Backward(s.top) {
		if !yield(payoff, 1) {
			return
		}
	}
	belowTop := s.seen - int64(len(s.top))
	rest := s.sample[:int64(len(s.sample))*belowTop/max(s.seen, 1)]
	for _, payoff := range slices.Backward(rest) {
		if !yield(payoff, float64(belowTop)/float64(len(rest))) {
			return
		}
	}
}

func insertSorted(sorted []float64, value float64) []float64 {
	at, _ := slices.BinarySearch(sorted, value)
	return slices.Insert(sorted, at, value)
}
