package gev

import (
	"math/rand/v2"
	"slices"
)

// An interval leaves out intervalTail of its resamples at each end, which makes it a 95% interval.
const (
	resamples    = 399
	intervalTail = 9
)

// Estimate is a value with a 95% interval.
type Estimate struct {
	Value, Low, High float64
}

// ExpectedBest estimates, from an arm's payoffs, the expected best of n pulls of it. The interval
// is a parametric bootstrap: it covers the error of the fit, and assumes that payoffs are GEV.
// It reports false for fewer than MinSamples payoffs.
func ExpectedBest(payoffs []float64, n float64, estimator Estimator, random *rand.Rand) (Estimate, bool) {
	if len(payoffs) < MinSamples {
		return Estimate{}, false
	}
	return NewBootstrap(payoffs, estimator, random).ExpectedBest(n), true
}

// Bootstrap is the slow part of ExpectedBest, which is the same for any number of pulls.
type Bootstrap struct {
	fit    Distribution
	refits [resamples]Distribution
}

// NewBootstrap needs at least MinSamples payoffs.
func NewBootstrap(payoffs []float64, estimator Estimator, random *rand.Rand) *Bootstrap {
	b := &Bootstrap{fit: estimator(payoffs).Fit()}
	resample := make([]float64, len(payoffs))
	for i := range b.refits {
		for j := range resample {
			resample[j] = b.fit.Rand(random)
		}
		b.refits[i] = estimator(resample).Fit()
	}
	return b
}

// ExpectedBest estimates the expected best of n pulls.
func (b *Bootstrap) ExpectedBest(n float64) Estimate {
	var values [resamples]float64
	for i, refit := range b.refits {
		values[i] = refit.BestOf(n).Mean()
	}
	slices.Sort(values[:])
	value := b.fit.BestOf(n).Mean()
	return Estimate{Value: value, Low: min(value, values[intervalTail]), High: max(value, values[resamples-1-intervalTail])}
}
