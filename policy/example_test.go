package policy_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
)

// A policy needs no coordinator: choose, issue, run the arm, observe.
func Example() {
	random := rand.New(rand.NewPCG(1, 2))
	arms := []policy.Arm{{Family: "steady"}, {Family: "wild"}}
	run := []func() float64{
		func() float64 { return 10 + random.NormFloat64() },
		func() float64 { return 5 + 8*random.NormFloat64() },
	}
	chooser, err := catalog.New("threshold-ascent", map[string]string{"s": "20"}, policy.Setup{Arms: arms, Rand: random})
	if err != nil {
		log.Fatal(err)
	}

	const budget = 1000
	chooser.SetHorizon(policy.Horizon{Pulls: budget, Cost: budget, Exact: true})
	pulls := make([]int, len(arms))
	for number := range int64(budget) {
		choice, _ := chooser.Choose(func(int) bool { return true })
		pull := policy.Span{Arm: choice.Arm, First: number, Count: 1}
		chooser.Issue(pull)
		chooser.Observe(pull, []float64{run[choice.Arm]()}, []float64{1})
		pulls[choice.Arm]++
	}
	fmt.Println("steady:", pulls[0], "wild:", pulls[1])
	// Output: steady: 283 wild: 717
}
