// Package policytest drives policies in tests, as a study would.
package policytest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
)

// Arm draws a payoff.
type Arm func(random *rand.Rand) float64

// Constant always pays the same.
func Constant(payoff float64) Arm { return func(*rand.Rand) float64 { return payoff } }

// Normal has a bell-shaped payoff.
func Normal(mean, deviation float64) Arm {
	return func(random *rand.Rand) float64 { return mean + deviation*random.NormFloat64() }
}

// Coins pay 1 with the given chances, and otherwise 0.
func Coins(chances ...float64) []Arm {
	arms := make([]Arm, len(chances))
	for i, chance := range chances {
		arms[i] = func(random *rand.Rand) float64 { return math.Floor(random.Float64() + chance) }
	}
	return arms
}

// Setup describes unrelated arms.
func Setup(arms int, seed uint64) policy.Setup {
	setup := policy.Setup{Arms: make([]policy.Arm, arms), Rand: rand.New(rand.NewPCG(seed, 1))}
	for arm := range setup.Arms {
		setup.Arms[arm].Family = strconv.Itoa(arm)
	}
	return setup
}

// Study numbers a policy's pulls and counts them.
type Study struct {
	Policy policy.Policy
	// Pulls has each arm's finished and pending pulls.
	Pulls  []int
	Random *rand.Rand

	aside          []bool
	next           int64
	payoffs, costs []float64
}

// NewStudy gives a policy an exact budget.
func NewStudy(p policy.Policy, arms, budget int, seed uint64) *Study {
	p.SetHorizon(policy.Horizon{Pulls: int64(budget), Cost: float64(budget), Exact: true})
	return &Study{Policy: p, Pulls: make([]int, arms), Random: rand.New(rand.NewPCG(seed, 2)), aside: make([]bool, arms)}
}

// Ready reports that an arm is not set aside.
func (s *Study) Ready(arm int) bool { return !s.aside[arm] }

// Choose asks for a worker that can run every arm.
func (s *Study) Choose() policy.Choice {
	choice, ok := s.Policy.Choose(s.Ready)
	if !ok {
		panic("the policy left a worker idle")
	}
	return choice
}

// Issue starts pulls.
func (s *Study) Issue(arm, count int) policy.Span {
	pulls := policy.Span{Arm: arm, First: s.next, Count: count}
	s.next += int64(count)
	s.Pulls[arm] += count
	s.Policy.Issue(pulls)
	return pulls
}

// Observe finishes pulls, at a cost of 1 each.
func (s *Study) Observe(pulls policy.Span, payoffs ...float64) {
	for len(s.costs) < pulls.Count {
		s.costs = append(s.costs, 1)
	}
	s.Policy.Observe(pulls, payoffs, s.costs[:pulls.Count])
}

// Finish finishes pulls with an arm's draws.
func (s *Study) Finish(pulls policy.Span, arm Arm) {
	s.payoffs = s.payoffs[:0]
	for range pulls.Count {
		s.payoffs = append(s.payoffs, arm(s.Random))
	}
	s.Observe(pulls, s.payoffs...)
}

// Abandon gives pulls up.
func (s *Study) Abandon(pulls policy.Span) {
	s.Pulls[pulls.Arm] -= pulls.Count
	s.Policy.Abandon(pulls)
}

// SetAside sets an arm aside, or brings it back.
func (s *Study) SetAside(arm int, aside bool) {
	s.aside[arm] = aside
	s.Policy.SetAside(arm, aside)
}

// Feed records finished pulls: one list for each arm, from arm 0.
func (s *Study) Feed(payoffs ...[]float64) {
	for arm, own := range payoffs {
		s.Observe(s.Issue(arm, len(own)), own...)
	}
}

// Run makes further pulls one at a time, or fewer if the policy finishes.
func (s *Study) Run(arms []Arm, pulls int) { s.RunBatches(arms, pulls, 1) }

// RunBatches is Run with batches as large as the policy and the limit allow. It counts the decisions.
func (s *Study) RunBatches(arms []Arm, pulls, limit int) (decisions int) {
	for ; pulls > 0 && !s.Finished(); decisions++ {
		choice := s.Choose()
		count := min(choice.Pulls, pulls, limit)
		s.Finish(s.Issue(choice.Arm, count), arms[choice.Arm])
		pulls -= count
	}
	return decisions
}

// Finished reports that the policy has its answer.
func (s *Study) Finished() bool {
	recommender, ok := s.Policy.(policy.Recommender)
	return ok && recommender.Finished()
}

// Recommendation is the policy's, or has the arm -1.
func (s *Study) Recommendation() policy.Recommendation {
	if recommendation, ok := s.Policy.(policy.Recommender).Recommend(); ok {
		return recommendation
	}
	return policy.Recommendation{Arm: -1}
}

// WantChoice checks the next arm.
func (s *Study) WantChoice(t *testing.T, arm int) {
	t.Helper()
	if got := s.Choose().Arm; got != arm {
		t.Errorf("chose arm %d, want %d", got, arm)
	}
}

// WantPulls checks each arm's count.
func (s *Study) WantPulls(t *testing.T, pulls ...int) {
	t.Helper()
	if !slices.Equal(s.Pulls, pulls) {
		t.Errorf("pulls are %v, want %v", s.Pulls, pulls)
	}
}

// WantScores checks the scores of a policy that is built on a Board, to four decimals.
func (s *Study) WantScores(t *testing.T, scores ...float64) {
	t.Helper()
	s.Choose()
	for arm, want := range scores {
		Near(t, "score of arm "+strconv.Itoa(arm), s.Policy.(interface{ Score(int) float64 }).Score(arm), want, 5e-5)
	}
}

// Near checks a number.
func Near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}
