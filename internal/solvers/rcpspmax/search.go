package rcpspmax

import (
	"context"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/internal/solvers/rcpspmax/nogood"
)

const (
	// maxDepth ends a search whose bounds creep up in tiny steps, as they can with huge durations.
	maxDepth = 1 << 18
	// jitterDurations is the most by which chance puts an activity back in the order of fixing.
	jitterDurations = 3
)

// verdict is how a search ended.
type verdict int

const (
	scheduled verdict = iota
	exhausted         // No schedule meets the constraints.
	undecided         // The search gave up.
)

// order is the sequence in which a search fixes activities.
type order int

const (
	forward     order = iota // By earliest start.
	backward                 // By latest end, each as late as it can be.
	urgentFirst              // By latest start, which meets tight maximum lags best.
)

// search looks for schedules that meet the instance's constraints, some more lags, and a deadline.
type search struct {
	*Instance
	random    *rand.Rand
	store     nogood.Store
	timetable *timetable
	// consistent is false from a conflict until it is learnt from.
	consistent bool
	conflicts  int
	order      order
	// jitter is added to each activity's time when the next one to fix is chosen.
	jitter []int64
}

func newSearch(in *Instance, random *rand.Rand) *search {
	s := &search{Instance: in, random: random, jitter: make([]int64, in.size())}
	s.timetable = newTimetable(in.project, &s.store)
	return s
}

// reset starts a new search. The extra lags must have no positive cycle with the instance's.
func (s *search) reset(extra []lag, order order) {
	s.store.Reset(s.distance[0], s.latest)
	s.timetable.reset()
	s.consistent, s.conflicts, s.order = true, 0, order
	for _, lags := range [][]lag{s.lags, extra} {
		s.store.Work += int64(8 * len(lags))
		for _, l := range lags {
			s.consistent = s.consistent && s.store.Require(nogood.Of(l.from), nogood.Of(l.to), l.length)
		}
	}
	for i := range s.jitter {
		s.jitter[i] = s.random.Int64N(1 + jitterDurations*s.duration[i])
	}
}

// restart takes back all decisions, keeps what was learnt, and allows no makespan above the deadline.
func (s *search) restart(deadline int64) {
	if s.store.Undo(0) {
		s.timetable.update()
	}
	end := nogood.Bound{View: nogood.Of(s.end()).Negative(), Least: -deadline}
	s.consistent = s.consistent && s.store.Raise(end, nil)
}

// run searches until it has met the given number of conflicts since the reset.
func (s *search) run(ctx context.Context, conflicts int) verdict {
	for ctx.Err() == nil && s.store.Depth() < maxDepth {
		if !s.consistent {
			if !s.store.Learn() {
				return exhausted
			}
			s.timetable.update()
			s.consistent = s.store.Assert()
			if s.conflicts++; s.conflicts >= conflicts && s.consistent {
				break
			}
			continue
		}
		if s.consistent = s.store.Propagate(); !s.consistent {
			continue
		}
		depth := s.store.Depth()
		if s.consistent = s.timetable.propagate(); !s.consistent || s.store.Depth() > depth {
			continue
		}
		next, open := s.choose()
		if !open {
			return scheduled
		}
		s.store.Decide(next)
	}
	return undecided
}

// choose returns the next decision. It settles first what recent conflicts were about, each time in
// favour of the search's direction, and otherwise fixes the activities one after the other.
func (s *search) choose() (next nogood.Bound, open bool) {
	if b, found := s.store.MostBlamed(); found {
		v := s.view(b.View.Variable())
		switch {
		case s.store.Holds(b) || s.store.Holds(b.Not()):
			return s.fix(v), true
		case b.View == v:
			return b.Not(), true
		default:
			return b, true
		}
	}
	s.store.Work += int64(s.size())
	first := int64(forever)
	for i, duration := range s.duration {
		v := s.view(i)
		time := s.store.Least(v)
		if time == s.store.Most(v) {
			continue
		}
		switch s.order {
		case backward:
			time -= duration
		case urgentFirst:
			time = s.store.Most(v)
		}
		if time += s.jitter[i]; time < first {
			first, next, open = time, s.fix(v), true
		}
	}
	return next, open
}

// view is an activity's start, on a time axis that runs in the search's direction.
func (s *search) view(i int) nogood.View {
	if s.order == backward {
		return nogood.Of(i).Negative()
	}
	return nogood.Of(i)
}

// fix is the bound that holds a view at its least value.
func (s *search) fix(v nogood.View) nogood.Bound {
	return nogood.Bound{View: v.Negative(), Least: -s.store.Least(v)}
}

// schedule copies the schedule that run has found.
func (s *search) schedule(to Schedule) Schedule {
	to = to[:0]
	for i := range s.size() {
		to = append(to, s.store.Least(nogood.Of(i)))
	}
	return to
}
