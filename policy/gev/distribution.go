// Package gev is the generalized extreme value distribution, and the estimators of Streeter and
// Smith ("An asymptotically optimal algorithm for the max k-armed bandit problem", AAAI 2006), which
// extrapolate from a sample of an arm's payoffs to the expected best of many more.
package gev

import (
	"math"
	"math/rand/v2"
)

const (
	eulerGamma = 0.5772156649015329
	// gumbelShape is the size below which a shape counts as zero.
	gumbelShape = 1e-9
)

// Distribution has F(x) = exp(-(1 + Shape·(x-Location)/Scale)^(-1/Shape)). A positive shape is a
// heavy tail, a negative one an upper end, and zero the Gumbel distribution. A Scale of zero is a
// constant.
type Distribution struct {
	Location, Scale, Shape float64
}

// CDF is the chance of a draw at or below x.
func (d Distribution) CDF(x float64) float64 {
	if d.Scale == 0 {
		if x < d.Location {
			return 0
		}
		return 1
	}
	y := (x - d.Location) / d.Scale
	if math.Abs(d.Shape) >= gumbelShape {
		// Outside the support the logarithm is -Inf, which gives 0 below it and 1 above.
		y = math.Log1p(max(d.Shape*y, -1)) / d.Shape
	}
	return math.Exp(-math.Exp(-y))
}

// Quantile is the inverse of CDF, for p strictly between 0 and 1.
func (d Distribution) Quantile(p float64) float64 {
	return d.Location + d.Scale*growth(-1/math.Log(p), d.Shape)
}

// Rand draws one value.
func (d Distribution) Rand(random *rand.Rand) float64 {
	return d.Quantile(max(random.Float64(), math.SmallestNonzeroFloat64))
}

// Mean is +Inf for a shape of 1 or more.
func (d Distribution) Mean() float64 {
	switch {
	case d.Shape >= 1:
		return math.Inf(1)
	case math.Abs(d.Shape) < gumbelShape:
		return d.Location + d.Scale*eulerGamma
	}
	return d.Location + d.Scale*(math.Gamma(1-d.Shape)-1)/d.Shape
}

// BestOf is the distribution of the largest of n draws. Its Mean is the paper's m_n.
func (d Distribution) BestOf(n float64) Distribution {
	return Distribution{Location: d.Location + d.Scale*growth(n, d.Shape), Scale: d.Scale * math.Pow(n, d.Shape), Shape: d.Shape}
}

// growth is (n^shape - 1)/shape, which tends to ln n at a shape of zero.
func growth(n, shape float64) float64 {
	if math.Abs(shape) < gumbelShape {
		return math.Log(n)
	}
	return math.Expm1(shape*math.Log(n)) / shape
}
