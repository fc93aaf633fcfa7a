package maxbandit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/gev"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// The gap to the best arm is what the paper bounds: the best arm's expected maximum over the whole
// budget, less that of the pulls made. Given the counts, both follow from the distributions.
func TestGEVFindsTheTailAndItsGapShrinks(t *testing.T) {
	tail := gev.Distribution{Location: 0, Scale: 1.5, Shape: -0.15}
	decoy := gev.Distribution{Location: 2, Scale: 1, Shape: -0.2}
	arms := []policytest.Arm{decoy.Rand, decoy.Rand, tail.Rand}
	const runs = 40
	previousGap := math.Inf(1)
	for _, budget := range []int{1000, 10_000, 100_000} {
		gap, found := 0.0, 0
		for seed := range uint64(runs) {
			study := policytest.NewStudy(NewGEV(policytest.Setup(3, seed), gev.AllSubsets, 1), 3, budget, seed)
			study.RunBatches(arms, budget, budget)
			onTail := float64(study.Pulls[2])
			gap += (tail.BestOf(float64(budget)).Mean() - expectedLarger(tail.BestOf(onTail), decoy.BestOf(float64(budget)-onTail))) / runs
			if study.Pulls[2] > budget/2 {
				found++
			}
		}
		t.Logf("budget %d: gap %.3f, tail found %d times", budget, gap, found)
		if gap >= previousGap || budget == 100_000 && (found < runs-1 || gap > 0.05) {
			t.Errorf("budget %d: the gap is %v after %v, and %d of %d runs found the tail", budget, gap, previousGap, found, runs)
		}
		previousGap = gap
	}
}

// expectedLarger is the mean of the larger of two draws that lie between 0 and 12.
func expectedLarger(a, b gev.Distribution) (mean float64) {
	const step = 0.005
	for x := step / 2; x < 12; x += step {
		mean += step * (1 - a.CDF(x)*b.CDF(x))
	}
	return mean
}

func TestDecisionsIgnoreTransformsOfThePayoffs(t *testing.T) {
	linear := func(x float64) float64 { return 8*x - 100 }
	for name, c := range map[string]struct {
		build     func(policy.Setup) policy.Policy
		transform func(float64) float64
	}{
		"threshold-ascent": {func(s policy.Setup) policy.Policy { return NewThresholdAscent(s, 20, 0.1) }, math.Exp},
		"max-median":       {NewMaxMedian, math.Exp},
		"qomax-sda":        {func(s policy.Setup) policy.Policy { return NewQoMaxSDA(s, 0.5) }, linear},
		"max-search":       {NewMaxSearch, linear},
		"boltzmann":        {NewBoltzmann, linear},
	} {
		plain := []policytest.Arm{policytest.Normal(0, 1), policytest.Normal(0, 1.2), policytest.Normal(0.3, 1)}
		var transformed []policytest.Arm
		for _, arm := range plain {
			transformed = append(transformed, func(random *rand.Rand) float64 { return c.transform(arm(random)) })
		}
		a := policytest.NewStudy(c.build(policytest.Setup(3, 1)), 3, 1000, 1)
		b := policytest.NewStudy(c.build(policytest.Setup(3, 1)), 3, 1000, 1)
		for pull := range 1000 {
			a.Run(plain, 1)
			if b.Run(transformed, 1); !slices.Equal(a.Pulls, b.Pulls) {
				t.Fatalf("%s: pull %d differs", name, pull)
			}
		}
	}
}

func TestMaxUCBLeavesAWorseConstantArm(t *testing.T) {
	const budget, gap = 10000, 0.04
	study := policytest.NewStudy(NewMaxUCB(policytest.Setup(2, 1), 0.5, policy.Bounds{High: 1}), 2, budget, 1)
	study.Run([]policytest.Arm{policytest.Constant(0.5 - gap), policytest.Constant(0.5)}, budget)
	bound := 0.5 * math.Log(budget) / math.Sqrt(gap)
	policytest.Near(t, "pulls of the worse arm", float64(study.Pulls[0]), bound, 1)
}

func TestMaxSearchFavoursTheWidestArm(t *testing.T) {
	study := policytest.NewStudy(NewMaxSearch(policytest.Setup(3, 1)), 3, 2000, 1)
	study.Run([]policytest.Arm{policytest.Normal(0, 1), policytest.Normal(0, 2), policytest.Normal(0, 0.01)}, 2000)
	if study.Pulls[1] < 1600 {
		t.Errorf("pulls are %v", study.Pulls)
	}
}

func TestTailQuantilesAgreeWithTheDistributions(t *testing.T) {
	for _, chance := range []float64{0.01, 1e-4, 1e-7, 2e-10} {
		for degrees := 1.0; degrees < 5000; degrees = math.Ceil(degrees * 1.1) {
			student, chiSquare := tailQuantiles(chance, degrees)
			policytest.Near(t, "t ratio", -student/distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile(chance), 1, 0.002)
			if exact := (distuv.ChiSquared{K: degrees}); exact.CDF(chiSquare*0.998) > chance || exact.CDF(chiSquare*1.002) < chance {
				t.Errorf("%v is not the %v quantile of chi-square with %v degrees", chiSquare, chance, degrees)
			}
		}
	}
}

func TestMaxMedianExploresAsOftenInBatches(t *testing.T) {
	const budget, runs = 5000, 300
	arms := []policytest.Arm{policytest.Constant(1), policytest.Constant(0)}
	pulls := 0.0
	for seed := range uint64(runs) {
		study := policytest.NewStudy(NewMaxMedian(policytest.Setup(2, seed)), 2, budget, seed)
		study.RunBatches(arms, budget, budget)
		pulls += float64(study.Pulls[1]) / runs
	}
	// One pull of warm-up, and half of the sum of 1/j for j from 2 to the budget.
	policytest.Near(t, "pulls of the worse arm", pulls, 1+(math.Log(budget)+0.577-1)/2, 0.4)
}

var smallPayoffs = rapid.SliceOfN(rapid.SampledFrom([]float64{none, -1, 0, 1, 2, 3, 4, 5}), 1, 40)

func TestOrderStatisticsAgreeWithSorting(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var o orderStatistics
		var sorted []float64
		for _, payoff := range smallPayoffs.Draw(t, "payoffs") {
			o.add(payoff)
			sorted = append(sorted, payoff)
			slices.Sort(sorted)
			k := rapid.IntRange(1, len(sorted)).Draw(t, "k")
			if got := o.largest(k); got != sorted[len(sorted)-k] {
				t.Fatalf("number %d from the top of %v is %v", k, sorted, got)
			}
		}
	})
}

func TestRowKeepsItsMaximaInAnyOrderOfArrival(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		payoffs := smallPayoffs.Draw(t, "payoffs")
		cells := make([]cell, len(payoffs))
		for column, payoff := range payoffs {
			cells[column] = cell{column: column, payoff: payoff}
		}
		var r row
		for _, c := range rapid.Permutation(cells).Draw(t, "order") {
			r.put(c)
		}
		for column := range payoffs {
			if got := r.maxFrom(column); got != slices.Max(payoffs[column:]) {
				t.Fatalf("the best of %v is %v", payoffs[column:], got)
			}
		}
	})
}
