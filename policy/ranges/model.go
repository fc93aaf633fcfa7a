package ranges

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/normal"
)

// These constants were fitted on twelve problems of bench/ranges, and results are flat around them.
const (
	// lowestHeight is that of all poor payoffs: how poor they are says nothing of where the best lie.
	lowestHeight = -1.25
	leaderCount  = 5
	// A fitted share of solved pulls never quite falls to zero, so it counts with this power.
	solvedPower = 2
	// Users put a range around the values that they expect to be good. The belief in that starts at
	// middleBelief standard deviations of the heights, and is halved after beliefPulls.
	middleBelief, beliefPulls = 1.5, 40
)

// model says what a pull at any place would give.
type model struct {
	// mean and spread are of the height of a pull that has a solution.
	mean, spread *surface
	// solved is the chance of a solution. It and logCost count only where they differ between pulls.
	solved, logCost     *surface
	someFail, costsVary bool
	// leaders are the places of the best pulls.
	leaders []place
}

func newModel(numeric, coordinates int) *model {
	expecting := func(width, noise float64) *surface { return newSurface(numeric, coordinates, prior{width, noise}) }
	return &model{mean: expecting(0.35, 0.2), spread: expecting(1, 2), solved: expecting(0.5, 0.3), logCost: expecting(1, 0.1)}
}

// fit sorts the pulls, best first. One of them must have a solution.
func (m *model) fit(pulls []pull) {
	slices.SortStableFunc(pulls, func(a, b pull) int { return cmp.Compare(b.payoff, a.payoff) })
	sites := gather(pulls, m.mean)
	if m.costsVary = slices.ContainsFunc(pulls, func(p pull) bool { return p.logCost != pulls[0].logCost }); m.costsVary {
		m.logCost.fit(sites, averages(sites, func(i int) float64 { return pulls[i].logCost }))
	}
	solved := slices.IndexFunc(pulls, func(p pull) bool { return p.payoff == policy.NoSolution })
	if m.someFail = solved > 0; m.someFail {
		m.solved.fit(sites, averages(sites, func(i int) float64 { return float64(min(max(solved-i, 0), 1)) }))
		pulls = pulls[:solved]
		sites = gather(pulls, m.mean)
	}
	heights := heightsOf(pulls)
	m.mean.sag = middleBelief * stat.PopStdDev(heights, nil) / (1 + float64(len(pulls))/beliefPulls)
	m.mean.fit(sites, averages(sites, func(i int) float64 { return heights[i] }))
	for i, p := range pulls {
		heights[i] -= m.mean.at(p.place)
	}
	m.spread.fit(sites, m.spreads(sites, heights))

	m.leaders = m.leaders[:0]
	for _, p := range pulls[:min(len(pulls)/4+1, leaderCount)] {
		m.leaders = append(m.leaders, p.place)
	}
}

// heightsOf maps payoffs, sorted best first, to heights from 0 down to lowestHeight. Their unit is
// the lead of the best over the median, so it shrinks as the search closes in.
func heightsOf(pulls []pull) []float64 {
	behind := func(i int) float64 { return pulls[0].payoff/2 - pulls[i].payoff/2 } // Halves cannot overflow.
	var unit float64
	for i := len(pulls) / 2; i < len(pulls) && unit == 0; i++ {
		unit = behind(i)
	}
	heights := make([]float64, len(pulls))
	for i := 0; i < len(pulls) && unit > 0; i++ {
		heights[i] = max(-math.Log1p(behind(i)/unit), lowestHeight)
	}
	return heights
}

// spreads estimates each site's standard deviation, from its pulls' distances to the fitted mean.
func (m *model) spreads(sites []site, residuals []float64) []float64 {
	// The root of the variance of n normal draws is too small by about this over n.
	const bias = 0.2
	centers := averages(sites, func(i int) float64 { return residuals[i] })
	spreads := averages(sites, func(i int) float64 { return residuals[i] * residuals[i] })
	for i, s := range sites {
		within, surprise := max(spreads[i]-centers[i]*centers[i], 0), m.mean.surprise(i)
		spreads[i] = math.Sqrt(within+surprise*surprise/s.pulls) / (1 - bias/s.pulls)
	}
	return spreads
}

// promise is the logarithm of the expected gain of one pull over the best, per unit of cost. It takes
// the mean and the spread to lie above their estimates, by optimism times their standard errors.
func (m *model) promise(p place, optimism float64) float64 {
	mean, meanError := m.mean.withError(p)
	spread, spreadError := m.spread.withError(p)
	spread = math.Hypot(max(spread+optimism*spreadError, m.spread.level/4, leastVariance), meanError)
	promise := math.Log(spread) + normal.LogExcess(-(mean+optimism*meanError)/spread)
	if m.someFail {
		const leastChance = 1e-3
		promise += solvedPower * math.Log(min(max(m.solved.at(p), leastChance), 1))
	}
	if m.costsVary {
		promise -= m.logCost.at(p)
	}
	return promise
}
