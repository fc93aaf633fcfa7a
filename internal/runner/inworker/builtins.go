package inworker

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/solvers/maxsat"
	"github.com/jackpot-search/jackpot/internal/solvers/rcpspmax"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// scheduleEngine runs rcpspmax.
type scheduleEngine struct {
	instance *rcpspmax.Instance
	solve    func(ctx context.Context, seed uint64, from rcpspmax.Schedule) rcpspmax.Result
	start    startingPoint[rcpspmax.Schedule]
	result   rcpspmax.Result
	// results is that of the running batch.
	results *pull.Results
}

func newScheduleEngine(instance *rcpspmax.Instance, options builtin.Options) engine {
	if reason, infeasible := instance.Infeasible(); infeasible {
		return infeasibleEngine{reason}
	}
	e := &scheduleEngine{instance: instance, start: newStartingPoint(options, instance.ReadSchedule)}
	if options.Algorithm == builtin.Sample {
		sampler := rcpspmax.NewSampler(instance, options.Rule, options.Bias)
		e.solve = func(ctx context.Context, seed uint64, _ rcpspmax.Schedule) rcpspmax.Result {
			return sampler.Sample(ctx, seed)
		}
	} else {
		walker := rcpspmax.NewWalker(instance, options.Effort)
		e.solve, walker.Show = walker.Walk, func(makespan int64) { e.results.Improve(float64(makespan)) }
	}
	return e
}

func (e *scheduleEngine) search(ctx context.Context, request request) (finding, error) {
	from, err := e.start.get(request.given)
	if err != nil {
		return finding{}, err
	}
	e.results = request.results
	if e.result = e.solve(ctx, uint64(request.seed), from); e.result.Schedule == nil {
		return unsolved(e.result.Proved, "an exhaustive search found no schedule that meets the time lags and the capacities"), nil
	}
	return solved(e.result.Schedule.Makespan(), e.result.Proved), nil
}

func (e *scheduleEngine) solution() []byte { return e.instance.Text(e.result.Schedule) }

// formulaEngine runs maxsat.
type formulaEngine struct {
	formula *maxsat.Formula
	options builtin.Options
	start   startingPoint[maxsat.Assignment]
	result  maxsat.Result
}

func newFormulaEngine(formula *maxsat.Formula, options builtin.Options) engine {
	return &formulaEngine{formula: formula, options: options, start: newStartingPoint(options, formula.ReadAssignment)}
}

func (e *formulaEngine) search(ctx context.Context, request request) (finding, error) {
	from, err := e.start.get(request.given)
	if err != nil {
		return finding{}, err
	}
	show := func(cost int64) { request.results.Improve(float64(cost)) }
	if e.result = e.formula.Search(ctx, e.options, uint64(request.seed), from, show); e.result.Assignment == nil {
		return unsolved(e.result.Proved, "the hard clauses contradict each other"), nil
	}
	return solved(e.result.Cost, e.result.Proved), nil
}

func (e *formulaEngine) solution() []byte { return e.formula.Text(e.result) }

// infeasibleEngine stands for any solver on an instance that is known to have no solution.
type infeasibleEngine struct {
	reason string
}

func (e infeasibleEngine) search(context.Context, request) (finding, error) {
	return unsolved(true, e.reason), nil
}

func (infeasibleEngine) solution() []byte { return nil }

func solved(value int64, optimal bool) finding {
	result := finding{value: float64(value), found: true}
	if optimal {
		result.proof = jackpotv1.Proof_PROOF_OPTIMAL
	}
	return result
}

func unsolved(infeasible bool, reason string) finding {
	if !infeasible {
		return finding{}
	}
	return finding{proof: jackpotv1.Proof_PROOF_INFEASIBLE, hint: "the instance is infeasible: " + reason}
}

// startingPoint gives an improver its incumbent, parsed once, and other arms nothing.
type startingPoint[T any] struct {
	improves bool
	read     func(io.Reader) (T, error)
	path     string
	parsed   T
}

func newStartingPoint[T any](options builtin.Options, read func(io.Reader) (T, error)) startingPoint[T] {
	return startingPoint[T]{improves: options.Algorithm == builtin.Improve, read: read}
}

func (s *startingPoint[T]) get(given *pull.Incumbent) (parsed T, err error) {
	switch {
	case !s.improves:
		return parsed, nil
	case given == nil:
		return parsed, errors.New("the arm improves the best solution, but was given none")
	case given.Path == s.path:
		return s.parsed, nil
	}
	if parsed, err = readFile(given.Path, s.read); err != nil {
		return parsed, fmt.Errorf("cannot improve the best solution, because it is not a feasible one in this solver's "+
			"format (%w): have the other arms write that format, or drop this arm", err)
	}
	s.path, s.parsed = given.Path, parsed
	return parsed, nil
}
