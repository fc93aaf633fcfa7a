package ranges_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/ranges"
)

func cube(n int) []ranges.Range { return slices.Repeat([]ranges.Range{{To: 1}}, n) }

func square(x float64) float64 { return x * x }

// solver gives one pull's payoff and cost.
type solver func(x []float64, r *rand.Rand) (payoff, cost float64)

// search runs a budget of pulls on some slots, and returns their points.
func search(spans []ranges.Range, seed uint64, pulls, slots int, solve solver) (points [][]float64) {
	s, r := ranges.New(spans, seed), rand.New(rand.NewPCG(seed, 1))
	for done := range pulls {
		for len(points) < min(pulls, done+slots) {
			points = append(points, s.Next(nil))
			s.Issue()
		}
		payoff, cost := solve(points[done], r)
		s.Observe(ranges.Result{Point: points[done], Payoffs: []float64{payoff}, Costs: []float64{cost}, Used: float64(done+1) / float64(pulls)})
	}
	return points
}

func shareOf(points [][]float64, holds func(x []float64) bool) (share float64) {
	for _, x := range points {
		if holds(x) {
			share += 1 / float64(len(points))
		}
	}
	return share
}

func TestTheLastPullsGoWhereTheBestSinglePullIsLikeliest(t *testing.T) {
	// Random points would lie in each of these regions one time in five, or less.
	for name, c := range map[string]struct {
		slots int
		solve solver
		good  func(x []float64) bool
	}{
		"a noisy peak": {1, func(x []float64, r *rand.Rand) (float64, float64) {
			return r.NormFloat64() - 30*square(x[0]-0.3) - 30*square(x[1]-0.7), 1
		}, func(x []float64) bool { return math.Hypot(x[0]-0.3, x[1]-0.7) < 0.2 }},
		"the same on a fleet": {40, func(x []float64, r *rand.Rand) (float64, float64) {
			return r.NormFloat64() - 30*square(x[0]-0.3) - 30*square(x[1]-0.7), 1
		}, func(x []float64) bool { return math.Hypot(x[0]-0.3, x[1]-0.7) < 0.2 }},
		"a worse mean with a longer tail": {1, func(x []float64, r *rand.Rand) (float64, float64) {
			return (0.5+3*x[0])*r.NormFloat64() - x[0], 1
		}, func(x []float64) bool { return x[0] > 0.8 }},
		"the edge of no solution": {1, func(x []float64, r *rand.Rand) (float64, float64) {
			if x[0] > 0.6 {
				return policy.NoSolution, 1
			}
			return x[0] + 0.03*r.NormFloat64(), 1
		}, func(x []float64) bool { return x[0] > 0.45 && x[0] <= 0.6 }},
		"equal payoffs at a hundredth of the cost": {1, func(x []float64, r *rand.Rand) (float64, float64) {
			return r.NormFloat64(), math.Pow(100, x[0])
		}, func(x []float64) bool { return x[0] < 0.2 }},
	} {
		var last [][]float64
		for seed := range uint64(4) {
			last = append(last, search(cube(2), seed, 200, c.slots, c.solve)[140:]...)
		}
		if share := shareOf(last, c.good); share < 0.6 {
			t.Errorf("%s: %.2f of the last pulls are in the good region", name, share)
		}
	}
}

func TestWithoutNoiseItFindsTheOptimumAndTheEnds(t *testing.T) {
	spans := []ranges.Range{{From: 0.001, To: 10, Log: true}, {From: 0, To: 20, Step: 1}, {From: -1, To: 1.0 / 3}, {From: 0.7, To: 5}}
	points := search(spans, 1, 150, 1, func(x []float64, _ *rand.Rand) (float64, float64) {
		return x[2] - x[3]/4 - square(math.Log10(x[0]/0.05)) - square(x[1]-7)/20, 1
	})
	if !slices.ContainsFunc(points, func(x []float64) bool {
		return math.Abs(x[0]/0.05-1) < 0.1 && x[1] == 7 && x[2] == 1.0/3 && x[3] == 0.7
	}) {
		t.Errorf("it ended at %v", points[len(points)-3:])
	}
}

func TestPendingPullsGetDistinctPoints(t *testing.T) {
	points := search(cube(3), 1, 600, 300, func(x []float64, _ *rand.Rand) (float64, float64) {
		return -square(x[0]-0.5) - square(x[1]-0.5) - square(x[2]-0.5), 1
	})
	slices.SortFunc(points, slices.Compare)
	if distinct := len(slices.CompactFunc(points, slices.Equal)); distinct < 550 {
		t.Errorf("%d of 600 points are distinct", distinct)
	}
}

func TestArmsOfAGridShareWhatTheyAgreeOn(t *testing.T) {
	arm := func(number int) []policy.Option {
		return []policy.Option{{Key: "side", Value: strconv.Itoa(number % 2)}, {Key: "idle", Value: strconv.Itoa(number / 2)}}
	}
	// All arms like the same first value, and the side decides the second.
	miss := func(number int, x []float64) float64 { return math.Hypot(x[0]-0.3, x[1]-0.2-0.6*float64(number%2)) }
	s, r := ranges.New(cube(2), 1), rand.New(rand.NewPCG(1, 1))
	for pull := range 200 {
		x := s.Next(arm(pull % 10))
		s.Issue()
		payoff := r.NormFloat64() - 60*square(miss(pull, x))
		s.Observe(ranges.Result{Options: arm(pull % 10), Point: x, Payoffs: []float64{payoff}, Costs: []float64{1}, Used: float64(pull+1) / 200})
	}
	for _, untried := range []int{10, 11} {
		if x := s.Next(arm(untried)); miss(untried, x) > 0.2 {
			t.Errorf("arm %d, which has not run, starts at %v", untried, x)
		}
	}
}

func anyRange(t *rapid.T) ranges.Range {
	return rapid.SampledFrom([]ranges.Range{
		{To: 1}, {From: -1e300, To: 1e300}, {From: 1e-300, To: 1e300, Log: true}, {From: 5, To: 5}, {From: 1e9, To: 1e9 + 1e-3},
		{From: 0.999, To: 0.99999, Log: true}, {From: -0.3, To: 0.3, Step: 0.1}, {From: 1, To: 10, Step: 4}, {From: 0.1, To: 1000, Step: 1, Log: true},
		{From: 2, To: 3, Step: 10}, {To: 1e15, Step: 1},
	}).Draw(t, "range")
}

func TestAnyHistoryGivesAllowedPointsAndAReplayGivesTheSame(t *testing.T) {
	payoffs := rapid.OneOf(rapid.SampledFrom([]float64{policy.NoSolution, 0, 1, math.MaxFloat64, -math.MaxFloat64}), rapid.Float64())
	property.Check(t, func(t *rapid.T) {
		spans := rapid.SliceOfN(rapid.Custom(anyRange), 1, 3).Draw(t, "ranges")
		live, replayed := ranges.New(spans, 7), ranges.New(spans, 7)
		for range rapid.IntRange(10, 18).Draw(t, "leases") {
			result := ranges.Result{Point: live.Next(nil), Payoffs: rapid.SliceOfN(payoffs, 1, 6).Draw(t, "payoffs"), Used: 0.5}
			result.Costs = slices.Repeat([]float64{rapid.Float64Range(1e-9, 1e6).Draw(t, "cost")}, len(result.Payoffs))
			for i, span := range spans {
				value := result.Point[i]
				if steps := (value - span.From) / span.Step; !(span.From <= value && value <= span.To) || math.Abs(steps-math.Round(steps)) > 1e-9 {
					t.Fatalf("%v is not in %+v", value, span)
				}
			}
			for _, s := range []*ranges.Search{live, replayed} {
				s.Issue()
				s.Observe(result)
			}
		}
		if got, want := replayed.Next(nil), live.Next(nil); !slices.Equal(got, want) {
			t.Fatalf("the replay goes on with %v, and not %v", got, want)
		}
	})
}

func TestValuesReadWellAndCoverEveryStep(t *testing.T) {
	spans := []ranges.Range{{From: 0.001, To: 10, Log: true}, {From: -50, To: 50}, {From: -0.3, To: 0.3, Step: 0.1}}
	steps := map[string]bool{}
	for _, x := range search(spans, 1, 100, 100, func([]float64, *rand.Rand) (float64, float64) { return 0, 1 }) {
		for _, value := range x {
			if short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64); short != value {
				t.Errorf("%v has too many digits", value)
			}
		}
		steps[strconv.FormatFloat(x[2], 'g', -1, 64)] = true
	}
	if len(steps) != 7 || !steps["0"] || !steps["0.3"] {
		t.Errorf("the steps are %v", steps)
	}
}

func TestALongHistoryTakesNoMoreMemoryAndFewFits(t *testing.T) {
	s := ranges.New(cube(2), 1)
	lease := func() {
		x := s.Next(nil)
		s.Issue()
		s.Observe(ranges.Result{Point: x, Payoffs: []float64{-square(x[0] - 0.5)}, Costs: []float64{1}, Used: 0.5})
	}
	for range 10_000 {
		lease()
	}
	// A fit allocates hundreds of times.
	if allocations := testing.AllocsPerRun(3000, lease); allocations > 40 || s.Remembered() > 512 {
		t.Errorf("%v allocations a lease, and %d pulls remembered", allocations, s.Remembered())
	}
}
