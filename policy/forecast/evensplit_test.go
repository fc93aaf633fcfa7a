package forecast_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/jackpot-search/jackpot/policy/forecast"
)

func TestAnEvenSplitHasAFactorOfOne(t *testing.T) {
	factor, ok := roundRobin(1, 100, normal(0, 1), normal(1, 1), normal(-5, 3)).EvenSplitFactor()
	if !ok || math.Abs(factor-1) > 1e-6 {
		t.Errorf("got %v, %v", factor, ok)
	}
}

func TestTheFactorFollowsTheShareOfTheOnlyGoodArm(t *testing.T) {
	// An even split gives the good arm a quarter of the pulls.
	for favourite, exact := range []float64{4 * 1100.0 / 1400, 4 * 100.0 / 1400} {
		sources := []source{normal(0, 1), normal(-100, 1), normal(-100, 1), normal(-100, 1)}
		m, r := roundRobin(1, 100, sources...), rand.New(rand.NewPCG(2, 0))
		for range 1000 {
			observe(m, favourite, sources[favourite](r))
		}
		if factor, _ := m.EvenSplitFactor(); factor < 0.8*exact || factor > 1.1*exact {
			t.Errorf("budget on arm %d: factor %v, want about %v", favourite, factor, exact)
		}
	}
}

func TestSomeHistoriesSupportNoFactor(t *testing.T) {
	for name, m := range map[string]*forecast.Model{
		"empty":                roundRobin(1, 0, normal(0, 1)),
		"short":                roundRobin(1, 5, normal(0, 1), normal(0, 1)),
		"solved":               roundRobin(1, 200, uniformBelow(10), uniformBelow(5)),
		"an improver holds it": climbing(30, 30),
	} {
		if factor, ok := m.EvenSplitFactor(); ok {
			t.Errorf("%s: got %v", name, factor)
		}
	}
}
