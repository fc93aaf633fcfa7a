package rcpspmax

import (
	"context"
	"math"
	"math/rand/v2"
)

const (
	// workPerEffort is some tens of milliseconds.
	workPerEffort = 10_000_000
	// firstConflicts bounds one attempt at a first schedule.
	firstConflicts = 1000
	// resize is the factor by which the neighbourhood grows after an easy step and shrinks after a hard one.
	resize = 1.1
	// stuckWork, for each activity, is how long a walk goes without a gain before it jumps.
	stuckWork = 100_000
	// jumpConflicts bounds the search for a schedule to jump to.
	jumpConflicts = 200
)

// Walker improves schedules by large neighbourhood search: each step frees some activities, keeps the
// order among the others, and searches for the shortest schedule that has this order (Godard, Laborie
// and Nuijten, 2005). It serves one goroutine.
type Walker struct {
	*Instance
	// Show, where it is set, gets the best makespan of a running pull each time that it falls.
	Show func(makespan int64)

	effort        float64
	source        rand.PCG
	random        *rand.Rand
	search        *search
	neighbourhood neighbourhood

	current, best, compacted Schedule
	// work is what is left of the pull's.
	work int64
	// A step frees that many activities, and gives up after that many conflicts.
	freed     float64
	conflicts int
}

// NewWalker returns a walker whose pulls do work in proportion to effort.
func NewWalker(in *Instance, effort float64) *Walker {
	w := &Walker{Instance: in, effort: effort}
	w.random = rand.New(&w.source)
	w.search = newSearch(in, w.random)
	w.neighbourhood = neighbourhood{Instance: in, random: w.random, remoteness: make([]int64, in.size())}
	return w
}

// Walk runs one pull, from the given schedule or, where that is nil, from the first that it finds.
// Once ctx ends it returns its best so far.
func (w *Walker) Walk(ctx context.Context, seed uint64, from Schedule) Result {
	w.source.Seed(seed, seed)
	w.work = int64(w.effort * workPerEffort)
	w.freed = 10 + 30*w.random.Float64()
	// Pulls differ in how deep their steps go, and longer ones can afford deeper steps. Most are shallow,
	// which finds more; the deep ones give the proofs.
	depth := w.random.Float64()
	w.conflicts = int(min(20*math.Pow(16*math.Sqrt(max(w.effort, 1)), depth*depth), 5000))
	w.current = append(w.current[:0], from...)
	if from == nil {
		if outcome := w.findFirst(ctx); outcome != scheduled {
			return Result{Proved: outcome == exhausted}
		}
	}
	w.best = append(w.best[:0], w.current...)
	shortest, workAtGain := w.current.Makespan(), w.work // Both since the last jump.
	for shown := int64(math.MaxInt64); w.best.Makespan() > w.lowerBound; {
		if best := w.best.Makespan(); best < shown && w.Show != nil {
			shown = best
			w.Show(best)
		}
		if w.work <= 0 || ctx.Err() != nil {
			return Result{Schedule: w.best}
		}
		stuck := workAtGain-w.work > int64(stuckWork*w.size())
		if stuck {
			w.jump(ctx)
		} else if proved := w.step(ctx); proved {
			break
		}
		if stuck || w.current.Makespan() < shortest {
			shortest, workAtGain = w.current.Makespan(), w.work
		}
	}
	return Result{Schedule: w.best, Proved: true}
}

func (w *Walker) findFirst(ctx context.Context) verdict {
	for {
		w.search.reset(nil, urgentFirst)
		outcome := w.search.run(ctx, firstConflicts)
		w.work -= w.search.store.Work
		if outcome == scheduled {
			w.current = w.search.schedule(w.current)
		}
		if outcome != undecided || w.work <= 0 || ctx.Err() != nil {
			return outcome
		}
	}
}

// jump goes back to the best schedule and rebuilds a large part of it, at some loss. Steps alone
// seldom reorder the blocks of activities that maximum lags tie together.
func (w *Walker) jump(ctx context.Context) {
	copy(w.current, w.best)
	freed := int(float64(w.size()) * (0.3 + 0.5*w.random.Float64()))
	w.search.reset(w.neighbourhood.draw(w.current, freed), []order{forward, backward, urgentFirst}[w.random.IntN(3)])
	w.search.restart(w.best.Makespan() + w.best.Makespan()/4)
	if w.search.run(ctx, jumpConflicts) == scheduled {
		w.takeFound()
	}
	w.work -= w.search.store.Work
}

// takeFound moves to the schedule that the search has found.
func (w *Walker) takeFound() {
	w.current = w.search.schedule(w.current)
	w.compact()
	if w.current.Makespan() <= w.best.Makespan() {
		copy(w.best, w.current)
	}
}

// step searches one neighbourhood. Where that is the whole problem, it can prove the best optimal.
func (w *Walker) step(ctx context.Context) (proved bool) {
	kept := w.neighbourhood.draw(w.current, int(w.freed))
	w.search.reset(kept, []order{forward, backward}[w.random.IntN(2)])
	outcome := w.descend(ctx, w.deadline())
	w.work -= w.search.store.Work
	if outcome == exhausted {
		w.freed = min(w.freed*resize, float64(w.size()))
	} else {
		w.freed = max(w.freed/resize, 3)
	}
	return outcome == exhausted && len(kept) == 0
}

// deadline is the longest makespan that a step accepts. Steps that stay level or go uphill carry the
// walk away from a schedule that no single step improves.
func (w *Walker) deadline() int64 {
	switch now, best, chance := w.current.Makespan(), w.best.Makespan(), w.random.Float64(); {
	case chance < 0.1:
		return max(now, best+1+w.random.Int64N(1+best/30))
	case chance < 0.6:
		return now
	default:
		return now - 1
	}
}

// compact moves all activities as early as their order allows, where that shortens the schedule.
// Without it, a search with long durations would shave off idle time one unit after the other.
func (w *Walker) compact() {
	order := w.neighbourhood.draw(w.current, 0)
	w.compacted = append(w.compacted[:0], w.distance[0]...)
	for moved := true; moved; {
		byOrder, byLags := w.compacted.delayFor(order), w.compacted.delayFor(w.lags)
		moved = byOrder || byLags
		w.work -= int64(len(order) + len(w.lags))
	}
	if w.compacted.Makespan() < w.current.Makespan() {
		copy(w.current, w.compacted)
	}
}

// descend moves to ever shorter schedules for as long as the search finds them.
func (w *Walker) descend(ctx context.Context, deadline int64) verdict {
	for {
		w.search.restart(deadline)
		if outcome := w.search.run(ctx, w.conflicts); outcome != scheduled {
			return outcome
		}
		w.takeFound()
		deadline = w.current.Makespan() - 1
	}
}
