package meanbandit

import (
	"math"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// One arm is just over epsilon better than all others, which is the hardest case, and comes last,
// so that it wins no tie.
func TestPACPoliciesMissInAtMostDeltaOfTheRuns(t *testing.T) {
	const runs, epsilon, delta = 200, 0.3, 0.05
	arms := policytest.Coins(0.34, 0.34, 0.34, 0.65)
	for name, build := range map[string]func(policy.Setup, float64, float64, policy.Bounds) policy.Recommender{
		"naive-pac": NewNaivePAC, "median-elimination": NewMedianElimination,
	} {
		missed, uncovered := 0, 0
		for seed := range uint64(runs) {
			study := policytest.NewStudy(build(policytest.Setup(4, seed), epsilon, delta, unit), 4, 1e6, seed)
			study.RunBatches(arms, 1e6, 1e6)
			got := study.Recommendation()
			if got.Arm != 3 || !got.Certified {
				missed++
			}
			if got.Low > 0.65 || got.High < 0.65 {
				uncovered++
			}
		}
		if missed > delta*runs || uncovered > delta*runs {
			t.Errorf("%s: of %d runs, %d missed the arm and %d its mean", name, runs, missed, uncovered)
		}
	}
}

const gap = 0.4

// regret is the mean pseudo-regret on two coins, of which the second is better by the gap.
func regret(build func(policy.Setup) policy.Recommender, budget int) (mean float64) {
	const runs = 8
	for seed := range uint64(runs) {
		study := policytest.NewStudy(build(policytest.Setup(2, seed)), 2, budget, seed)
		study.RunBatches(policytest.Coins(0.3, 0.3+gap), budget, budget)
		mean += gap * float64(study.Pulls[0]) / runs
	}
	return mean
}

func TestRegretGrowsLikeTheLogarithm(t *testing.T) {
	const c = 2
	for name, rule := range map[string]struct {
		build func(policy.Setup, float64, policy.Bounds) policy.Recommender
		// The worse arm gets about factor·c·ln T/gap² pulls, and provably at most four times that.
		factor float64
	}{"ucb": {NewUCB, 1}, "successive-elimination": {NewSuccessiveElimination, 4}} {
		for _, budget := range []int{1e4, 1e5, 1e6} {
			got := regret(func(setup policy.Setup) policy.Recommender { return rule.build(setup, c, unit) }, budget)
			policytest.Near(t, name+": regret over its ln T law", got/(rule.factor*c*math.Log(float64(budget))/gap), 0.95, 0.25)
		}
	}
}

func TestExploreThenExploitsRegretGrowsLikeTheTwoThirdsPower(t *testing.T) {
	build := func(setup policy.Setup) policy.Recommender { return NewExploreThenExploit(setup, unit) }
	policytest.Near(t, "exponent", math.Log(regret(build, 1e6)/regret(build, 1e3))/math.Log(1e3), 2.0/3, 0.01)
}

func TestFollowTheLeadersRegretStaysBounded(t *testing.T) {
	const runs, rounds, gap = 30, 2000, 0.2
	arms := policytest.Coins(0.4, 0.4+gap)
	var early, late float64
	for seed := range uint64(runs) {
		study := policytest.NewStudy(NewFollowTheLeader(policytest.Setup(2, seed), unit), 2, 2*rounds, seed)
		for round := range rounds {
			if study.Run(arms, 2); study.Recommendation().Arm == 1 {
				continue
			}
			if round < rounds/4 {
				early += gap / runs
			} else {
				late += gap / runs
			}
		}
	}
	if early+late > 1+8/gap || late > 0 {
		t.Errorf("regret is %v in the first quarter and %v after it", early, late)
	}
}
