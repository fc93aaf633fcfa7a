package gev_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy/gev"
)

// The best of 100 standard Gumbel payoffs has a mean of ln 100 + 0.577 = 5.18.
func ExampleExpectedBest() {
	random := rand.New(rand.NewPCG(1, 2))
	arm := gev.Distribution{Scale: 1}
	payoffs := make([]float64, 500)
	for i := range payoffs {
		payoffs[i] = arm.Rand(random)
	}

	best, _ := gev.ExpectedBest(payoffs, 100, gev.AllSubsets, random)
	fmt.Printf("%.1f (%.1f to %.1f)\n", best.Value, best.Low, best.High)
	// Output: 5.8 (4.8 to 6.8)
}
