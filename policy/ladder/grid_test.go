package ladder_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// gridOf has the keys a, b, ... with the values 0, 1, ... Its payoffs are normal, with a spread of 1.
func gridOf(keys, values int, behave func(at []int) (mean, cost float64)) []solver {
	solvers := make([]solver, int(math.Pow(float64(values), float64(keys))))
	for number := range solvers {
		at, options := make([]int, keys), make([]policy.Option, keys)
		for key, rest := 0, number; key < keys; key, rest = key+1, rest/values {
			at[key] = rest % values
			options[key] = policy.Option{Key: string(rune('a' + key)), Value: strconv.Itoa(at[key])}
		}
		mean, cost := 0.0, 1.0
		if behave != nil {
			mean, cost = behave(at)
		}
		solvers[number] = sampler("grid", policytest.Normal(mean, 1), cost)
		solvers[number].Options = options
	}
	return solvers
}

func having(options ...string) func(policy.Arm) bool {
	return func(arm policy.Arm) bool {
		return !slices.ContainsFunc(options, func(option string) bool {
			return !slices.Contains(arm.Options, policy.Option{Key: option[:1], Value: option[2:]})
		})
	}
}

func TestLearnsAGridFromFewerPullsThanArms(t *testing.T) {
	grid := gridOf(5, 4, func(at []int) (float64, float64) { return 2 * float64(at[0]-at[1]), 1 })
	wantShare(t, grid, 200, having("a=3", "b=0"), 0.55, 1) // An even split gives them 1/16.
}

func TestAvoidsAnOptionThatOnlyCostsTime(t *testing.T) {
	grid := gridOf(3, 3, func(at []int) (float64, float64) { return 0, math.Pow(10, float64(at[0])) })
	wantShare(t, grid, 50_000, having("a=2"), 0, 0.3) // Fifty rounds. An even split gives it 0.9.
}

func TestFindsACombinationThatItsOptionsDoNotForetell(t *testing.T) {
	grid := gridOf(2, 3, func(at []int) (float64, float64) {
		if at[0]+at[1] == 0 {
			return 6, 1
		}
		return float64(at[0] + at[1]), 1
	})
	wantShare(t, grid, 3000, having("a=0", "b=0"), 0.7, 1)
}

func TestWeighsAGridAgainstAPlainArm(t *testing.T) {
	for _, budget := range []float64{100, 10_000} {
		wantShare(t, append(gridOf(3, 4, nil), sampler("plain", policytest.Normal(3, 1), 1)), budget, named("plain"), 0.5, 1)
		wantShare(t, append(gridOf(3, 4, nil), sampler("plain", policytest.Normal(-3, 1), 1)), budget, named("plain"), 1/budget/2, 0.05)
	}
}

func TestKeepsAnOptionThatOftenFailsButGivesTheBest(t *testing.T) {
	grid := gridOf(3, 4, func(at []int) (float64, float64) { return 1.5 * float64(at[0]), 1 })
	for i, s := range grid {
		if having("a=3")(s.Arm) {
			grid[i].draw = func(random *rand.Rand, best float64) float64 {
				if random.Float64() < 0.7 {
					return policy.NoSolution
				}
				return s.draw(random, best)
			}
		}
	}
	wantShare(t, grid, 200, having("a=3"), 0.6, 1)
}
