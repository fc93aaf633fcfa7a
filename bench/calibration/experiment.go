package main

import (
	"math"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/internal/simulate"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/forecast"
)

// furthers are the further budgets, as multiples of the spent one, in rising order.
var furthers = [...]float64{0.3, 1, 3}

// A gain within this share of the value is none.
const rounding = 1e-9

type experiment struct {
	policy string
	// rounds are the spent budgets, in rising order.
	rounds        []float64
	reps          int
	seed          uint64
	keepExhausted bool
}

// measure adds a trace's cells to a tally.
func (e experiment) measure(trace *simulate.Trace, total *tally) error {
	random := rand.New(rand.NewPCG(e.seed, math.Float64bits(trace.Round)))
	for _, rounds := range e.rounds {
		if !e.judges(trace, rounds) {
			break
		}
		if err := trace.Check(rounds * (1 + furthers[len(furthers)-1])); err != nil {
			return err
		}
		if err := e.measureCell(trace, rounds, random, total); err != nil {
			return err
		}
	}
	return nil
}

// judges reports whether a budget counts. Nothing beats a recording's best, so at a budget that is
// sure to find it, a replay shows a ceiling that the real problem may not have.
func (e experiment) judges(trace *simulate.Trace, rounds float64) bool {
	return e.keepExhausted || !trace.Clairvoyant(rounds).TooShort
}

func (e experiment) measureCell(trace *simulate.Trace, rounds float64, random *rand.Rand, total *tally) error {
	judged := 0
	for judged < len(furthers) && e.judges(trace, rounds*(1+furthers[judged])) {
		judged++
	}
	budget, worst := rounds*trace.Round, worstPayoff(trace)
	var meanBest, logFactors, factors float64
	for range e.reps {
		s, err := newSearch(trace, e.policy, random)
		if err != nil {
			return err
		}
		s.spendUpTo(budget)
		meanBest += max(s.best, worst) / float64(e.reps)
		if factor, ok := s.model.EvenSplitFactor(); ok {
			logFactors += math.Log(factor)
			factors++
		}
		checkForecasts(s, budget, total.budgets[:judged])
	}
	if 2*factors > float64(e.reps) && !trace.Clairvoyant(rounds).TooShort {
		total.cells = append(total.cells, cell{estimate: math.Exp(logFactors / factors), exact: trace.Speedup(meanBest, rounds)})
	}
	return nil
}

// checkForecasts asks for the forecasts of a search that has spent a budget, then lets it run on.
func checkForecasts(s *search, budget float64, tallies []budgetTally) {
	best := s.best
	var said [len(furthers)]forecast.Prediction
	for i := range tallies {
		var unknown error
		if said[i], unknown = s.model.Predict(furthers[i]*budget, forecast.Known{Best: best, Ceiling: math.Inf(1)}); unknown != nil {
			return
		}
	}
	for i := range tallies {
		s.spendUpTo((1 + furthers[i]) * budget)
		gain := s.best - best
		if gain <= rounding*math.Abs(best) {
			gain = 0
		}
		tallies[i].add(furthers[i], said[i], gain)
	}
}

func worstPayoff(trace *simulate.Trace) float64 {
	worst := math.Inf(1)
	for _, arm := range trace.Arms {
		for _, pull := range arm.Pulls {
			if pull.Payoff > policy.NoSolution {
				worst = min(worst, pull.Payoff)
			}
		}
	}
	return worst
}
