// Package nogood keeps the bounds of integer variables during a search, remembers why each holds, and
// learns from every conflict a nogood: a set of bounds that cannot hold together. This is lazy clause
// generation (Ohrimenko, Stuckey and Codish, 2009) with no Boolean variables, so wide domains are free.
// It knows difference constraints itself; a caller adds others by raising bounds with their reasons.
package nogood

// View is variable x as View(2*x), or its negative as View(2*x+1), so that every bound is a lower one.
type View int32

// Of is the view of a variable itself.
func Of(variable int) View { return View(2 * variable) }

// Negative is the view of minus v.
func (v View) Negative() View { return v ^ 1 }

// Variable is the variable behind v.
func (v View) Variable() int { return int(v >> 1) }

// Bound states that View >= Least.
type Bound struct {
	View  View
	Least int64
}

// Not is the opposite of b.
func (b Bound) Not() Bound { return Bound{b.View.Negative(), 1 - b.Least} }

const none = -1

// event is one rise of a bound.
type event struct {
	Bound
	before int64
	// previous is the view's event before this one, or none.
	previous, level int32
	// The cause is a difference constraint where from is a view, and otherwise reason.
	from   edge
	reason []Bound
}

// edge is one end of a difference constraint: the later view is at least the earlier plus length.
type edge struct {
	view   View
	length int64
}

// watch wakes a nogood when its view reaches least.
type watch struct {
	least  int64
	nogood []Bound
}

// decision records what to undo when its level is left.
type decision struct {
	events, reasons int
}

// Store is the state of one search. Its zero value needs a Reset.
type Store struct {
	// Work counts elementary steps since the Reset, as a measure of time that does not vary between runs.
	Work int64

	least   []int64
	latest  []int32
	edges   [][]edge
	watches [][]watch

	trail      []event
	propagated int
	decisions  []decision
	// reasons and nogoods are arenas for the slices in events and watches.
	reasons, nogoods []Bound
	conflict         []Bound
	analysis
}

// Reset forgets all constraints, and gives each variable its range.
func (s *Store) Reset(from, till []int64) {
	if views := 2 * len(from); len(s.least) != views {
		s.least, s.latest = make([]int64, views), make([]int32, views)
		s.edges, s.watches = make([][]edge, views), make([][]watch, views)
		s.analysis = newAnalysis(views)
	}
	s.trail, s.decisions, s.reasons, s.nogoods = s.trail[:0], s.decisions[:0], s.reasons[:0], s.nogoods[:0]
	s.Work, s.propagated = 0, 0
	s.forget()
	for x := range from {
		s.least[Of(x)], s.least[Of(x).Negative()] = from[x], -till[x]
	}
	for v := range s.least {
		s.latest[v], s.edges[v], s.watches[v] = none, s.edges[v][:0], s.watches[v][:0]
	}
}

// Least is a view's lower bound.
func (s *Store) Least(v View) int64 { return s.least[v] }

// Most is a view's upper bound.
func (s *Store) Most(v View) int64 { return -s.least[v.Negative()] }

// Holds reports whether a bound is known to be true.
func (s *Store) Holds(b Bound) bool { return s.least[b.View] >= b.Least }

// Depth counts the bounds that have risen and not been undone.
func (s *Store) Depth() int { return len(s.trail) }

// Require adds that later >= earlier + length, before any decision. Such constraints must have no
// positive cycle. Like all methods that raise bounds, it reports false on a conflict.
func (s *Store) Require(earlier, later View, length int64) bool {
	return s.connect(earlier, later, length) && s.connect(later.Negative(), earlier.Negative(), length)
}

func (s *Store) connect(earlier, later View, length int64) bool {
	s.edges[earlier] = append(s.edges[earlier], edge{later, length})
	b := Bound{later, s.least[earlier] + length}
	return s.Holds(b) || s.push(b, edge{earlier, length}, nil)
}

// Decide opens a level by assuming a bound that is neither true nor false yet.
func (s *Store) Decide(b Bound) {
	s.decisions = append(s.decisions, decision{len(s.trail), len(s.reasons)})
	s.push(b, edge{view: none}, nil)
}

// Raise makes a bound true, because of others that hold.
func (s *Store) Raise(b Bound, reason []Bound) bool {
	if s.Holds(b) {
		return true
	}
	s.reasons = append(s.reasons, reason...)
	return s.push(b, edge{view: none}, s.reasons[len(s.reasons)-len(reason):])
}

// Fail records a conflict: bounds that hold, but cannot hold together.
func (s *Store) Fail(reason []Bound) { s.conflict = append(s.conflict[:0], reason...) }

func (s *Store) push(b Bound, from edge, reason []Bound) bool {
	e := event{b, s.least[b.View], s.latest[b.View], int32(len(s.decisions)), from, reason}
	if most := s.Most(b.View); b.Least > most {
		s.conflict = append(e.explain(s.conflict[:0], most+1), Bound{b.View.Negative(), -most})
		return false
	}
	s.least[b.View], s.latest[b.View] = b.Least, int32(len(s.trail))
	s.trail = append(s.trail, e)
	return true
}

// explain appends bounds that imply the event's view to be at least the given value.
func (e *event) explain(to []Bound, least int64) []Bound {
	if e.from.view != none {
		return append(to, Bound{e.from.view, least - e.from.length})
	}
	return append(to, e.reason...)
}

// Propagate draws the consequences of all new bounds through difference constraints and nogoods.
func (s *Store) Propagate() bool {
	for ; s.propagated < len(s.trail); s.propagated++ {
		v, before, least := s.trail[s.propagated].View, s.trail[s.propagated].before, s.trail[s.propagated].Least
		s.Work += int64(8 + len(s.edges[v]) + len(s.watches[v]))
		if least == s.least[v] {
			for _, e := range s.edges[v] {
				if b := (Bound{e.view, least + e.length}); !s.Holds(b) && !s.push(b, edge{v, e.length}, nil) {
					return false
				}
			}
		}
		if !s.wake(v, before, least) {
			return false
		}
	}
	return true
}

// wake visits the nogoods whose watched bound has just become true. A nogood is watched on its first two.
func (s *Store) wake(v View, before, least int64) bool {
	for i := 0; i < len(s.watches[v]); i++ {
		w := s.watches[v][i]
		if w.least <= before || w.least > least {
			continue
		}
		s.Work += 8
		nogood := w.nogood
		if nogood[0].View == v {
			nogood[0], nogood[1] = nogood[1], nogood[0]
		}
		if s.Holds(nogood[0].Not()) {
			continue
		}
		if s.rewatch(nogood) {
			last := len(s.watches[v]) - 1
			s.watches[v][i], s.watches[v] = s.watches[v][last], s.watches[v][:last]
			i--
		} else if !s.push(nogood[0].Not(), edge{view: none}, nogood[1:]) {
			return false
		}
	}
	return true
}

// rewatch replaces a nogood's second bound by one that does not hold, where there is one.
func (s *Store) rewatch(nogood []Bound) bool {
	for k := 2; k < len(nogood); k++ {
		if !s.Holds(nogood[k]) {
			nogood[1], nogood[k] = nogood[k], nogood[1]
			s.watch(nogood, 1)
			return true
		}
	}
	return false
}

func (s *Store) watch(nogood []Bound, k int) {
	s.watches[nogood[k].View] = append(s.watches[nogood[k].View], watch{nogood[k].Least, nogood})
}

// Undo keeps only the first decisions, as many as level says. It reports whether there were more.
func (s *Store) Undo(level int) bool {
	if level >= len(s.decisions) {
		return false
	}
	kept := s.decisions[level]
	for i := len(s.trail) - 1; i >= kept.events; i-- {
		e := &s.trail[i]
		s.least[e.View], s.latest[e.View] = e.before, e.previous
	}
	s.trail, s.reasons, s.decisions = s.trail[:kept.events], s.reasons[:kept.reasons], s.decisions[:level]
	s.propagated = kept.events
	return true
}
