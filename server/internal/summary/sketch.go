package summary

import (
	"math"
	"math/bits"
	"slices"
)

// The arms of a study share room for this many sampled scores, within limits for each.
const (
	studySamples  = 1 << 16
	minArmSamples = 32
	maxArmSamples = 512
)

// sketch approximates the distribution of one arm's scores. It is exact until the sample is full.
type sketch struct {
	count int64
	size  int
	worst float64
	// sample is a uniform sample of up to size scores (Vitter's algorithm R), and tail the best
	// size/2. Both are sorted, worst first.
	sample, tail []float64
}

func newSketch(arms int) sketch {
	return sketch{size: min(max(studySamples/arms, minArmSamples), maxArmSamples), worst: math.Inf(1)}
}

// add takes a score and 64 random bits.
func (s *sketch) add(score float64, random uint64) {
	s.count++
	if score < s.worst {
		s.worst = score
	}
	if len(s.sample) < s.size {
		place, _ := slices.BinarySearch(s.sample, score)
		s.sample = slices.Insert(s.sample, place, score)
		return
	}
	if s.tail == nil {
		s.tail = slices.Clone(s.sample[s.size/2:])
	}
	if score > s.tail[0] {
		replaceSorted(s.tail, 0, score)
	}
	if evicted, _ := bits.Mul64(random, uint64(s.count)); evicted < uint64(s.size) {
		replaceSorted(s.sample, int(evicted), score)
	}
}

// replaceSorted swaps sorted[old] for a score, and keeps the order.
func replaceSorted(sorted []float64, old int, score float64) {
	place, _ := slices.BinarySearch(sorted, score)
	if place > old {
		place--
		copy(sorted[old:], sorted[old+1:place+1])
	} else {
		copy(sorted[place+1:], sorted[place:old])
	}
	sorted[place] = score
}

// quantile returns the score that a share of all scores reach. There must be a score.
func (s *sketch) quantile(share float64) float64 {
	if share >= 1 {
		return s.worst
	}
	if rank := rankOf(share, s.count); rank <= len(s.tail) {
		return s.tail[len(s.tail)-rank]
	}
	sampled := s.sample[len(s.sample)-rankOf(share, int64(len(s.sample)))]
	if s.tail == nil {
		return sampled
	}
	return min(sampled, s.tail[0])
}

// resolves is false for a share beyond the exact tail that is too rare to show in the sample.
func (s *sketch) resolves(share float64) bool {
	return rankOf(share, s.count) <= len(s.tail) || share*float64(len(s.sample)) >= 1
}

// best returns the largest score. There must be one.
func (s *sketch) best() float64 { return s.quantile(0) }

// rankOf returns how many of count scores make up a share, at least 1.
func rankOf(share float64, count int64) int {
	const roundingSlack = 1e-9
	return max(1, int(math.Ceil(share*float64(count)-roundingSlack)))
}
