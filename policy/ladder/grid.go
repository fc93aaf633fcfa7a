package ladder

import (
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	gridWeight = 10
	// The bonus for little data, in standard errors.
	gridOptimism = 1.5
	// Arms with the same options may still differ, so what is spent on one makes the others look better.
	spreadWeight = 1.8
	// The grid's model and an arm's own tail weigh the same after this many pulls per spare arm.
	handoverPulls = 32
	// An option that often fails may still give the best solutions, so failures count for little.
	gridFailureWeight = 0.05
	// How many pulls' worth of "no effect" an option's value starts with, and two neighbours together.
	valuePrior, neighboursPrior = 0.15, 2
)

// grid lets arms share evidence, so that most of a large grid need never be pulled. It models an
// arm's height per pull, and its cost, as a product of one effect for each of its groups.
type grid struct {
	groups       []group
	spare        float64
	alone        []bool
	height, cost product

	// As of the last survey.
	trust    float64 // in the model over the arms' own tails, from 1 down to 0
	meanCost float64
	promises []float64
}

// newGrid returns nil where every arm has an effect of its own, as in a grid with one key.
func newGrid(arms []policy.Arm) *grid {
	if !slices.ContainsFunc(arms, func(arm policy.Arm) bool { return len(arm.Options) > 1 }) {
		return nil
	}
	groups, spare := groupsOf(arms)
	if spare <= 0 {
		return nil
	}
	g := &grid{
		groups: groups, spare: float64(spare), alone: make([]bool, len(arms)), trust: 1, meanCost: 1, promises: make([]float64, len(arms)),
		height: newProduct(len(arms), len(groups)), cost: newProduct(len(arms), len(groups)),
	}
	for i, arm := range arms {
		g.alone[i] = len(arm.Options) == 0
	}
	return g
}

func (g *grid) isAlone(arm int) bool { return g.alone[arm] }

func (g *grid) likelyCost(arm int) float64 { return g.meanCost * g.cost.rates[arm] }

// promise is what an arm's options say for it, on the scale of the index.
func (g *grid) promise(arm int, a *account) float64 {
	return g.promises[arm] - spreadWeight*math.Log1p(a.committed()/g.meanCost)
}

func (g *grid) survey(arms []account, climbs []climb, total *account, heights, left float64) {
	g.trust = 1 / (1 + total.pulls/(handoverPulls*g.spare))
	if total.pulls == 0 {
		return
	}
	g.meanCost = total.meanCost()
	chances := func(a *account) float64 { return a.solved + gridFailureWeight*(a.pulls-a.solved) }
	heightRate := max(heights, valuePrior) / chances(total)
	for i := range arms {
		a := &arms[i]
		g.height.seen[i], g.height.expected[i] = climbs[i].height, heightRate*chances(a)
		g.cost.seen[i], g.cost.expected[i] = a.cost/g.meanCost, a.pulls
	}
	g.height.refit(g.groups)
	g.cost.refit(g.groups)

	variances := g.promises
	clear(variances)
	for number := range g.groups {
		if group := &g.groups[number]; !group.everyone {
			variance := g.doubt(number, arms, left/total.cost)
			for _, arm := range group.arms {
				variances[arm] += variance
			}
		}
	}
	for i, variance := range variances {
		g.promises[i] = gridWeight * (math.Log(g.height.rates[i]) + gridOptimism*math.Sqrt(variance))
	}
}

// doubt is the variance of the logarithm of a group's effect, times what knowing better is worth:
// more where much of the budget is left, and where the group's pulls are cheap.
func (g *grid) doubt(number int, arms []account, leftPerSpent float64) float64 {
	pulls, pending, cost := 1.0, 0.0, g.meanCost
	for _, arm := range g.groups[number].arms {
		pulls, pending, cost = pulls+arms[arm].pulls, pending+arms[arm].pending, cost+arms[arm].cost
	}
	evidence := (g.groups[number].prior() + g.height.evidence[number]) * (1 + pending/pulls)
	return math.Log1p(leftPerSpent/2*g.meanCost*pulls/cost) / evidence
}

func (g *group) prior() float64 {
	if g.neighbours {
		return neighboursPrior
	}
	return valuePrior
}

// product is a Poisson regression with a log link: what an arm has seen is about what an average
// arm would expect, times its rate, which is the product of its groups' effects.
type product struct {
	seen, expected, rates []float64 // by arm
	effects, evidence     []float64 // by group
}

func newProduct(arms, groups int) product {
	ones := func(count int) []float64 { return slices.Repeat([]float64{1}, count) }
	return product{seen: make([]float64, arms), expected: make([]float64, arms), rates: ones(arms), effects: ones(groups), evidence: make([]float64, groups)}
}

// refit is one sweep of iterative proportional fitting. The data change little between surveys,
// so going on from the last fit keeps it close to convergence.
func (p *product) refit(groups []group) {
	for number := range groups {
		group := &groups[number]
		var seen, expected float64
		for _, arm := range group.arms {
			seen += p.seen[arm]
			expected += p.expected[arm] * p.rates[arm]
		}
		p.evidence[number] = expected / p.effects[number]
		effect := (seen + group.prior()) / (p.evidence[number] + group.prior())
		change := effect / p.effects[number]
		p.effects[number] = effect
		for _, arm := range group.arms {
			p.rates[arm] *= change
		}
	}
}
