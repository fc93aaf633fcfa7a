package policy

import (
	"slices"
	"sort"
)

// plan is one arm's part of a phase: numbered slots, each to be filled by one pull.
type plan struct {
	size, filled int64
	// next is the first slot that has never been handed out.
	next int64
	// running is in the order of pulls.
	running []assignment
	// reopened holds the slots of abandoned pulls.
	reopened      []assignment
	reopenedSlots int64
	// abandoned counts the planned pulls that were abandoned.
	abandoned int64
}

// assignment gives consecutive slots to consecutive pulls.
type assignment struct {
	pull, slot, count int64
}

// between is the part of the assignment that concerns pulls from first up to end, which may be empty.
func (a assignment) between(first, end int64) assignment {
	first, end = max(first, a.pull), min(end, a.end())
	return assignment{pull: first, slot: a.slot + first - a.pull, count: end - first}
}

func (a assignment) end() int64 { return a.pull + a.count }

// open counts the slots that wait for a pull.
func (s *plan) open() int64 { return s.size - s.next + s.reopenedSlots }

// assign gives open slots to as many of the pulls as it can.
func (s *plan) assign(pulls Span) {
	for pull, end := pulls.First, pulls.First+int64(pulls.Count); pull < end && s.open() > 0; {
		slot, count := s.take(end - pull)
		s.running = append(s.running, assignment{pull: pull, slot: slot, count: count})
		pull += count
	}
}

func (s *plan) take(most int64) (slot, count int64) {
	if len(s.reopened) == 0 {
		slot, count = s.next, min(most, s.size-s.next)
		s.next += count
		return slot, count
	}
	oldest := &s.reopened[0]
	slot, count = oldest.slot, min(most, oldest.count)
	oldest.slot += count
	oldest.count -= count
	s.reopenedSlots -= count
	if oldest.count == 0 {
		s.reopened = s.reopened[1:]
	}
	return slot, count
}

func (s *plan) reopen(abandoned assignment) {
	s.reopened = append(s.reopened, abandoned)
	s.reopenedSlots += abandoned.count
	s.abandoned += abandoned.count
}

// release ends the assignments of the pulls, and passes each to visit. Filler has none.
func (s *plan) release(pulls Span, visit func(assignment)) {
	first, end := pulls.First, pulls.First+int64(pulls.Count)
	from := sort.Search(len(s.running), func(i int) bool { return s.running[i].end() > first })
	to := from
	remains := make([]assignment, 0, 2)
	for ; to < len(s.running) && s.running[to].pull < end; to++ {
		whole := s.running[to]
		visit(whole.between(first, end))
		for _, rest := range [...]assignment{whole.between(whole.pull, first), whole.between(end, whole.end())} {
			if rest.count > 0 {
				remains = append(remains, rest)
			}
		}
	}
	s.running = slices.Replace(s.running, from, to, remains...)
}
