package ladder

import "slices"

// An effect starts with this many events' worth of evidence that it is 1.
const effectPrior = 0.3

// product is a Poisson regression with a log link: what an arm has seen is about what an average
// arm would expect, times its rate, which is the product of its groups' effects.
type product struct {
	seen, expected, rates []float64 // by arm
	// By group. Evidence is the precision of the logarithm of the effect.
	effects, evidence []float64
}

func newProduct(arms, groups int) product {
	ones := func(count int) []float64 { return slices.Repeat([]float64{1}, count) }
	return product{
		seen: make([]float64, arms), expected: make([]float64, arms), rates: ones(arms),
		effects: ones(groups), evidence: make([]float64, groups),
	}
}

// refit is one sweep of iterative proportional fitting. The data change little between calls,
// so going on from the last fit keeps it close to convergence.
func (p *product) refit(groups [][]int) {
	for group, arms := range groups {
		var seen, expected float64
		for _, arm := range arms {
			seen += p.seen[arm]
			expected += p.expected[arm] * p.rates[arm]
		}
		p.evidence[group] = expected/p.effects[group] + effectPrior
		effect := (seen + effectPrior) / p.evidence[group]
		change := effect / p.effects[group]
		p.effects[group] = effect
		for _, arm := range arms {
			p.rates[arm] *= change
		}
	}
}
