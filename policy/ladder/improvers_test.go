package ladder_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// improver gains a step with a chance that depends on the best so far.
func improver(name string, cost, step float64, chance func(best float64) float64) solver {
	return solver{policy.Arm{Family: name, Improver: true}, func(random *rand.Rand, best float64) float64 {
		if random.Float64() < chance(best) {
			return best + step
		}
		return policy.NoSolution
	}, cost}
}

func always(chance float64) func(float64) float64 { return func(float64) float64 { return chance } }

func below(ceiling float64) func(float64) float64 {
	return func(best float64) float64 { return (ceiling - best) / 10 }
}

var plain = sampler("plain", policytest.Normal(0, 1), 1)

func TestAnImproverThatNeverImprovesGetsLittle(t *testing.T) {
	for _, budget := range []float64{40, 5000} {
		for _, cost := range []float64{0.01, 1, 3} {
			idle := improver("idle", cost, 1, always(0))
			wantShare(t, []solver{plain, idle}, budget, named("idle"), 0.02, 0.2)
			wantShare(t, []solver{plain, idle, improver("good", 1, 1, below(10))}, budget, named("idle"), 0, 0.2)
		}
	}
}

func TestManyIdleImproversShareOneAllowance(t *testing.T) {
	wantShare(t, append(slices.Repeat([]solver{improver("idle", 1, 1, always(0))}, 20), plain), 2000, named("idle"), 0.02, 0.2)
}

func TestAnImproverThatKeepsImprovingGetsMost(t *testing.T) {
	for _, step := range []float64{1e-6, 1} {
		for _, chance := range []float64{0.3, 1} {
			wantShare(t, []solver{plain, plain, plain, improver("good", 1, step, always(chance))}, 300, named("good"), 0.6, 0.92)
		}
	}
}

func TestAStuckImproverLosesMostOfItsShareEvenWhileFarAhead(t *testing.T) {
	idle := improver("idle", 1, 1, always(0))
	arms := []solver{plain, plain, idle, idle, improver("lns", 1, 1, below(8))}
	wantShare(t, arms, 100, named("lns"), 0.5, 0.92)
	wantShare(t, arms, 20_000, named("lns"), 0.2, 0.4)
}

func TestEveryArmRunsOnceBeforeAnImproverTakesTheBudget(t *testing.T) {
	creep := improver("creep", 1, 1, always(1))
	for seed := range uint64(10) {
		if spent := spend(append(slices.Repeat([]solver{plain}, 12), creep), 13, seed); slices.Min(spent) == 0 {
			t.Errorf("plain arms: spent %v", spent)
		}
		if spent := spend(append(gridOf(3, 3, nil), creep), 120, seed); slices.Min(spent) == 0 {
			t.Errorf("a grid: spent %v", spent)
		}
	}
	wantShare(t, append(gridOf(5, 4, nil), creep), 200, named("creep"), 0.4, 0.55)
}

func TestAConstantArmRunsAFewTimes(t *testing.T) {
	for name, other := range map[string]solver{"a sampler": plain, "an improver": improver("idle", 1, 1, always(0))} {
		for _, cost := range []float64{0.001, 1} {
			for _, payoff := range []float64{-5, 50} {
				if pulls := spend([]solver{sampler("", policytest.Constant(payoff), cost), other}, 5000, 1)[0] / cost; pulls > 25 {
					t.Errorf("beside %s, an arm that pays %v and costs %v had %.0f pulls", name, payoff, cost, pulls)
				}
			}
		}
	}
}

func TestAnImproverThatTheSamplersOvertakeLosesItsShare(t *testing.T) {
	wantShare(t, []solver{plain, improver("weak", 1, 0.1, below(2))}, 20_000, named("weak"), 0.02, 0.2)
}
