package ladder

import (
	"math"

	"github.com/jackpot-search/jackpot/policy"
)

// The weights of a grid's index, on the scale of the samplers' index.
const (
	modelWeight, gridHeightShare, gridCostWeight = 3.3, 0.8, 0.4
	// An option that often fails may still give the best solutions, so a failure says little against it.
	gridFailureWeight = 0.05
	// The bonus for little data, in standard errors of the model.
	modelOptimism = 1.1
	// Arms with like options may still differ, so each pull of one makes the others look better.
	repeatPenalty = 0.4
	// The model and an arm's own index weigh the same after this many pulls per spare arm.
	handoverPulls = 35
)

// grid lets arms share evidence, so that most of a large grid need never be pulled. It models an
// arm's credit per trial, and its cost, as a product of one effect for each of its groups.
type grid struct {
	// A group is the samplers of a family, or those of a family that share an option's value.
	groups [][]int
	// Spare counts the samplers beyond the number of effects that are free to differ.
	samplers, spare int
	// alone is set for an arm without options, of which no other says anything.
	alone         []bool
	quality, cost product

	// As of the last refit.
	trust    float64 // in the model over the arms' own index, from 1 down to 0
	meanCost float64
	promises []float64
}

// newGrid returns nil where every arm has an effect of its own, as in a grid with one key.
func newGrid(arms []policy.Arm) *grid {
	g := &grid{alone: make([]bool, len(arms)), trust: 1, meanCost: 1, promises: make([]float64, len(arms))}
	type label struct{ family, key, value string }
	numbers, keys := map[label]int{}, map[label]bool{}
	join := func(arm int, l label) {
		if _, known := numbers[l]; !known {
			numbers[l], g.groups = len(g.groups), append(g.groups, nil)
		}
		g.groups[numbers[l]] = append(g.groups[numbers[l]], arm)
	}
	for number, arm := range arms {
		if arm.Improver || arm.Dropped {
			continue
		}
		g.samplers++
		g.alone[number] = len(arm.Options) == 0
		join(number, label{family: arm.Family})
		for _, option := range arm.Options {
			join(number, label{arm.Family, option.Key, option.Value})
			keys[label{family: arm.Family, key: option.Key}] = true
		}
	}
	// One value of each key is no more than its family's effect.
	if g.spare = g.samplers - (len(g.groups) - len(keys)); g.spare <= 0 || len(keys) == 0 {
		return nil
	}
	g.quality, g.cost = newProduct(len(arms), len(g.groups)), newProduct(len(arms), len(g.groups))
	return g
}

func (g *grid) likelyCost(arm int) float64 { return g.meanCost * g.cost.rates[arm] }

// index judges an arm mostly by its options. Cost counts for little, as quality is not yet known.
func (g *grid) index(arm int, a *counts, height, cost float64) float64 {
	index := g.promises[arm] + gridHeightShare*height - gridCostWeight*math.Log(cost)
	if g.alone[arm] {
		return index
	}
	return index - repeatPenalty*math.Log1p(a.issued())
}

func gridTrials(a *counts) float64 { return a.solved + gridFailureWeight*(a.pulls-a.solved) }

func (g *grid) refit(arms []counts, total *counts, credits []float64, totalCredit, left float64) {
	if total.pulls == 0 {
		return
	}
	g.trust, g.meanCost = 1/(1+total.pulls/float64(handoverPulls*g.spare)), total.meanCost()
	// Even before any solution, a pull must count as evidence against its options.
	rate := max(totalCredit, effectPrior) / gridTrials(total)
	for i := range arms {
		a := &arms[i]
		g.quality.seen[i], g.quality.expected[i] = credits[i], rate*gridTrials(a)
		g.cost.seen[i], g.cost.expected[i] = a.cost/g.meanCost, a.pulls
	}
	g.quality.refit(g.groups)
	g.cost.refit(g.groups)

	doubts := g.promises
	clear(doubts)
	for group, members := range g.groups {
		if len(members) < g.samplers { // A group of all tells none apart.
			doubt := g.doubt(group, arms, left/total.cost)
			for _, arm := range members {
				doubts[arm] += doubt
			}
		}
	}
	for i, doubt := range doubts {
		g.promises[i] = modelWeight * (math.Log(g.quality.rates[i]) + modelOptimism*math.Sqrt(doubt))
	}
}

// doubt is the variance of the logarithm of a group's effect, times what knowing better is worth:
// more where much of the budget is left, and where the group's pulls are cheap.
func (g *grid) doubt(group int, arms []counts, leftPerSpent float64) float64 {
	pulls, pending, cost := 1.0, 0.0, g.meanCost
	for _, arm := range g.groups[group] {
		pulls, pending, cost = pulls+arms[arm].pulls, pending+arms[arm].pending, cost+arms[arm].cost
	}
	return math.Log1p(leftPerSpent*math.Sqrt(g.meanCost*pulls/cost)) / (g.quality.evidence[group] * (1 + pending/pulls))
}
