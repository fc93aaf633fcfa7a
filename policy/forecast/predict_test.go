package forecast_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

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

func predict(t rapid.TB, m *forecast.Model, further float64) forecast.Prediction {
	t.Helper()
	p, err := m.Predict(further)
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
		if _, err := c.model.Predict(1); !errors.Is(err, c.want) {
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

func TestChanceFollowsTheRecentAllocation(t *testing.T) {
	chanceAfterPulling := func(arm int, draw source) float64 {
		m, r := roundRobin(1, 100, normal(0, 1), normal(-100, 1)), rand.New(rand.NewPCG(2, 0))
		for range 200 {
			observe(m, arm, draw(r))
		}
		return predict(t, m, m.Spent()).Chance
	}
	if chance := chanceAfterPulling(0, normal(0, 1)); chance < 0.55 {
		t.Errorf("chance %v with the budget on the good arm, want above the 0.5 of a steady split", chance)
	}
	if chance := chanceAfterPulling(1, normal(-100, 1)); chance > 0.15 {
		t.Errorf("chance %v with the budget on the hopeless arm", chance)
	}
}

func TestSolvedProblemsHaveNoChance(t *testing.T) {
	for name, m := range map[string]*forecast.Model{
		"a constant arm":               roundRobin(1, 30, constant(7)),
		"an optimum that comes often":  roundRobin(1, 200, uniformBelow(10), uniformBelow(10)),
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
		if before.TopArms()[0] != 0 {
			continue
		}
		led++
		said += predict(t, before, before.Spent()).Chance
		if roundRobin(seed, 2*rounds, constant(3), draw).TopArms()[0] != 0 {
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

func TestImproversAreJudgedByTheirRecords(t *testing.T) {
	// Thirty more pulls would gain 20.
	if p := predict(t, climbing(300, 300), 30); p.Chance < 0.95 || p.Low > 20 || p.High < 20 {
		t.Errorf("still climbing: got %+v", p)
	}
	for name, m := range map[string]*forecast.Model{"stuck": climbing(60, 3000), "useless": climbing(0, 3000)} {
		if p := predict(t, m, m.Spent()); p.Chance > 0.05 {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}

func TestAnyHistoryGivesOrderedFiniteFigures(t *testing.T) {
	payoffs := rapid.OneOf(rapid.SampledFrom([]float64{policy.NoSolution, 0, 1, 2}), rapid.Float64Range(-1e20, 1e20))
	rapid.Check(t, func(t *rapid.T) {
		m := forecast.New([]policy.Arm{{}, {}, {}, {Improver: true}})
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
