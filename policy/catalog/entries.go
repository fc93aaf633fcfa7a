package catalog

import "github.com/jackpot-search/jackpot/policy"

var entries = []Entry{
	{
		Name: "round-robin", Help: "the baseline: every arm gets the same number of pulls",
		build: func(setup policy.Setup, _ settings) policy.Policy { return policy.NewRoundRobin(setup) },
	},
}
