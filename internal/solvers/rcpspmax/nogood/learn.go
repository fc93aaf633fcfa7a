package nogood

import (
	"slices"
)

// blameGrowth makes each conflict weigh more than those before it.
const blameGrowth = 1.05

// analysis is the state of learning.
type analysis struct {
	// blame scores each variable by its part in recent conflicts, and blamed is its last bound in one.
	blame     []float64
	blamed    []Bound
	increment float64

	// pending are the conflict's bounds, in the order of their events.
	pending []cause
	// kept[v] is the view's bound in the nogood being built; its event is none where it has none.
	kept    []cause
	scratch []Bound
}

// cause is a bound with the event that made it true.
type cause struct {
	Bound
	event int32
}

func newAnalysis(views int) analysis {
	return analysis{
		blame: make([]float64, views/2), blamed: make([]Bound, views/2),
		kept: slices.Repeat([]cause{{event: none}}, views),
	}
}

func (a *analysis) forget() {
	clear(a.blame)
	a.increment = 1
}

// MostBlamed is the last conflict bound of the unfixed variable that recent conflicts involve most.
func (s *Store) MostBlamed() (b Bound, found bool) {
	most := 0.0
	for x, blame := range s.blame {
		if blame > most && s.Least(Of(x)) < s.Most(Of(x)) {
			most, b, found = blame, s.blamed[x], true
		}
	}
	return b, found
}

// Learn turns the last conflict into a nogood at its first unique implication point, and undoes
// decisions until only one bound of the nogood is open. The caller then calls Assert. It reports false
// where the conflict rests on no decision, so that the constraints have no solution.
func (s *Store) Learn() bool {
	s.pending = s.pending[:0]
	s.involve(s.conflict)
	for len(s.pending) > 1 {
		last := s.pending[len(s.pending)-1]
		e := &s.trail[last.event]
		if s.trail[s.pending[len(s.pending)-2].event].level < e.level {
			break
		}
		s.pending = s.pending[:len(s.pending)-1]
		s.scratch = e.explain(s.scratch[:0], last.Least)
		s.involve(s.scratch)
	}
	if len(s.pending) == 0 {
		return false
	}
	s.Undo(s.shorten())
	if s.increment *= blameGrowth; s.increment > 1e100 {
		for x := range s.blame {
			s.blame[x] /= s.increment
		}
		s.increment = 1
	}
	return true
}

// Assert adds the nogood that Learn found, and makes its open bound false.
func (s *Store) Assert() bool {
	s.nogoods = append(s.nogoods, s.conflict...)
	nogood := s.nogoods[len(s.nogoods)-len(s.conflict):]
	if len(nogood) > 1 {
		s.watch(nogood, 0)
		s.watch(nogood, 1)
	}
	return s.push(nogood[0].Not(), edge{view: none}, nogood[1:])
}

// involve adds bounds to the conflict, except those that hold without any decision.
func (s *Store) involve(bounds []Bound) {
	s.Work += 16 * int64(len(bounds))
	for _, b := range bounds {
		event := s.eventOf(b)
		if event == none {
			continue
		}
		s.blame[b.View.Variable()] += s.increment
		s.blamed[b.View.Variable()] = b
		at := len(s.pending)
		for at > 0 && s.pending[at-1].event >= event {
			at--
		}
		if at < len(s.pending) && s.pending[at].event == event {
			s.pending[at].Least = max(s.pending[at].Least, b.Least)
		} else {
			s.pending = slices.Insert(s.pending, at, cause{b, event})
		}
	}
}

// eventOf is the event that first made a bound true, or none where that took no decision.
func (s *Store) eventOf(b Bound) int32 {
	event := s.latest[b.View]
	for event != none && s.trail[event].before >= b.Least {
		event = s.trail[event].previous
	}
	if event == none || s.trail[event].level == 0 {
		return none
	}
	return event
}

// shorten writes the pending bounds to conflict, latest first and without those that others imply.
// It returns the level of the second.
func (s *Store) shorten() (level int) {
	for _, c := range s.pending {
		s.kept[c.View] = c
	}
	s.conflict = s.conflict[:0]
	for _, c := range slices.Backward(s.pending) {
		if s.kept[c.View] != c || len(s.conflict) > 0 && s.implied(c) {
			continue
		}
		if s.conflict = append(s.conflict, c.Bound); len(s.conflict) == 2 {
			level = int(s.trail[c.event].level)
		}
	}
	for _, c := range s.pending {
		s.kept[c.View].event = none
	}
	return level
}

// implied reports whether earlier bounds of the nogood cover the whole reason of c.
func (s *Store) implied(c cause) bool {
	s.scratch = s.trail[c.event].explain(s.scratch[:0], c.Least)
	for _, b := range s.scratch {
		kept := s.kept[b.View]
		if covered := kept.event != none && kept.event < c.event && kept.Least >= b.Least; !covered && s.eventOf(b) != none {
			return false
		}
	}
	isDecision := len(s.scratch) == 0
	return !isDecision
}
