// Package memory lets the instances of a set teach each other which arms are worth trying. A
// Recorder turns the pulls of one instance into Evidence, a Memory turns the evidence of many into
// a prior for the next one, and a Belief weighs that prior against the new instance's own results.
//
// Arms are matched by a key, which is opaque here. An arm whose key is empty takes no part.
package memory

import (
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/credit"
)

// Evidence is what one instance showed: a result for each key that was pulled.
type Evidence map[string]Result

// Result sums the pulls of one arm on one instance.
type Result struct {
	Pulls, Solved, Cost float64
	// Credit counts its pulls near the instance's best.
	Credit float64
}

func (r Result) trials() float64 { return credit.Trials(r.Pulls, r.Solved) }

// Recorder gathers the evidence of one instance, in bounded space. The zero value has seen nothing.
type Recorder struct {
	numbers map[string]int
	results []Result
	leaders credit.Leaders
}

// Observe takes finished pulls of an arm whose pulls are independent, as policy.Policy.Observe does.
func (r *Recorder) Observe(key string, payoffs, costs []float64) {
	if key == "" || len(payoffs) == 0 {
		return
	}
	number, known := r.numbers[key]
	if !known {
		if r.numbers == nil {
			r.numbers = map[string]int{}
		}
		number, r.results = len(r.results), append(r.results, Result{})
		r.numbers[key] = number
	}
	result := &r.results[number]
	for i, payoff := range payoffs {
		result.Pulls++
		result.Cost += costs[i]
		if payoff > policy.NoSolution {
			result.Solved++
		}
	}
	r.leaders.Add(number, payoffs)
}

// Evidence sums up the pulls so far. It is empty while none has a solution.
func (r *Recorder) Evidence() Evidence {
	credits := make([]float64, len(r.results))
	if r.leaders.Award(credit.Gentle, credits) == 0 {
		return nil
	}
	evidence := make(Evidence, len(r.results))
	for key, number := range r.numbers {
		result := r.results[number]
		result.Credit = credits[number]
		evidence[key] = result
	}
	return evidence
}
