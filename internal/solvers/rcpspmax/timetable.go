package rcpspmax

import (
	"slices"

	"github.com/jackpot-search/jackpot/internal/solvers/rcpspmax/nogood"
)

// timetable enforces the capacities during a search. An activity whose window is shorter than its
// duration is sure to run for some time; these compulsory parts push other activities aside. The
// reasons are the pointwise ones of Schutt, Feydy, Stuckey and Wallace (2011).
type timetable struct {
	*project
	store *nogood.Store
	// tasks are the activities that hold resources.
	tasks []task
	usage profile
	// noDemand is a demand of zero, which only an overloaded step cannot meet.
	noDemand []int64
	running  []*task
	reason   []nogood.Bound
}

// task is an activity with its window of starts as the profile knows it.
type task struct {
	view       nogood.View
	duration   int64
	demand     []int64
	from, till int64
	moved      bool
}

// span is the times from one until, but not including, another.
type span struct {
	from, until int64
}

func (s span) meets(other span) bool { return max(s.from, other.from) < min(s.until, other.until) }

func (t *task) compulsory() span { return span{t.till, t.from + t.duration} }

func newTimetable(p *project, store *nogood.Store) *timetable {
	t := &timetable{project: p, store: store, noDemand: make([]int64, len(p.capacity))}
	for i, duration := range p.duration {
		if p.occupies(i) {
			t.tasks = append(t.tasks, task{view: nogood.Of(i), duration: duration, demand: p.demand[i]})
		}
	}
	return t
}

func (t *timetable) reset() {
	t.usage.reset(t.capacity)
	for i := range t.tasks {
		t.tasks[i].from, t.tasks[i].till = -forever, forever
	}
}

// update brings the profile up to date with the store, and returns a span around what it changed.
func (t *timetable) update() span {
	changed := span{forever, -forever}
	t.store.Work += int64(2 * len(t.tasks))
	for i := range t.tasks {
		task := &t.tasks[i]
		from, till := t.store.Least(task.view), t.store.Most(task.view)
		if task.moved = from != task.from || till != task.till; !task.moved {
			continue
		}
		before := task.compulsory()
		task.from, task.till = from, till
		after := task.compulsory()
		t.usage.change(before.from, before.until, task.demand, +1)
		t.usage.change(after.from, after.until, task.demand, -1)
		if after.from < after.until {
			t.store.Work += 64
			changed = span{min(changed.from, after.from), max(changed.until, after.until)}
		}
	}
	return changed
}

// propagate narrows the windows once. It reports false on a conflict.
func (t *timetable) propagate() bool {
	changed := t.update()
	if full, k := t.blocked(changed, t.noDemand, false); k >= 0 {
		t.explain(k, 0, full.from, span{full.from, full.from + 1})
		t.store.Fail(t.reason)
		return false
	}
	for i := range t.tasks {
		task := &t.tasks[i]
		if task.from == task.till {
			continue
		}
		// The profile already holds the task's compulsory part, so look for conflicts only outside it.
		head := span{task.from, min(task.from+task.duration, task.till)}
		if (task.moved || head.meets(changed)) && !t.delay(task, head) {
			return false
		}
		tail := span{max(task.till, task.from+task.duration), task.till + task.duration}
		if (task.moved || tail.meets(changed)) && !t.advance(task, tail) {
			return false
		}
	}
	return true
}

// blocked finds the first or last step within a span that cannot meet a demand, and the resource at
// fault. That is -1 where there is no such step.
func (t *timetable) blocked(within span, demand []int64, last bool) (step span, resource int) {
	if within.from >= within.until {
		return span{}, -1
	}
	t.store.Work += 12
	resource = -1
	for s := t.usage.stepAt(within.from); t.usage.times[s] < within.until; s++ {
		if k := firstExcess(demand, t.usage.freeIn(s)); k >= 0 {
			if step, resource = (span{t.usage.times[s], t.usage.times[s+1]}), k; !last {
				break
			}
		}
	}
	return step, resource
}

// delay moves a task's earliest start past the last time in its head at which it has no room.
func (t *timetable) delay(task *task, head span) bool {
	step, k := t.blocked(head, task.demand, true)
	if k < 0 {
		return true
	}
	time := min(step.until, head.until) - 1
	full := t.explain(k, task.demand[k], time, span{time, step.until})
	t.reason = append(t.reason, task.endsAfter(time))
	return t.store.Raise(task.startsBy(full.until-1).Not(), t.reason)
}

// advance is the mirror image of delay.
func (t *timetable) advance(task *task, tail span) bool {
	step, k := t.blocked(tail, task.demand, false)
	if k < 0 {
		return true
	}
	time := max(step.from, tail.from)
	full := t.explain(k, task.demand[k], time, span{step.from, time + 1})
	t.reason = append(t.reason, task.startsBy(time))
	return t.store.Raise(task.endsAfter(full.from).Not(), t.reason)
}

// explain sets reason to why less than the needed amount of a resource is free at a time. It returns
// the part of the step around that time in which the same tasks are the reason.
func (t *timetable) explain(k int, needed, time int64, within span) span {
	t.store.Work += int64(len(t.tasks))
	t.running = t.running[:0]
	excess := needed - t.capacity[k]
	for i := range t.tasks {
		if task := &t.tasks[i]; task.till <= time && time < task.from+task.duration {
			t.running = append(t.running, task)
			excess += task.demand[k]
		}
	}
	t.running = slices.DeleteFunc(t.running, func(task *task) bool {
		if task.demand[k] < excess {
			excess -= task.demand[k]
			return true
		}
		within = span{max(within.from, task.till), min(within.until, task.from+task.duration)}
		return false
	})
	t.reason = t.reason[:0]
	for _, task := range t.running {
		t.reason = append(t.reason, task.startsBy(within.from), task.endsAfter(within.until-1))
	}
	return within
}

func (t *task) startsBy(time int64) nogood.Bound {
	return nogood.Bound{View: t.view.Negative(), Least: -time}
}

func (t *task) endsAfter(time int64) nogood.Bound {
	return nogood.Bound{View: t.view, Least: time + 1 - t.duration}
}
