package maxsat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/solvers/verify"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

var algorithms = []builtin.Algorithm{builtin.Weighting, builtin.Annealing, builtin.WalkSAT, builtin.Novelty, builtin.ProbSAT, builtin.Improve}

// checked is a result's cost as the independent checker finds it.
func checked(t interface{ Fatalf(string, ...any) }, instance string, f *Formula, result Result) int64 {
	if result.Assignment == nil {
		return notFound
	}
	cost, err := verify.Assignment(instance, string(f.Text(result)))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return cost
}

const tinyVariables = 6

// drawTiny includes empty clauses, repeated literals and tautologies.
func drawTiny(t *rapid.T) string {
	literals := rapid.SliceOfN(rapid.IntRange(-tinyVariables, tinyVariables).Filter(func(l int) bool { return l != 0 }), 0, 4)
	var text strings.Builder
	for range rapid.IntRange(1, 25).Draw(t, "clauses") {
		weight := rapid.SampledFrom([]string{"1", "2", "h", "7", "0", "1000000000000"}).Draw(t, "weight")
		fmt.Fprintln(&text, weight, strings.Trim(fmt.Sprint(literals.Draw(t, "literals")), "[]"), 0)
	}
	return text.String()
}

func optimum(f *Formula) int64 {
	best, values := int64(notFound), make(Assignment, tinyVariables)
	for bits := range 1 << tinyVariables {
		for v := range values {
			values[v] = uint8(bits >> v & 1)
		}
		if cost, feasible := f.cost(values); feasible {
			best = min(best, cost)
		}
	}
	return best
}

func TestCostsAndProofsAgreeWithBruteForce(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		text, seed := drawTiny(rt), rapid.Uint64().Draw(rt, "seed")
		f := mustRead(t, text)
		want := optimum(f)
		for _, algorithm := range algorithms {
			result := f.Search(t.Context(), arm(algorithm, 0.02), seed, nil, nil)
			if got := checked(rt, text, f, result); got != want && result.Proved {
				rt.Fatalf("%s proves %d, but the optimum is %d", algorithm, got, want)
			}
		}
	})
}

func TestScoresStayEqualToARecount(t *testing.T) {
	f := mustRead(t, generate.Formula(80, 1))
	for _, algorithm := range algorithms {
		searched, recounted := newSearcher(f), newState(f)
		searched.search(t.Context(), arm(algorithm, 0.2), 1, nil)
		copy(recounted.values, searched.values)
		recounted.begin(func(c int32) int64 { return searched.status[c].weight })
		for v, want := range recounted.variables {
			got := searched.variables[v]
			if got.makes != want.makes || got.breaks != want.breaks || got.score() > 0 && searched.improving.positions[v] == 0 {
				t.Fatalf("%s: variable %d has %+v, want %+v", algorithm, v, got, want)
			}
		}
	}
}

func TestEveryAlgorithmFindsASmallOptimumAndRepeatsFromItsSeed(t *testing.T) {
	text := generate.Formula(30, 1)
	f := mustRead(t, text)
	var bests []int64
	for _, algorithm := range algorithms {
		used, best := newSearcher(f), int64(notFound)
		for seed := range uint64(8) {
			result := used.search(t.Context(), arm(algorithm, 0.3), seed, nil)
			best = min(best, checked(t, text, f, result))
			if fresh := newSearcher(f).search(t.Context(), arm(algorithm, 0.3), seed, nil); !slices.Equal(fresh.Assignment, result.Assignment) {
				t.Fatalf("%s with seed %d depends on earlier pulls", algorithm, seed)
			}
		}
		bests = append(bests, best)
	}
	if slices.Min(bests) != slices.Max(bests) || bests[0] == notFound {
		t.Errorf("%v reach %v", algorithms, bests)
	}
}

func TestConcurrentPullsDoNotDisturbEachOther(t *testing.T) {
	f := mustRead(t, generate.Formula(100, 1))
	var slots sync.WaitGroup
	for _, algorithm := range algorithms {
		slots.Go(func() {
			for seed := range uint64(5) {
				shared := f.Search(t.Context(), arm(algorithm, 0.05), seed, nil, nil)
				if alone := newSearcher(f).search(t.Context(), arm(algorithm, 0.05), seed, nil); !slices.Equal(shared.Assignment, alone.Assignment) {
					t.Errorf("%s with seed %d depends on other pulls", algorithm, seed)
				}
			}
		})
	}
	slots.Wait()
}

func TestImproverBeatsAsManyFreshStarts(t *testing.T) {
	text := generate.Formula(3000, 1)
	f := mustRead(t, text)
	improve, fresh := arm(builtin.Improve, 0.2), int64(notFound)
	var incumbent Result
	for seed := range uint64(20) {
		fresh = min(fresh, checked(t, text, f, f.Search(t.Context(), improve, seed, nil, nil)))
		result := f.Search(t.Context(), improve, seed, incumbent.Assignment, nil)
		if incumbent.Assignment != nil && checked(t, text, f, result) > incumbent.Cost {
			t.Fatal("the improver returned worse than it was given")
		}
		incumbent = result
	}
	if incumbent.Assignment == nil || incumbent.Cost >= fresh {
		t.Errorf("improving reaches %d, and fresh starts %d", incumbent.Cost, fresh)
	}
}

func TestContradictoryHardClausesAreProved(t *testing.T) {
	for _, text := range []string{"h 0\n1 1 0\n", "h 1 0\nh -1 0\n", "h 1 0\nh -1 2 0\nh -1 3 0\nh -2 -3 0\n"} {
		if result := mustRead(t, text).Search(t.Context(), arm(builtin.WalkSAT, 1), 1, nil, nil); result.Assignment != nil || !result.Proved {
			t.Errorf("%q gives %+v", text, result)
		}
	}
}

func TestInterruptedSearchReturnsWhatItHas(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result := mustRead(t, "3 1 0\n3 -1 0\n").Search(ctx, arm(builtin.Novelty, 1e6), 1, nil, nil); result.Cost != 3 || result.Proved {
		t.Errorf("got %+v", result)
	}
}

func BenchmarkFlips(b *testing.B) {
	f := mustRead(b, generate.Formula(1000, 1))
	for _, algorithm := range algorithms {
		b.Run(string(algorithm), func(b *testing.B) {
			searcher, flips := newSearcher(f), int64(0)
			for seed := uint64(0); b.Loop(); seed++ {
				searcher.search(b.Context(), arm(algorithm, 1), seed, nil)
				flips += searcher.flips
			}
			b.ReportMetric(float64(flips)/b.Elapsed().Seconds(), "flips/s")
		})
	}
}

func TestAWorseAssignmentStillGivesItsBetterParts(t *testing.T) {
	// Variables 1 and 2 gain 3 together, 3 loses 9, and 4 would gain 5 but for a hard clause.
	f := mustRead(t, "3 1 0\n9 -1 2 0\n9 1 -2 0\n9 -3 0\n5 4 0\nh -4 0\n")
	s := newSearcher(f)
	s.begin(func(c int32) int64 { return s.workingWeight(c, unit) })
	for _, v := range []int32{2, 3, 0, 1} {
		s.flip(v)
	}
	s.keepBetterParts()
	if want := (Assignment{1, 1, 0, 0}); !slices.Equal(s.best, want) || !slices.Equal(s.values, want) || s.bestCost != 5 {
		t.Errorf("the best is %v at %d, and the search is at %v", s.best, s.bestCost, s.values)
	}
}
