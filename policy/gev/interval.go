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
	maxima := estimator(payoffs)
	fit, value := maxima.Fit(), maxima.ExpectedBest(n)
	resample, values := make([]float64, len(payoffs)), make([]float64, resamples)
	for i := range values {
		for j := range resample {
			resample[j] = fit.Rand(random)
		}
		values[i] = estimator(resample).ExpectedBest(n)
	}
	slices.Sort(values)
	return Estimate{Value: value, Low: min(value, values[intervalTail]), High: max(value, values[resamples-1-intervalTail])}, true
}
