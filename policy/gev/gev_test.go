package gev_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/jackpot-search/jackpot/policy/gev"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

var estimators = map[string]gev.Estimator{"all subsets": gev.AllSubsets, "median of means": gev.MedianOfMeans}

func draw(d gev.Distribution, n int, random *rand.Rand) []float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[i] = d.Rand(random)
	}
	return samples
}

func TestDistributionAndFitMatchKnownValues(t *testing.T) {
	for _, row := range []struct{ shape, cdf12, q90, m1, m2, m4, m100 float64 }{
		{0, 0.692201, 14.500735, 11.154431, 12.540726, 13.927020, 20.364772},
		{0.2, 0.669063, 15.684274, 11.642297, 13.373488, 15.362103, 29.244128},
		{-0.3, 0.737454, 13.272665, 10.683529, 11.806849, 12.719268, 15.163770},
	} {
		d := gev.Distribution{Location: 10, Scale: 2, Shape: row.shape}
		policytest.Near(t, "F(12)", d.CDF(12), row.cdf12, 5e-7)
		policytest.Near(t, "Q(0.9)", d.Quantile(0.9), row.q90, 5e-7)
		for n, want := range map[float64]float64{1: row.m1, 2: row.m2, 4: row.m4, 100: row.m100} {
			policytest.Near(t, "expected best", d.BestOf(n).Mean(), want, 5e-7)
		}
		maxima := gev.Maxima{M1: d.Mean(), M2: d.BestOf(2).Mean(), M4: d.BestOf(4).Mean()}
		fit := maxima.Fit()
		policytest.Near(t, "location", fit.Location, 10, 1e-6)
		policytest.Near(t, "scale", fit.Scale, 2, 1e-6)
		policytest.Near(t, "shape", fit.Shape, row.shape, 1e-6)
		policytest.Near(t, "fitted m100", maxima.ExpectedBest(100), row.m100, 1e-6)
	}
}

func TestEdgesOfTheDistribution(t *testing.T) {
	policytest.Near(t, "F below the support", gev.Distribution{Location: 10, Scale: 2, Shape: 0.2}.CDF(-1), 0, 0)
	policytest.Near(t, "F above the support", gev.Distribution{Location: 10, Scale: 2, Shape: -0.3}.CDF(17), 1, 0)
	policytest.Near(t, "F below a constant", gev.Distribution{Location: 3}.CDF(2), 0, 0)
	policytest.Near(t, "F at a constant", gev.Distribution{Location: 3}.CDF(3), 1, 0)
	if mean := (gev.Distribution{Scale: 1, Shape: 1}).Mean(); !math.IsInf(mean, 1) {
		t.Errorf("the mean at shape 1 is %v, want +Inf", mean)
	}
}

func TestEstimatorsMatchKnownValues(t *testing.T) {
	for name, want := range map[string][7]float64{
		"median of means": {5.25, 6.5, 8, 0.2630, 1.3224, 4.0275, 19.9869},
		"all subsets":     {4.3333, 5.8182, 7.1899, -0.1143, 2.3561, 3.2150, 12.3109},
	} {
		m := estimators[name]([]float64{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8})
		fit := m.Fit()
		for i, got := range []float64{m.M1, m.M2, m.M4, fit.Shape, fit.Scale, fit.Location, m.ExpectedBest(100)} {
			policytest.Near(t, name, got, want[i], 5e-5)
		}
	}
}

func TestFitGuards(t *testing.T) {
	for name, estimator := range estimators {
		policytest.Near(t, name+" of a constant", estimator([]float64{-0.1, -0.1, -0.1, -0.1, -0.1}).ExpectedBest(1e9), -0.1, 0)
	}
	policytest.Near(t, "best of a flat top", gev.Maxima{M1: 1, M2: 2, M4: 1.5}.ExpectedBest(1e9), 2, 1e-8)
	policytest.Near(t, "shape of a wild top", gev.Maxima{M1: 1, M2: 2, M4: 99}.Fit().Shape, 0.45, 0)
}

func TestExpectedBestStaysBelowTheCeiling(t *testing.T) {
	for _, shape := range []float64{-0.5, -1, -1.5, -3, -8} {
		d := gev.Distribution{Location: 10, Scale: 2, Shape: shape}
		maxima := gev.Maxima{M1: d.Mean(), M2: d.BestOf(2).Mean(), M4: d.BestOf(4).Mean()}
		policytest.Near(t, "shape", maxima.Fit().Shape, shape, 1e-9)
		policytest.Near(t, "best of very many", maxima.ExpectedBest(1e18), d.Location-d.Scale/shape, 1e-6)
	}
}

func TestEstimatorsRecoverTheDistributionOfDraws(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, shape := range []float64{-0.3, 0, 0.2} {
		samples := draw(gev.Distribution{Location: 10, Scale: 2, Shape: shape}, 100_000, random)
		for name, estimator := range estimators {
			fit := estimator(samples).Fit()
			policytest.Near(t, name+": shape", fit.Shape, shape, 0.05)
			policytest.Near(t, name+": scale", fit.Scale, 2, 0.1)
			policytest.Near(t, name+": location", fit.Location, 10, 0.1)
		}
	}
}

func TestIntervalCoversTheExpectedBest(t *testing.T) {
	const trials = 100
	random := rand.New(rand.NewPCG(2, 2))
	for _, shape := range []float64{-0.3, 0, 0.2} {
		d := gev.Distribution{Location: 10, Scale: 2, Shape: shape}
		truth, covered, width := d.BestOf(100).Mean(), 0, 0.0
		for range trials {
			estimate, _ := gev.ExpectedBest(draw(d, 60, random), 100, gev.AllSubsets, random)
			if estimate.Low <= truth && truth <= estimate.High {
				covered++
			}
			width += (estimate.High - estimate.Low) / trials
		}
		t.Logf("shape %v: covered %d, mean width %.1f", shape, covered, width)
		if covered < 85 || width > 2*(truth-d.Mean()) {
			t.Errorf("shape %v: %d of %d intervals cover %v, at a mean width of %v", shape, covered, trials, truth, width)
		}
	}
	if _, ok := gev.ExpectedBest([]float64{1, 2, 3}, 100, gev.AllSubsets, random); ok {
		t.Error("three payoffs gave an estimate")
	}
}
