package sample

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Sketch approximates a distribution by a uniform sample of its payoffs (Vitter's algorithm R),
// and by the best half as many, which it keeps exactly. Until the sample is full it loses nothing.
type Sketch struct {
	// Count is the number of payoffs added, and Sample is ascending. Callers only read them.
	Count  int64
	Sample []float64

	size   int
	worst  float64
	top    Top
	random rand.PCG
}

// NewSketch returns an empty sketch whose sample holds up to size payoffs.
func NewSketch(size int) Sketch { return Sketch{size: size, worst: math.Inf(1)} }

// Add takes a finite payoff.
func (s *Sketch) Add(payoff float64) {
	s.Count++
	s.worst = min(s.worst, payoff)
	s.top.Add(s.size/2, 0, payoff)
	if len(s.Sample) == s.size {
		evicted, _ := bits.Mul64(s.random.Uint64(), uint64(s.Count))
		if evicted >= uint64(s.size) {
			return
		}
		s.Sample = slices.Delete(s.Sample, int(evicted), int(evicted)+1)
	}
	place, _ := slices.BinarySearch(s.Sample, payoff)
	s.Sample = slices.Insert(s.Sample, place, payoff)
}

// Best is the largest payoff. There must be one.
func (s *Sketch) Best() float64 { return s.top.Pulls[0].Payoff }

// Quantile is the payoff that a share of all payoffs reach. There must be one.
func (s *Sketch) Quantile(share float64) float64 {
	top := s.top.Pulls
	if share >= 1 {
		return s.worst
	}
	if rank := rankOf(share, s.Count); rank <= len(top) {
		return top[rank-1].Payoff
	}
	return min(s.Sample[len(s.Sample)-rankOf(share, int64(len(s.Sample)))], top[len(top)-1].Payoff)
}

// Resolves is false for a share that lies beyond the exact top, and is too rare to show in the sample.
func (s *Sketch) Resolves(share float64) bool {
	return rankOf(share, s.Count) <= len(s.top.Pulls) || share*float64(len(s.Sample)) >= 1
}

// Descending yields payoffs from the best down, each with the number of payoffs that it stands for.
func (s *Sketch) Descending(yield func(payoff, weight float64) bool) {
	for _, pull := range s.top.Pulls {
		if !yield(pull.Payoff, 1) {
			return
		}
	}
	belowTop := s.Count - int64(len(s.top.Pulls))
	rest := s.Sample[:int64(len(s.Sample))*belowTop/max(s.Count, 1)]
	for _, payoff := range slices.Backward(rest) {
		if !yield(payoff, float64(belowTop)/float64(len(rest))) {
			return
		}
	}
}

// rankOf is how many of count payoffs make up a share, and at least 1.
func rankOf(share float64, count int64) int {
	const roundingSlack = 1e-9
	return max(1, int(math.Ceil(share*float64(count)-roundingSlack)))
}
