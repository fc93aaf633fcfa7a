package main

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/internal/simulate"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/forecast"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// leastCost stands in for a recorded time of zero, since costs are positive.
const leastCost = 1e-9

// search is a policy at work on a trace, on one slot, with a budget that can be raised.
type search struct {
	trace  *simulate.Trace
	policy policy.Policy
	model  *forecast.Model
	random *rand.Rand
	best   float64
	pulls  int64
	// choice is what is left of the policy's last answer.
	choice policy.Choice
	// running is the pull of choice.Arm that has started and not yet ended, if any.
	running *simulate.Pull
}

func newSearch(trace *simulate.Trace, policyName string, random *rand.Rand) (*search, error) {
	setup := policy.Setup{Minimize: trace.Goal == pb.Goal_GOAL_MINIMIZE, Rand: random}
	for _, arm := range trace.Arms {
		setup.Arms = append(setup.Arms, arm.Arm)
	}
	chooser, err := catalog.New(policyName, nil, setup)
	if err != nil {
		return nil, err
	}
	return &search{trace: trace, policy: chooser, model: forecast.New(setup.Arms), random: random, best: policy.NoSolution}, nil
}

// spendUpTo runs pulls until the next would end past a budget.
func (s *search) spendUpTo(budget float64) {
	pulls := math.Ceil(budget / s.trace.Round * float64(len(s.trace.Arms)))
	s.policy.SetHorizon(policy.Horizon{Pulls: int64(pulls), Cost: budget})
	for {
		if s.running == nil {
			s.start()
		}
		cost := max(float64(s.running.Seconds), leastCost)
		if s.model.Spent()+cost > budget {
			return
		}
		s.finish(cost)
	}
}

func (s *search) span() policy.Span { return policy.Span{Arm: s.choice.Arm, First: s.pulls, Count: 1} }

func (s *search) start() {
	if s.choice.Pulls == 0 {
		s.choice, _ = s.policy.Choose(func(int) bool { return true })
	}
	s.choice.Pulls--
	s.policy.Issue(s.span())
	recorded := s.trace.Arms[s.choice.Arm].Pulls
	s.running = &recorded[s.random.IntN(len(recorded))]
}

func (s *search) finish(cost float64) {
	payoffs, costs := []float64{s.running.Payoff}, []float64{cost}
	s.policy.Observe(s.span(), payoffs, costs)
	s.model.Observe(s.choice.Arm, payoffs, costs)
	s.best = max(s.best, s.running.Payoff)
	s.pulls++
	s.running = nil
}
