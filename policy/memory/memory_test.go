package memory_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
	"github.com/jackpot-search/jackpot/policy/ladder"
	"github.com/jackpot-search/jackpot/policy/memory"
)

func numbered(arms int) (keys []string) {
	for arm := range arms {
		keys = append(keys, strconv.Itoa(arm))
	}
	return keys
}

// set runs instances one after another. Their arms have normal payoffs with a spread of 1.
type set struct {
	memory.Memory
	keys   []string
	random *rand.Rand
}

func newSet(seed uint64) *set {
	return &set{keys: numbered(12), random: rand.New(rand.NewPCG(seed, 1))}
}

// solve gives each arm's pulls, and the best payoff.
func (s *set) solve(means []float64, budget int) (pulls []int, best float64) {
	setup := policytest.Setup(len(means), s.random.Uint64())
	setup.Prior = s.Prior(s.keys)
	study := policytest.NewStudy(ladder.New(setup), len(means), budget, 1)
	var recorder memory.Recorder
	best = policy.NoSolution
	for range budget {
		arm := study.Choose().Arm
		payoff := means[arm] + s.random.NormFloat64()
		study.Observe(study.Issue(arm, 1), payoff)
		recorder.Observe(s.keys[arm], []float64{payoff}, []float64{1})
		best = max(best, payoff)
	}
	s.Add(s.keys, recorder.Evidence())
	return study.Pulls, best
}

// rising has the last arm best, and falling the first.
var (
	rising  = []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	falling = []float64{11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}
)

func taught(means []float64, seed uint64) *set {
	s := newSet(seed)
	for range 20 {
		s.solve(means, 36)
	}
	return s
}

// meanBest averages over sets of ten instances, each with one pull for every arm.
func meanBest(start func(seed uint64) *set, means func(s *set) []float64) (mean float64) {
	const sets, instances = 60, 10
	for seed := range uint64(sets) {
		s := start(seed)
		for range instances {
			_, best := s.solve(means(s), 12)
			mean += best / (sets * instances)
		}
	}
	return mean
}

func TestLearningHelpsAndDoesNoHarm(t *testing.T) {
	alone := meanBest(newSet, func(s *set) []float64 { s.Memory = memory.Memory{}; return rising })
	alike := func(*set) []float64 { return rising }
	if learning := meanBest(newSet, alike); learning < alone+0.3 {
		t.Errorf("instances that are alike reach %.2f, and %.2f alone", learning, alone)
	}
	// A tenth less compute costs about 0.07 here, and the means' own error is about 0.05.
	const harm = 0.15
	shuffled := meanBest(newSet, func(s *set) []float64 {
		means := slices.Clone(rising)
		s.random.Shuffle(len(means), func(i, j int) { means[i], means[j] = means[j], means[i] })
		return means
	})
	misled := meanBest(func(seed uint64) *set { s := taught(falling, seed); s.Doubt(); return s }, alike)
	if min(shuffled, misled) < alone-harm {
		t.Errorf("shuffled arms reach %.2f, and %.2f after opposite winners, against %.2f alone", shuffled, misled, alone)
	}
}

func TestTellsKindsOfInstanceApart(t *testing.T) {
	s, onBetterHalf := newSet(1), 0
	for instance := range 60 {
		means, better := rising, 6
		if instance%2 == 0 {
			means, better = falling, 0
		}
		pulls, _ := s.solve(means, 12)
		for _, count := range pulls[better:][:6] {
			onBetterHalf += count
		}
	}
	if onBetterHalf < 60*7 { // A first pull of each arm gives 6 an instance.
		t.Errorf("%d of 720 pulls were on the better half of the arms", onBetterHalf)
	}
}

func TestArmsAreMatchedByKey(t *testing.T) {
	s := taught(rising, 1)
	slices.Reverse(s.keys)
	s.keys = append(s.keys, "new")
	pulls, _ := s.solve(append(slices.Clone(falling), 0), 13)
	if pulls[0]+pulls[1]+pulls[2] < 6 || pulls[12] == 0 {
		t.Errorf("pulls are %v", pulls)
	}
}

func TestALargeBudgetTriesEveryArm(t *testing.T) {
	means := slices.Clone(rising)
	means[0] = 20
	if pulls, _ := taught(rising, 1).solve(means, 1000); pulls[0] < 500 {
		t.Errorf("pulls are %v", pulls)
	}
}

func TestAPriorStaysSmall(t *testing.T) {
	keys, random := numbered(100), rand.New(rand.NewPCG(1, 1))
	var learned memory.Memory
	for range 2000 {
		var recorder memory.Recorder
		for arm, key := range keys {
			recorder.Observe(key, []float64{float64(arm) + random.NormFloat64()}, []float64{1e-9 + float64(arm)})
		}
		learned.Add(keys, recorder.Evidence())
	}
	if prior := learned.Prior(keys); len(prior) > 1300 || memory.NewBelief(prior, len(keys)) == nil {
		t.Errorf("a prior of %d numbers is too large, or cannot be read", len(prior))
	}
}

func TestAnyPriorLeavesTheLadderAChoice(t *testing.T) {
	number := rapid.SampledFrom([]float32{0, 1, 2, 3, -1, 0.5, 100, -100, 1e30, float32(math.NaN())})
	property.Check(t, func(t *rapid.T) {
		setup := policytest.Setup(3, 1)
		setup.Prior = append([]float32{2}, rapid.SliceOfN(number, 0, 10).Draw(t, "prior")...)
		study := policytest.NewStudy(ladder.New(setup), 3, 30, 1)
		study.Run(policytest.Coins(0.5, 0.5, 0.5), 30)
	})
}

func TestFindsTheWinnersOfARareKindOfInstance(t *testing.T) {
	usual := []float64{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4}
	rare, found := slices.Clone(usual), 0
	rare[0], rare[1], rare[2] = 12, 12, 12
	for seed := range uint64(50) {
		s := newSet(seed)
		for range 7 {
			s.solve(usual, 36)
		}
		if _, best := s.solve(rare, 36); best > 9 {
			found++
		}
	}
	if found < 40 {
		t.Errorf("three rounds found them in %d of 50 sets", found)
	}
}
