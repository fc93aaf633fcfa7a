package meanbandit

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

type successiveElimination struct {
	*rounds
	c         float64
	survivors []int
}

// NewSuccessiveElimination returns the policy of section 5.1 of the notes. After each round it drops
// the arms whose upper bound is below another's lower bound; the notes have that test reversed. The
// radius is sqrt(c·ln T / pulls), with each arm's own pulls, as an arm may have been set aside.
func NewSuccessiveElimination(setup policy.Setup, c float64, bounds policy.Bounds) policy.Recommender {
	s := &successiveElimination{c: c, survivors: liveArms(setup.Arms)}
	s.rounds = newRounds(setup, bounds, s.eliminate)
	return s
}

func (s *successiveElimination) eliminate() {
	bar := math.Inf(-1)
	for _, arm := range s.survivors {
		bar = max(bar, s.mean(arm)-s.radius(s.c, s.learned[arm].Pulls))
	}
	kept := s.survivors[:0]
	for _, arm := range s.survivors {
		if s.mean(arm)+s.radius(s.c, s.learned[arm].Pulls) < bar {
			s.eliminated[arm] = true
			s.Rescore(arm)
		} else {
			kept = append(kept, arm)
		}
	}
	s.survivors = kept
}

func (s *successiveElimination) Recommend() (policy.Recommendation, bool) {
	return s.recommend(s.best(s.survivorsFirst))
}
