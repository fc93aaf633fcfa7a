package meanbandit

import "github.com/jackpot-search/jackpot/policy"

type ucb struct {
	*policy.Index
	*means
}

// NewUCB returns the policy of section 5.2 of the notes, which pulls the arm with the highest mean
// plus sqrt(c·ln T / pulls). It recommends the arm with the most pulls, and of those the best mean.
func NewUCB(setup policy.Setup, c float64, bounds policy.Bounds) policy.Recommender {
	u := &ucb{}
	u.Index = policy.NewIndex(setup, 1, func(arm int) float64 { return u.mean(arm) + u.radius(c, u.Issued(arm)) })
	u.means = newMeans(setup, u.Board, bounds)
	return u
}

func (u *ucb) Observe(pulls policy.Span, payoffs, costs []float64) {
	u.Index.Observe(pulls, payoffs, costs)
	u.learn(pulls.Arm, payoffs)
}

func (u *ucb) Recommend() (policy.Recommendation, bool) {
	return u.recommend(u.best(func(arm int) float64 { return aboveAnyMean*float64(u.learned[arm].Pulls) + u.mean(arm) }))
}
