package memory

import "math"

// These were fitted by replay.
const (
	// The guess that this instance is like none before has this weight, beside the profiles'.
	noveltyWeight = 1.4
	// The log likelihood of a profile is scaled by this.
	fitScale = 3
	// In a profile's likelihood, n pulls of one arm weigh as n / (1 + repeatDiscount·(n-1)).
	repeatDiscount = 0.3
	// A guessed rate weighs as much as this credit.
	guessCredit = 0.15
	// The variance of a log rate has these parts, beside the disagreement of the profiles: for an arm
	// that few instances have pulled, and for an instance that is like none before.
	sparseVariance, noveltyVariance = 0.55, 0.7
	// An arm's promise is its log rate, less this much of its log cost, plus this much of the log of
	// the factor by which its own results differ from that rate.
	costWeight, surpriseWeight = 0.12, 3
	// The generous view of an arm adds sqrt(variance · optimismScale · ln(1 + optimismPerRound · rounds)).
	optimismScale, optimismPerRound = 14, 0.6
	// While fewer than this share of the pulls have a solution, every arm is worth trying.
	leastSolvedShare = 0.25
	// So it is once the budget holds this many rounds, each of one pull of every arm.
	ampleRounds = 20
	// No arm earns e to this power times more, or less, than the average.
	logRateLimit = 8
)

// Belief is a prior, weighed against the results of the instance at hand.
type Belief struct {
	prior
	// The mean and the variance of each arm's log rate.
	means, variances []float64
	// trust is the weight of the profiles, from 0 to 1.
	trust float64
	// worthTrying is by arm.
	worthTrying []bool
	favourite   int
}

// NewBelief reads a result of Memory.Prior. It returns nil for an empty or a damaged one.
func NewBelief(encoded []float32, arms int) *Belief {
	p, ok := decode(encoded, arms)
	if !ok {
		return nil
	}
	return newBelief(p, arms)
}

func newBelief(p prior, arms int) *Belief {
	return &Belief{
		prior: p, means: make([]float64, arms), variances: make([]float64, arms), worthTrying: make([]bool, arms),
	}
}

// Update takes each arm's results so far, and the cost of the whole budget. Only the arms that can
// run set the standard for the others.
func (b *Belief) Update(results []Result, budget float64, canRun func(arm int) bool) {
	b.weigh(results)
	promise := func(arm int) float64 { return b.means[arm] - costWeight*b.trust*b.logCosts[arm] }
	var total Result
	var round, expectedCost float64
	standard, scale := math.Inf(-1), b.creditScale(results)
	for arm, result := range results {
		total = Result{Pulls: total.Pulls + result.Pulls, Solved: total.Solved + result.Solved, Cost: total.Cost + result.Cost}
		cost := math.Exp(b.logCosts[arm])
		round, expectedCost = round+cost, expectedCost+result.Pulls*cost
		if own := promise(arm) + surpriseWeight*b.surprise(arm, result, scale); own > standard && b.instances[arm] > 0 && canRun(arm) {
			standard, b.favourite = own, arm
		}
	}
	rounds := 1.0
	if total.Pulls > 0 {
		rounds = budget / total.Cost * expectedCost / round
	}
	optimism := optimismScale * math.Log1p(optimismPerRound*rounds)
	for arm := range b.worthTrying {
		b.worthTrying[arm] = b.instances[arm] == 0 || rounds >= ampleRounds || total.Solved < leastSolvedShare*total.Pulls ||
			promise(arm)+math.Sqrt(b.variances[arm]*optimism) > standard
	}
}

// LogRate is the logarithm of the factor by which an arm is expected to earn more credit than others.
func (b *Belief) LogRate(arm int) float64 { return b.means[arm] }

// Favourite is the most promising arm.
func (b *Belief) Favourite() int { return b.favourite }

// WorthTrying reports whether an arm might be the best, on a view that grows more generous with the budget.
func (b *Belief) WorthTrying(arm int) bool { return b.worthTrying[arm] }

// weigh averages the profiles, each by its weight and by how well it explains the results.
func (b *Belief) weigh(results []Result) {
	const overflow = 50
	clear(b.means)
	clear(b.variances)
	total := noveltyWeight
	for _, p := range b.profiles {
		weight := math.Exp(min(p.logWeight+fitScale*p.fit(results), overflow))
		total += weight
		for arm, logRate := range p.logRates {
			b.means[arm] += weight * logRate
			b.variances[arm] += weight * logRate * logRate
		}
	}
	b.trust = 1 - noveltyWeight/total
	for arm := range b.means {
		b.means[arm] /= total
		b.variances[arm] = b.variances[arm]/total - b.means[arm]*b.means[arm] +
			sparseVariance/(1+b.instances[arm]) + noveltyVariance*(1-b.trust)
	}
}

// fit is the multinomial log likelihood of how the credit fell among the arms, over that of equal arms.
func (p profile) fit(results []Result) float64 {
	var sum, credit, trials, expected float64
	for arm, result := range results {
		if result.Pulls > 0 {
			weight := 1 / (1 + repeatDiscount*(result.Pulls-1))
			sum, credit = sum+weight*result.Credit*p.logRates[arm], credit+weight*result.Credit
			trials, expected = trials+weight*result.trials(), expected+weight*result.trials()*p.rates[arm]
		}
	}
	if credit == 0 {
		return 0
	}
	return sum - credit*math.Log(expected/trials)
}

// creditScale turns the rates into credit per trial on this instance.
func (b *Belief) creditScale(results []Result) float64 {
	var credit, expected float64
	for arm, result := range results {
		credit, expected = credit+result.Credit, expected+result.trials()*math.Exp(b.means[arm])
	}
	if credit == 0 {
		return 0
	}
	return credit / expected
}

// surprise is the logarithm of an arm's credit over what was expected of it, and 0 without pulls. So
// an arm gains nothing from having been pulled in place of another.
func (b *Belief) surprise(arm int, result Result, scale float64) float64 {
	return math.Log((result.Credit + guessCredit) / (scale*result.trials()*math.Exp(b.means[arm]) + guessCredit))
}

// revised gives the log rates of a new profile: those expected, corrected by the results.
func (b *Belief) revised(results []Result) []float64 {
	logRates, scale, mean := make([]float64, len(results)), b.creditScale(results), 0.0
	for arm, result := range results {
		logRates[arm] = b.means[arm] + b.surprise(arm, result, scale)
		mean += logRates[arm] / float64(len(results))
	}
	for arm := range logRates {
		logRates[arm] = min(max(logRates[arm]-mean, -logRateLimit), logRateLimit)
	}
	return logRates
}
