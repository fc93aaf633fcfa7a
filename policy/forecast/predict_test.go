package forecast_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/forecast"
)

// source draws the payoff of an arm's next pull.
type source func(*rand.Rand) float64

func constant(payoff float64) source { return func(*rand.Rand) float64 { return payoff } }

func normal(mean, deviation float64) source {
	return func(r *rand.Rand) float64 { return mean + deviation*r.NormFloat64() }
}

// uniformBelow draws from 0 to n-1, so that its optimum soon comes up again and again.
func uniformBelow(n int) source { return func(r *rand.Rand) float64 { return float64(r.IntN(n)) } }

func observe(m *forecast.Model, arm int, payoff float64) {
	m.Observe(arm, []float64{payoff}, []float64{1})
}

// roundRobin returns the model of an even split, with pulls that cost 1.
func roundRobin(seed uint64, rounds int, sources ...source) *forecast.Model {
	m, r := forecast.New(make([]policy.Arm, len(sources))), rand.New(rand.NewPCG(seed, 0))
	for range rounds {
		for arm, draw := range sources {
			observe(m, arm, draw(r))
		}
	}
	return m
}

var nothing = forecast.Known{Best: policy.NoSolution, Ceiling: math.Inf(1)}

func predict(t rapid.TB, m *forecast.Model, further float64) forecast.Prediction {
	t.Helper()
	p, err := m.Predict(further, nothing)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestShortHistoriesSayWhy(t *testing.T) {
	for name, c := range map[string]struct {
		model *forecast.Model
		want  error
	}{
		"no pulls":    {roundRobin(1, 0, normal(0, 1)), forecast.ErrNoSolution},
		"no solution": {roundRobin(1, 100, constant(policy.NoSolution)), forecast.ErrNoSolution},
		"nine pulls":  {roundRobin(1, 9, normal(0, 1)), forecast.ErrFewPulls},
	} {
		if _, err := c.model.Predict(1, nothing); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestDistinctPayoffsOfOneArmGiveTheExactChance(t *testing.T) {
	m := roundRobin(1, 200, normal(0, 1))
	for _, further := range []float64{0, 20, 200, 600} {
		if got, want := predict(t, m, further).Chance, further/(200+further); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v more pulls: chance %v, want %v", further, got, want)
		}
	}
}

func TestSolvedProblemsHaveNoChance(t *testing.T) {
	for name, m := range map[string]*forecast.Model{
		"a constant arm":               roundRobin(1, 30, constant(7)),
		"an optimum that comes often":  roundRobin(1, 200, uniformBelow(10), uniformBelow(10)),
		"gains by rounding alone":      roundRobin(1, 100, normal(1e6, 1e-5)),
		"a constant arm far ahead":     roundRobin(1, 200, constant(20), normal(0, 1)),
		"every arm constant, unevenly": roundRobin(1, 30, constant(1), constant(2), constant(3)),
	} {
		if chance := predict(t, m, m.Spent()).Chance; chance > 0.01 {
			t.Errorf("%s: chance %v", name, chance)
		}
	}
}

func TestAConstantLeaderDoesNotHideTheOthers(t *testing.T) {
	const runs, rounds = 400, 200
	var said, improved, led float64
	for seed := range uint64(runs) {
		draw := normal(0, 1)
		before := roundRobin(seed, rounds, constant(3), draw)
		if before.Top()[0].Arm != 0 {
			continue
		}
		led++
		said += predict(t, before, before.Spent()).Chance
		if roundRobin(seed, 2*rounds, constant(3), draw).Top()[0].Arm != 0 {
			improved++
		}
	}
	if math.Abs(said-improved)/led > 0.1 || improved/led < 0.15 {
		t.Errorf("forecast %.2f, observed %.2f", said/led, improved/led)
	}
}

func TestIntegerPayoffsGiveWholeGains(t *testing.T) {
	m := roundRobin(1, 300, func(r *rand.Rand) float64 { return math.Round(10 * r.NormFloat64()) })
	p := predict(t, m, 300)
	for _, gain := range []float64{p.Low, p.Gain, p.High} {
		if gain < 1 || gain != math.Round(gain) {
			t.Errorf("got %+v, want whole gains", p)
		}
	}
}

// climbing returns the model of an improver that gains 2 on every third of its first pulls.
func climbing(gaining, pulls int) *forecast.Model {
	m := forecast.New([]policy.Arm{{}, {Improver: true}})
	for i := range 20 {
		observe(m, 0, float64(-i))
	}
	for i := 1; i <= pulls; i++ {
		payoff := policy.NoSolution
		if i <= gaining && i%3 == 0 {
			payoff = float64(2 * i / 3)
		}
		observe(m, 1, payoff)
	}
	return m
}

func TestItCannotTellWhereArmsWhosePullsAreNotAlikeMatter(t *testing.T) {
	marked := roundRobin(1, 50, normal(0, 1), normal(-9, 1))
	marked.MarkUnalike(1, forecast.ErrRanges)
	for name, c := range map[string]struct {
		model *forecast.Model
		want  error
	}{
		"an improver holds the best":       {climbing(3, 3), forecast.ErrImprover},
		"an improver has spent much":       {climbing(0, 300), forecast.ErrImprover},
		"an improver has done nearly none": {climbing(0, 1), nil},
		"a marked arm has spent much":      {marked, forecast.ErrRanges},
	} {
		if _, err := c.model.Predict(1, nothing); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestGainsAreOfTheSizeThatABoundedTailLeaves(t *testing.T) {
	const runs = 200
	var impossible int
	for seed := range uint64(runs) {
		m := roundRobin(seed, 100, uniformBelow(1000))
		if room := 999 - m.Top()[0].Payoff; predict(t, m, 100).Gain > max(room, 15) {
			impossible++
		}
		// Values that fall toward zero are taken to end there.
		m = roundRobin(seed, 100, func(r *rand.Rand) float64 { return -1 - float64(r.IntN(1000)) })
		if p := predict(t, m, 100); p.High > -m.Top()[0].Payoff {
			t.Fatalf("a best of %v is to gain %+v", m.Top()[0].Payoff, p)
		}
	}
	if impossible > runs/10 {
		t.Errorf("%d of %d median gains are far more than there is room for", impossible, runs)
	}
}

func TestWhatTheStudyKnowsLimitsTheForecast(t *testing.T) {
	m := roundRobin(1, 100, func(r *rand.Rand) float64 { return math.Round(100 * r.NormFloat64()) })
	best, free := m.Top()[0].Payoff, predict(t, m, 100)
	given := func(best, ceiling float64) forecast.Prediction {
		p, err := m.Predict(100, forecast.Known{Best: best, Ceiling: ceiling})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	if p := given(best, best+3.5); p.High != 3 || p.Chance == 0 || free.High < 30 {
		t.Errorf("with room for 3: %+v, and without a bound: %+v", p, free)
	}
	if p := given(best, best+0.5); p.Chance != 0 {
		t.Errorf("with no room for a whole step: %+v", p)
	}
	if p := given(best+free.Gain, math.Inf(1)); math.Abs(p.Chance/free.Chance-0.5) > 0.05 {
		t.Errorf("an interrupted pull has made the median gain, and the chance goes from %v to %v", free.Chance, p.Chance)
	}
	if p := given(best+1e6, math.Inf(1)); p.Chance > 0.01 {
		t.Errorf("an interrupted pull is far ahead: %+v", p)
	}
	if _, err := roundRobin(1, 20, constant(policy.NoSolution)).Predict(1, forecast.Known{Ceiling: 1}); !errors.Is(err, forecast.ErrOnlyBest) {
		t.Errorf("only an interrupted pull has a solution: %v", err)
	}
}

func TestAnyHistoryGivesOrderedFiniteFigures(t *testing.T) {
	payoffs := rapid.OneOf(rapid.SampledFrom([]float64{policy.NoSolution, 0, 1, 2}), rapid.Float64Range(-1e20, 1e20))
	property.Check(t, func(t *rapid.T) {
		m := forecast.New(make([]policy.Arm, 4))
		observe(m, rapid.IntRange(0, 3).Draw(t, "first"), 0)
		for range rapid.IntRange(10, 120).Draw(t, "pulls") {
			cost := rapid.Float64Range(1e-9, 1e6).Draw(t, "cost")
			m.Observe(rapid.IntRange(0, 3).Draw(t, "arm"), []float64{payoffs.Draw(t, "payoff")}, []float64{cost})
		}
		var previous float64
		for _, further := range []float64{1e-9, m.Spent(), 10 * m.Spent(), math.Inf(1)} {
			p := predict(t, m, further)
			if !(previous <= p.Chance && p.Chance <= 1 && 0 <= p.Low && p.Low <= p.Gain && p.Gain <= p.High && p.High < math.Inf(1)) {
				t.Fatalf("further %v: got %+v after a chance of %v", further, p, previous)
			}
			previous = p.Chance
		}
		if factor, ok := m.EvenSplitFactor(); ok && !(0 < factor && factor < math.Inf(1)) {
			t.Fatalf("even-split factor %v", factor)
		}
	})
}
