package gev

import (
	"math"
	"slices"
)

// MinSamples is the smallest sample that an Estimator takes.
const MinSamples = 4

// A fitted shape stays in this range. From 1/2 upward the variance is infinite, and the paper's
// guarantee ends. The lower limit only keeps the arithmetic finite: there, the best of any number of
// draws exceeds the best of two by a billionth of M2 - M1 at most.
const (
	lowestShape  = -30
	highestShape = 0.45
)

// Maxima are the expected largest of one, two and four draws.
type Maxima struct {
	M1, M2, M4 float64
}

// An Estimator takes at least MinSamples finite samples, and leaves them as they are.
type Estimator func(samples []float64) Maxima

// AllSubsets averages the maximum over every subset of one, two and four samples. It is unbiased,
// and has a smaller error than MedianOfMeans.
func AllSubsets(samples []float64) Maxima {
	sorted := slices.Clone(samples)
	slices.Sort(sorted)
	n, lowest := float64(len(sorted)), sorted[0]
	var sum Maxima
	for i, sample := range sorted {
		// A sample is the largest of the subsets that take their other members from those below it.
		below, excess := float64(i), sample-lowest
		sum.M1 += excess
		sum.M2 += excess * 2 * below / (n - 1)
		sum.M4 += excess * 4 * below * (below - 1) * (below - 2) / ((n - 1) * (n - 2) * (n - 3))
	}
	return Maxima{M1: lowest + sum.M1/n, M2: lowest + sum.M2/n, M4: lowest + sum.M4/n}
}

// MedianOfMeans is the paper's estimator. It cuts the samples, in order, into three groups (one for
// fewer than twelve samples), averages the maxima of consecutive blocks in each, and takes the median.
func MedianOfMeans(samples []float64) Maxima {
	groups := 3
	if len(samples) < groups*MinSamples {
		groups = 1
	}
	size := len(samples) / (groups * MinSamples) * MinSamples
	median := func(block int) float64 {
		means := make([]float64, groups)
		for group := range means {
			for members := range slices.Chunk(samples[group*size:][:size], block) {
				means[group] += slices.Max(members) - samples[0]
			}
		}
		slices.Sort(means)
		return samples[0] + means[groups/2]/float64(size/block)
	}
	return Maxima{M1: median(1), M2: median(2), M4: median(4)}
}

// Fit is the distribution with these maxima, as far as its shape can stay within [-30, 0.45].
// Where M2 does not exceed M1 it is the constant M1.
func (m Maxima) Fit() Distribution {
	step := m.M2 - m.M1
	if step <= 0 {
		return Distribution{Location: m.M1}
	}
	shape := min(max(math.Log2(max(m.M4-m.M2, 0)/step), lowestShape), highestShape)
	fit := Distribution{Scale: step / (math.Gamma(1-shape) * growth(2, shape)), Shape: shape}
	fit.Location = m.M1 - fit.Mean()
	return fit
}

// ExpectedBest is the expected largest of n draws from the fitted distribution.
func (m Maxima) ExpectedBest(n float64) float64 { return m.Fit().BestOf(n).Mean() }
