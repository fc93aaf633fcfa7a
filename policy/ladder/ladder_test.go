package ladder_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
	"github.com/jackpot-search/jackpot/policy/ladder"
)

// solver is an arm with what its pulls pay and cost. An improver's draw gets the best so far.
type solver struct {
	policy.Arm
	draw func(random *rand.Rand, best float64) float64
	cost float64
}

func sampler(name string, draw policytest.Arm, cost float64) solver {
	return solver{policy.Arm{Family: name}, func(random *rand.Rand, _ float64) float64 { return draw(random) }, cost}
}

func setupOf(solvers []solver, seed uint64) policy.Setup {
	setup := policy.Setup{Rand: rand.New(rand.NewPCG(seed, 1))}
	for _, s := range solvers {
		setup.Arms = append(setup.Arms, s.Arm)
	}
	return setup
}

// spend runs a study on one slot, with batches as large as the policy allows, and gives each arm's cost.
func spend(solvers []solver, budget float64, seed uint64) []float64 {
	p, random := ladder.New(setupOf(solvers, seed)), rand.New(rand.NewPCG(seed, 2))
	p.SetHorizon(policy.Horizon{Cost: budget})
	spent, best := make([]float64, len(solvers)), policy.NoSolution
	for total := 0.0; total < budget; {
		choice, _ := p.Choose(func(arm int) bool { return !solvers[arm].Improver || best > policy.NoSolution })
		s, pulls := solvers[choice.Arm], policy.Span{Arm: choice.Arm, Count: choice.Pulls}
		payoffs := make([]float64, pulls.Count)
		for i := range payoffs {
			payoffs[i] = s.draw(random, best)
		}
		p.Issue(pulls)
		p.Observe(pulls, payoffs, slices.Repeat([]float64{s.cost}, pulls.Count))
		best = max(best, slices.Max(payoffs))
		spent[choice.Arm] += s.cost * float64(pulls.Count)
		total += s.cost * float64(pulls.Count)
	}
	return spent
}

// wantShare checks the share of the cost that some arms get, over ten studies.
func wantShare(t *testing.T, solvers []solver, budget float64, counts func(arm policy.Arm) bool, low, high float64) {
	t.Helper()
	var theirs, total float64
	for seed := range uint64(10) {
		for arm, cost := range spend(solvers, budget, seed) {
			if total += cost; counts(solvers[arm].Arm) {
				theirs += cost
			}
		}
	}
	if share := theirs / total; !(low <= share && share <= high) {
		t.Errorf("their share of %v is %.3f, want %v to %v", budget, share, low, high)
	}
}

func named(family string) func(policy.Arm) bool {
	return func(arm policy.Arm) bool { return arm.Family == family }
}

func TestFavoursTheArmLikeliestToBeatTheBestPerCost(t *testing.T) {
	normal := policytest.Normal
	mostlyFails := func(random *rand.Rand) float64 {
		if random.Float64() < 0.9 {
			return policy.NoSolution
		}
		return normal(3, 1)(random)
	}
	for name, arms := range map[string][2]solver{
		"a better mean":               {sampler("right", normal(1, 1), 1), sampler("wrong", normal(0, 1), 1)},
		"a poor mean and a long tail": {sampler("right", normal(-5, 4), 1), sampler("wrong", normal(0, 0.3), 1)},
		"the same for less":           {sampler("right", normal(0, 1), 0.1), sampler("wrong", normal(0, 1), 1)},
		"much better for more":        {sampler("right", normal(5, 1), 1), sampler("wrong", normal(0, 1), 0.05)},
		"rare but good solutions":     {sampler("right", mostlyFails, 1), sampler("wrong", normal(0, 1), 1)},
		"not a constant leader":       {sampler("right", normal(0, 1), 1), sampler("wrong", policytest.Constant(2), 1)},
		"not a quick failure":         {sampler("right", normal(0, 1), 1), sampler("wrong", policytest.Constant(policy.NoSolution), 0.01)},
	} {
		t.Run(name, func(t *testing.T) {
			wantShare(t, []solver{arms[1], arms[0], arms[1]}, 2000, named("right"), 0.7, 1)
		})
	}
}

func TestAnUnluckyStartDoesNotWriteAnArmOff(t *testing.T) {
	for name, poor := range map[string]policytest.Arm{
		"a poor constant": policytest.Constant(-6), "a far constant": policytest.Constant(-1e6), "far and noisy": policytest.Normal(-1e6, 1),
	} {
		moody := sampler("moody", func(random *rand.Rand) float64 {
			if random.Float64() < 0.45 {
				return poor(random)
			}
			return 4 + random.NormFloat64()
		}, 1)
		missed := 0
		for seed := range uint64(40) {
			if spend([]solver{moody, plain, plain, plain}, 1000, seed)[0] < 400 {
				missed++
			}
		}
		if missed > 1 {
			t.Errorf("%s: the best arm got little in %d of 40 studies", name, missed)
		}
	}
}

func TestUnitsOfPayoffAndCostDoNotMatter(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		// Powers of two, so that rounding is the same.
		scale := rapid.SampledFrom([]float64{0x1p-600, 0x1p-3, 0x1p50}).Draw(t, "scale")
		second := rapid.SampledFrom([]float64{0x1p-20, 0x1p12}).Draw(t, "second")
		var plain, scaled []solver
		for _, arm := range [][3]float64{{0, 1, 1}, {-1, 2, 3}, {0.5, 0.5, 0.5}} {
			plain = append(plain, sampler("", policytest.Normal(arm[0], arm[1]), arm[2]))
			scaled = append(scaled, sampler("", policytest.Normal(arm[0]*scale, arm[1]*scale), arm[2]*second))
		}
		want, got := spend(plain, 100, seed), spend(scaled, 100*second, seed)
		if !slices.EqualFunc(want, got, func(a, b float64) bool { return a*second == b }) {
			t.Fatalf("spent %v, and %v in other units", want, got)
		}
	})
}

func TestASlowArmNeitherHoldsUpNorFillsTheSlots(t *testing.T) {
	for name, setup := range map[string]policy.Setup{"plain": policytest.Setup(4, 1), "grid": setupOf(gridOf(2, 2, nil), 1)} {
		study := policytest.NewStudy(ladder.New(setup), 4, 1000, 1)
		study.Issue(0, 1)
		study.Run(slices.Repeat([]policytest.Arm{policytest.Normal(0, 1)}, 4), 500)
		if study.Pulls[0] != 1 {
			t.Errorf("%s: pulls are %v while arm 0's first still runs", name, study.Pulls)
		}
	}
}

func TestPendingPullsSpreadOverNearEqualsButNotOverPoorArms(t *testing.T) {
	study := policytest.NewStudy(ladder.New(policytest.Setup(3, 1)), 3, 5000, 1)
	for arm, mean := range []float64{0, 0, -20} {
		study.Finish(study.Issue(arm, 20), policytest.Normal(mean, 1))
	}
	for range 1000 {
		study.Issue(study.Choose().Arm, 1)
	}
	if min(study.Pulls[0], study.Pulls[1]) < 100 || study.Pulls[2] > 30 {
		t.Errorf("pulls are %v", study.Pulls)
	}
}

func BenchmarkObserve(b *testing.B) {
	const batch = 1000
	study := policytest.NewStudy(ladder.New(policytest.Setup(16, 1)), 16, 1<<30, 1)
	payoffs := make([]float64, 1<<20)
	for i := range payoffs {
		payoffs[i] = study.Random.NormFloat64()
	}
	for i := 0; b.Loop(); i++ {
		study.Observe(study.Issue(i%16, batch), payoffs[i*batch%(len(payoffs)-batch):][:batch]...)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/batch, "ns/pull")
}

func BenchmarkDecisionAmong10000Arms(b *testing.B) {
	arms := slices.Repeat([]policytest.Arm{policytest.Normal(0, 1)}, 10_000)
	for name, setup := range map[string]policy.Setup{"plain": policytest.Setup(len(arms), 1), "grid": setupOf(gridOf(4, 10, nil), 1)} {
		b.Run(name, func(b *testing.B) {
			study := policytest.NewStudy(ladder.New(setup), len(arms), 1<<30, 1)
			for b.Loop() {
				study.Run(arms, 1)
			}
		})
	}
}
