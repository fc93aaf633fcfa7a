package maxsat

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

const (
	// unit is the working weight of a soft clause of mean weight.
	unit = 1 << 10
	// overwhelming is a working weight for hard clauses, whose sum over MaxClauses still fits an int64.
	overwhelming = 1 << 35
	// showWork takes a few milliseconds.
	showWork = 1_000_000
)

// Search runs one pull with an arm's algorithm, noise and effort, from the given assignment or, where
// that is nil, from a random one. Once ctx ends it returns its best so far. Show, where it is set,
// gets the best cost every few milliseconds.
func (f *Formula) Search(ctx context.Context, options builtin.Options, seed uint64, from Assignment, show func(cost int64)) Result {
	s, reused := f.searchers.Get().(*searcher)
	if !reused {
		s = newSearcher(f)
	}
	defer f.searchers.Put(s)
	s.show, s.showAt = show, showWork
	defer func() { s.show = nil }()
	return s.search(ctx, options, seed, from)
}

// searcher is the memory of one running pull.
type searcher struct {
	state
	options builtin.Options
	// A run lasts from one count of work to the other. An improver makes several in a pull.
	began, budget int64
	// show is nil, or gets the best cost once the work reaches showAt.
	show   func(cost int64)
	showAt int64
	// scale turns a soft clause's weight into its working weight.
	scale        float64
	heaviestSoft int64
	source       rand.PCG
	random       *rand.Rand
	starter      starter

	// raised holds the clauses that weighting has made heavier.
	raised set
	// chances is scratch space for probSAT, and breakChance its table.
	chances, breakChance []float64
	// Annealing cools from highest to lowest, and cursor is its place in a sweep.
	highest, lowest float64
	cursor          int32
	// seen, touched and undone are the improver's scratch space: variables, clauses and variables.
	seen, touched set
	undone        []int32
}

func newSearcher(f *Formula) *searcher {
	s := &searcher{state: newState(f), raised: newSet(len(f.weights)), seen: newSet(len(f.names)), touched: newSet(len(f.weights))}
	s.random = rand.New(&s.source)
	s.starter = starter{Formula: f, values: s.values}
	softClauses := 0
	for _, weight := range f.weights {
		if weight != hard {
			softClauses++
			s.heaviestSoft = max(s.heaviestSoft, weight)
		}
	}
	s.scale = unit * float64(softClauses) / float64(max(f.softTotal-f.unavoidable, 1))
	return s
}

func (s *searcher) search(ctx context.Context, options builtin.Options, seed uint64, from Assignment) Result {
	s.options, s.budget = options, int64(options.Effort*float64(usualWork(len(s.clauses.items))))
	s.source.Seed(seed, seed)
	if copy(s.values, from); from == nil && !s.starter.draw(s.random) {
		return Result{Proved: true}
	}
	step, hardWeight := s.plan()
	s.begin(func(c int32) int64 { return s.workingWeight(c, hardWeight) })
	if options.Algorithm == builtin.Improve {
		s.improve(ctx, step)
	} else {
		s.run(ctx, step)
	}
	if s.bestCost == notFound {
		return Result{}
	}
	return Result{Assignment: slices.Clone(s.best), Cost: s.bestCost, Proved: s.bestCost == s.unavoidable}
}

func (s *searcher) run(ctx context.Context, step func()) {
	for s.work < s.budget && s.bestCost > s.unavoidable && ctx.Err() == nil {
		step()
		if s.work >= s.showAt {
			if s.showAt = s.work + showWork; s.show != nil && s.bestCost != notFound {
				s.show(s.bestCost)
			}
		}
	}
}

// usualWork is a pull's work at effort 1: a millisecond or more, and enough to flip each variable some
// tens of times. On a large formula it is only a few times, so that every arm soon has its turn.
func usualWork(literals int) int { return min(200_000+60*literals, 10_000_000+5*literals) }

// plan prepares a pull's algorithm, and returns its step and the first working weight of hard clauses.
func (s *searcher) plan() (step func(), hardWeight int64) {
	algorithm := s.options.Algorithm
	s.began, s.highest, s.lowest, s.cursor = 0, hot, cold, 0
	s.raised.clear()
	if algorithm == builtin.Improve {
		// Neither algorithm suits every formula, so each pull draws one.
		algorithm = builtin.Weighting
		if s.happens(0.75) {
			algorithm = builtin.Annealing
		}
	}
	switch algorithm {
	case builtin.WalkSAT:
		return s.walkSAT, overwhelming
	case builtin.Novelty:
		return s.novelty, overwhelming
	case builtin.ProbSAT:
		s.breakChance = breakChances(s.options.Noise)
		return s.probSAT, overwhelming
	case builtin.Annealing:
		return s.anneal, min(s.scaled(s.heaviestSoft)+unit, overwhelming)
	default:
		return s.weighting, unit
	}
}

func (s *searcher) workingWeight(c int32, hardWeight int64) int64 {
	if s.weights[c] == hard {
		return hardWeight
	}
	return s.scaled(s.weights[c])
}

func (s *searcher) scaled(weight int64) int64 { return int64(math.Ceil(float64(weight) * s.scale)) }

func (s *searcher) happens(probability float64) bool { return s.random.Float64() < probability }
