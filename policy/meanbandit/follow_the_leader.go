package meanbandit

import "github.com/jackpot-search/jackpot/policy"

type followTheLeader struct {
	*rounds
	leader int
}

// NewFollowTheLeader returns the policy of section 2.3 of the notes. It has full information, so
// each round pulls every arm, and it recommends the best mean at the end of the last complete round.
func NewFollowTheLeader(setup policy.Setup, bounds policy.Bounds) policy.Recommender {
	f := &followTheLeader{leader: -1}
	f.rounds = newRounds(setup, bounds, func() { f.leader = f.best(f.mean) })
	return f
}

func (f *followTheLeader) Recommend() (policy.Recommendation, bool) { return f.recommend(f.leader) }
