package main

import (
	"fmt"
	"maps"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

type object = map[string]any

// variant is the keys of a portfolio that an experiment varies.
type variant struct {
	name      string
	portfolio object
}

var experiments = map[string]func(settings) []variant{
	// portfolios asks what the improver and the default policy add to a solver's default portfolio.
	"portfolios": func(s settings) []variant {
		each := computeBudget(s.seconds)
		return []variant{
			{"default portfolio", object{"each": each, "arms": s.defaultArms()}},
			{"without `improve`", object{"each": each, "arms": s.freshStarts()}},
			{"under `round-robin`", object{"each": each, "arms": s.defaultArms(), "policy": "round-robin"}},
		}
	},
	// rules chooses among the five randomized priority rules of RCPSP/max.
	"rules": func(s settings) (variants []variant) {
		arms := s.defaultArms()
		arms[0]["grid"] = object{"rule": []string{"lpf", "lst", "mst", "mts", "rsm"}}
		for _, policy := range []string{"ladder", "gev", "boltzmann", "round-robin"} {
			variants = append(variants, variant{"`" + policy + "`", object{"each": object{"pulls": s.pulls}, "arms": arms, "policy": policy}})
		}
		return variants
	},
	// sharing holds one budget for the set against equal shares of larger ones.
	"sharing": func(s settings) []variant {
		variants := []variant{{"one budget", object{"budget": computeBudget(s.seconds * float64(s.instances)), "arms": s.defaultArms()}}}
		for _, times := range []float64{1, 1.5, 2.25} {
			name := fmt.Sprintf("equal shares of %g times as much", times)
			variants = append(variants, variant{name, object{"each": computeBudget(times * s.seconds), "arms": s.defaultArms()}})
		}
		return variants
	},
}

func computeBudget(seconds float64) object { return object{"compute": fmt.Sprintf("%gs", seconds)} }

func (s settings) defaultArms() []object {
	return []object{{"name": s.solver, "solver": s.solver, "params": object{builtin.InstanceKey: "{instance}"}}}
}

// freshStarts is a solver's default portfolio without its improver.
func (s settings) freshStarts() (arms []object) {
	solver, _ := builtin.Lookup(s.solver)
	for _, variant := range solver.Defaults() {
		params := maps.Clone(variant.Params)
		if params[builtin.InstanceKey] = "{instance}"; solver.Improves(params) {
			continue
		}
		grid := object{}
		for _, axis := range variant.Grid {
			grid[axis.GetKey()] = axis.GetValues()
		}
		arms = append(arms, object{"name": variant.Name, "solver": s.solver, "params": params, "grid": grid})
	}
	return arms
}
