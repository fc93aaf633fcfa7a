package catalog

import (
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/gev"
	"github.com/jackpot-search/jackpot/policy/ladder"
	"github.com/jackpot-search/jackpot/policy/lengths"
	"github.com/jackpot-search/jackpot/policy/maxbandit"
	"github.com/jackpot-search/jackpot/policy/meanbandit"
)

// The options that several policies take. The lower limits keep PullsNeeded within 64 bits.
var (
	boundsOption  = Option{"bounds", "", "the lowest and highest possible value; without it, the range seen so far", rangeKind}
	radiusOption  = Option{"c", "8", "the confidence radius is sqrt(c ln T / pulls); 2 keeps the guarantee and learns sooner", numberIn(1e-9, 1000)}
	epsilonOption = Option{"epsilon", "0.1", "how far from the best mean the answer may be, as a share of the bounds' range", numberIn(1e-4, 1)}
	deltaOption   = Option{"delta", "0.05", "the chance that the answer is further off", riskKind}

	riskKind = numberIn(1e-12, 0.999)
)

var entries = []Entry{
	{
		Name: "ladder", Help: "best value: favours the arms likeliest to beat the best per second of compute",
		build: func(setup policy.Setup, _ settings) policy.Policy { return lengths.New(setup, ladder.New(setup)) },
	},
	{
		Name: "round-robin", Help: "the baseline: every arm gets the same number of pulls",
		build: withoutOptions(policy.NewRoundRobin),
	},
	{
		Name: "gev", Help: "best value: explores evenly, fits each arm's tail, then commits; for large budgets",
		Options: []Option{
			{"estimator", "all-subsets", "all-subsets, or the paper's median-of-means", estimatorKind},
			{"block", "1", "the best of this many pulls is one sample", countUpTo(1_000_000)},
		},
		build: func(setup policy.Setup, s settings) policy.Policy {
			return maxbandit.NewGEV(setup, s["estimator"].(gev.Estimator), s.count("block"))
		},
	},
	{
		Name: "boltzmann", Help: "best value: soon greedy on the estimated chance of a record; for small budgets",
		build: withoutOptions(maxbandit.NewBoltzmann),
	},
	{
		Name: "threshold-ascent", Help: "best value: favours the arms that fill the top ranks; assumes no distribution",
		Options: []Option{
			{"s", "100", "how many of the best values count as the top; lower it for a small budget", countUpTo(100_000)},
			{"delta", "0.1", "the chance that a confidence bound fails", riskKind},
		},
		build: func(setup policy.Setup, s settings) policy.Policy {
			return maxbandit.NewThresholdAscent(setup, s.count("s"), s.number("delta"))
		},
	},
	{
		Name: "qomax-sda", Help: "best value: duels between quantiles of maxima; for heavy tails and many pulls",
		Options: []Option{{"q", "0.5", "the quantile of the maxima that is compared", numberIn(0, 1)}},
		build: func(setup policy.Setup, s settings) policy.Policy {
			return maxbandit.NewQoMaxSDA(setup, s.number("q"))
		},
	},
	{
		Name: "max-median", Help: "best value: greedy on a high rank of each arm's values; explores very little",
		build: withoutOptions(maxbandit.NewMaxMedian),
	},
	{
		Name: "max-ucb", Help: "best value: follows the arm that holds the best; for bounded values and few pulls",
		Options: []Option{{"alpha", "0.5", "the weight of exploration", numberIn(0, 1000)}, boundsOption},
		build: func(setup policy.Setup, s settings) policy.Policy {
			return maxbandit.NewMaxUCB(setup, s.number("alpha"), s.bounds(setup))
		},
	},
	{
		Name: "max-search", Help: "best value: optimistic expected improvement; for bell-shaped values",
		build: withoutOptions(maxbandit.NewMaxSearch),
	},
	{
		Name: "follow-the-leader", Help: "best mean: pulls all arms evenly and names the leader",
		Options: []Option{boundsOption}, build: withBounds(meanbandit.NewFollowTheLeader),
	},
	{
		Name: "explore-then-exploit", Help: "best mean: explores evenly, then commits to one arm",
		Options: []Option{boundsOption}, build: withBounds(meanbandit.NewExploreThenExploit),
	},
	{
		Name: "successive-elimination", Help: "best mean: drops each arm once it is clearly worse",
		Options: []Option{radiusOption, boundsOption}, build: withRadius(meanbandit.NewSuccessiveElimination),
	},
	{
		Name: "ucb", Help: "best mean: spends the fewest pulls on worse arms while it learns",
		Options: []Option{radiusOption, boundsOption}, build: withRadius(meanbandit.NewUCB),
	},
	{
		Name: "naive-pac", Help: "best mean, certified: a fixed number of pulls of each arm, then the study ends",
		Options: []Option{epsilonOption, deltaOption, boundsOption}, build: withGuarantee(meanbandit.NewNaivePAC),
	},
	{
		Name: "median-elimination", Help: "best mean, certified: halves the arms in phases; needs far more pulls than naive-pac",
		Options: []Option{epsilonOption, deltaOption, boundsOption}, build: withGuarantee(meanbandit.NewMedianElimination),
	},
}

type builder func(policy.Setup, settings) policy.Policy

func withoutOptions(build func(policy.Setup) policy.Policy) builder {
	return func(setup policy.Setup, _ settings) policy.Policy { return build(setup) }
}

func withBounds(build func(policy.Setup, policy.Bounds) policy.Recommender) builder {
	return func(setup policy.Setup, s settings) policy.Policy { return build(setup, s.bounds(setup)) }
}

func withRadius(build func(policy.Setup, float64, policy.Bounds) policy.Recommender) builder {
	return func(setup policy.Setup, s settings) policy.Policy {
		return build(setup, s.number("c"), s.bounds(setup))
	}
}

func withGuarantee(build func(policy.Setup, float64, float64, policy.Bounds) policy.Recommender) builder {
	return func(setup policy.Setup, s settings) policy.Policy {
		return build(setup, s.number("epsilon"), s.number("delta"), s.bounds(setup))
	}
}
