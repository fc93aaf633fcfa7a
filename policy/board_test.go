package policy_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

func TestRoundRobinCountsPendingPulls(t *testing.T) {
	study := policytest.NewStudy(policy.NewRoundRobin(policytest.Setup(3, 1)), 3, 100, 1)
	study.Feed([]float64{1, 2}, []float64{3}, []float64{4})
	study.Issue(1, 1)
	study.WantChoice(t, 2)
}

func TestRoundRobinEndsAnExactBudgetEvenly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		arms, budget := rapid.IntRange(2, 9).Draw(t, "arms"), rapid.IntRange(1, 20_000).Draw(t, "budget")
		study := policytest.NewStudy(policy.NewRoundRobin(policytest.Setup(arms, 1)), arms, budget, rapid.Uint64().Draw(t, "seed"))
		aside := rapid.IntRange(0, 1).Draw(t, "arms set aside")
		study.SetAside(0, aside == 1)
		for left := budget; left > 0; {
			choice := study.Choose()
			pulls := study.Issue(choice.Arm, min(left, choice.Pulls, 1+study.Random.IntN(200)))
			if study.Random.IntN(10) == 0 {
				study.Abandon(pulls)
			} else {
				left -= pulls.Count
			}
		}
		if pulls := study.Pulls[aside:]; slices.Max(pulls)-slices.Min(pulls) > 1 {
			t.Fatalf("pulls are %v", pulls)
		}
	})
}

func TestRoundRobinStaysNearEvenUnderAnEstimate(t *testing.T) {
	study := policytest.NewStudy(policy.NewRoundRobin(policytest.Setup(5, 1)), 5, 0, 1)
	study.Policy.SetHorizon(policy.Horizon{Pulls: 1000})
	for range 1500 {
		choice := study.Choose()
		study.Issue(choice.Arm, choice.Pulls)
		if fewest := slices.Min(study.Pulls); slices.Max(study.Pulls) > fewest+1+fewest/30 {
			t.Fatalf("pulls are %v", study.Pulls)
		}
	}
}

func TestBoardChoosesAsAScanWould(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{policy.NoSolution, 0, 1}), 1, 20).Draw(t, "scores")
		board := policy.NewBoard(policytest.Setup(len(scores), 1), func(arm int) float64 { return scores[arm] })
		study := policytest.NewStudy(board, len(scores), 100, 1)
		for range 30 {
			ready := rapid.SliceOfN(rapid.Bool(), len(scores), len(scores)).Draw(t, "ready")
			want := -1
			for arm, score := range scores {
				if ready[arm] && (want < 0 || score > scores[want] || score == scores[want] && study.Pulls[arm] < study.Pulls[want]) {
					want = arm
				}
			}
			choice, ok := board.Choose(func(arm int) bool { return ready[arm] })
			if ok != (want >= 0) || ok && choice.Arm != want {
				t.Fatalf("chose %+v, %v; want arm %d", choice, ok, want)
			}
			study.Issue(choice.Arm, 1)
		}
	})
}
