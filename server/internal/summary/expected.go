package summary

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/jackpot-search/jackpot/policy/forecast"
	"github.com/jackpot-search/jackpot/policy/gev"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// An arm's payoffs are taken as 8, 16 or 32 blocks, whose maxima the GEV distribution describes.
// It fits small blocks poorly, so there are more than the fewest only where each has a good size.
const minBlocks, maxBlocks, goodBlock = 8, 32, 6

// A heavy tail is half believed after this many payoffs.
const heavyTailPulls = 100

// maxima caches the distribution of the best payoff in a block of one arm's pulls.
type maxima struct {
	gev.Distribution
	// payoffs is how many the arm had, and blocks how many they made.
	payoffs int64
	blocks  int
}

// expectedBest is the best that an arm's further pulls would reach with all the budget that is left,
// or with the same again where that is none. It is nil where the arm's payoffs cannot tell.
func (s *Summary) expectedBest(number int, outlook Outlook) *pb.Estimate {
	arm := &s.arms[number]
	if arm.payoffs.Count < minBlocks || arm.Dropped || !s.model.Alike(number) || outlook.Moot != "" {
		return nil
	}
	if arm.maxima.payoffs != arm.payoffs.Count {
		arm.maxima = fitMaxima(arm)
	}
	growth := cmp.Or(outlook.Left, s.split.spent()) / arm.cost
	solutions, blocks := growth*float64(arm.payoffs.Count), growth*float64(arm.maxima.blocks)
	best := arm.maxima.BestOf(blocks).Mean()
	switch {
	case solutions < 1:
		return nil
	case blocks < 1: // The fit says nothing of fewer pulls than a block. This is the median of their best.
		best = arm.payoffs.Quantile(1 - math.Pow(0.5, 1/solutions))
	}
	ceiling := forecast.Known{Best: max(outlook.Best, arm.payoffs.Best()), Ceiling: s.ceiling(outlook)}.LikelyCeiling()
	value := func(payoff float64) float64 { return s.sign*min(payoff, ceiling) + 0 } // Adding zero turns -0 into 0.
	below, above := standardInterval(arm.maxima, blocks)
	low, high := value(best-below*arm.maxima.Scale), value(best+above*arm.maxima.Scale)
	return &pb.Estimate{Value: value(best), Low: min(low, high), High: max(low, high)}
}

func fitMaxima(arm *armSummary) maxima {
	count := arm.payoffs.Count
	blocks := min(max(1<<bits.Len64(uint64(count/goodBlock))/2, minBlocks), maxBlocks)
	size := float64(count) / float64(blocks)
	sample := evenSample(blocks, func(p float64) float64 { return arm.payoffs.Quantile(1 - math.Pow(p, 1/size)) })
	fit := gev.AllSubsets(sample).Fit()
	// Among a few pulls, one lucky value looks like a heavy tail, and would promise far too much.
	fit.Shape = min(fit.Shape, fit.Shape*float64(count)/float64(count+heavyTailPulls))
	return maxima{Distribution: fit, payoffs: count, blocks: blocks}
}

// evenSample returns n evenly spaced quantiles of a distribution.
func evenSample(n int, quantile func(p float64) float64) []float64 {
	sample := make([]float64, n)
	for i := range sample {
		sample[i] = quantile((float64(i) + 0.5) / float64(n))
	}
	return sample
}

// intervals holds, for each likeFits that was needed, their estimates for 1, 2, 4, ... further blocks.
var intervals sync.Map

// likeFits are those of about one shape. A bootstrap takes a millisecond, so they share one.
type likeFits struct {
	shape  float64
	blocks int
}

// standardInterval says how far the interval of the expected best of further blocks reaches, in
// units of the scale.
func standardInterval(m maxima, further float64) (below, above float64) {
	const lowestShape, shapeStep, mostDoublings = -2, 0.15, 40
	key := likeFits{shapeStep * math.Round(max(m.Shape, lowestShape)/shapeStep), m.blocks}
	byDoublings, known := intervals.Load(key)
	if !known {
		sample := evenSample(key.blocks, gev.Distribution{Scale: 1, Shape: key.shape}.Quantile)
		bootstrap := gev.NewBootstrap(sample, gev.AllSubsets, rand.New(rand.NewPCG(1, 1)))
		estimates := make([]func() gev.Estimate, mostDoublings+1)
		for i := range estimates {
			estimates[i] = sync.OnceValue(func() gev.Estimate { return bootstrap.ExpectedBest(math.Exp2(float64(i))) })
		}
		byDoublings, _ = intervals.LoadOrStore(key, estimates)
	}
	estimate := byDoublings.([]func() gev.Estimate)[int(min(max(math.Round(math.Log2(further)), 0), mostDoublings))]()
	return estimate.Value - estimate.Low, estimate.High - estimate.Value
}
