package maxsat

import (
	"math"
	"math/rand/v2"
)

// state is an assignment together with what a flip of each variable would do. Scores are in working
// weights, which an algorithm may change; the cost is in the formula's own.
type state struct {
	*Formula
	values    Assignment
	variables []variableState
	status    []clauseState

	falseHard, falseSoft set
	cost                 int64
	// improving holds every variable with a positive score, and some whose score has fallen since.
	improving set
	flips     int64
	// work counts visits to clauses and literals, as a measure of time that does not vary between runs.
	work int64

	best     Assignment
	bestCost int64
	// changed holds the variables flipped since best was brought up to date.
	changed set
}

type variableState struct {
	// makes and breaks are the weights that a flip would satisfy and falsify.
	makes, breaks int64
	flippedAt     int64
}

func (v *variableState) score() int64 { return v.makes - v.breaks }

type clauseState struct {
	weight       int64
	trueLiterals int32
	// support is the exclusive or of the variables that satisfy it: where there is just one, that one.
	support int32
}

// notFound is bestCost until an assignment has met the hard clauses.
const notFound = math.MaxInt64

func newState(f *Formula) state {
	n, clausePositions := len(f.names), make([]int32, len(f.weights))
	return state{
		Formula: f, values: make(Assignment, n), best: make(Assignment, n),
		variables: make([]variableState, n), status: make([]clauseState, len(f.weights)),
		falseHard: set{positions: clausePositions}, falseSoft: set{positions: clausePositions},
		improving: newSet(n), changed: newSet(n),
	}
}

// begin works out the state for the present values and the given working weights.
func (s *state) begin(weight func(c int32) int64) {
	clear(s.variables)
	for _, members := range []*set{&s.falseHard, &s.falseSoft, &s.improving, &s.changed} {
		members.clear()
	}
	s.cost, s.bestCost, s.flips, s.work = s.unavoidable, notFound, 0, 0
	for c := range int32(len(s.status)) {
		status := clauseState{weight: weight(c)}
		for _, l := range s.clauses.row(c) {
			if s.values.satisfies(l) {
				status.trueLiterals++
				status.support ^= l.variable()
			}
		}
		switch s.status[c] = status; status.trueLiterals {
		case 0:
			s.falsify(c)
		case 1:
			s.variables[status.support].breaks += status.weight
		}
	}
	copy(s.best, s.values)
	s.record()
}

func (s *state) flip(v int32) {
	s.values[v] ^= 1
	s.flips++
	flipped := &s.variables[v]
	flipped.flippedAt = s.flips
	l := trueLiteral(v, s.values[v])
	gaining, losing := s.occurrences.row(int32(l)), s.occurrences.row(int32(l.not()))
	s.work += int64(8 + len(gaining) + len(losing))
	for _, c := range gaining {
		status := &s.status[c]
		switch status.trueLiterals++; status.trueLiterals {
		case 1:
			flipped.breaks += status.weight
			s.satisfy(c)
		case 2:
			s.addBreaks(status.support, -status.weight)
		}
		status.support ^= v
	}
	for _, c := range losing {
		status := &s.status[c]
		status.support ^= v
		switch status.trueLiterals--; status.trueLiterals {
		case 0:
			flipped.breaks -= status.weight
			s.falsify(c)
		case 1:
			s.variables[status.support].breaks += status.weight
		}
	}
	s.changed.add(v)
	s.record()
}

func (s *state) falsify(c int32) {
	s.addMakes(c, s.status[c].weight)
	if s.weights[c] == hard {
		s.falseHard.add(c)
	} else {
		s.falseSoft.add(c)
		s.cost += s.weights[c]
	}
}

func (s *state) satisfy(c int32) {
	s.addMakes(c, -s.status[c].weight)
	if s.weights[c] == hard {
		s.falseHard.remove(c)
	} else {
		s.falseSoft.remove(c)
		s.cost -= s.weights[c]
	}
}

// reweigh changes a clause's working weight.
func (s *state) reweigh(c int32, change int64) {
	status := &s.status[c]
	switch status.weight += change; status.trueLiterals {
	case 0:
		s.addMakes(c, change)
	case 1:
		s.addBreaks(status.support, change)
	}
}

func (s *state) addMakes(c int32, weight int64) {
	literals := s.clauses.row(c)
	s.work += int64(len(literals))
	for _, l := range literals {
		variable := &s.variables[l.variable()]
		if variable.makes += weight; weight > 0 && variable.score() > 0 {
			s.improving.add(l.variable())
		}
	}
}

func (s *state) addBreaks(v int32, weight int64) {
	variable := &s.variables[v]
	if variable.breaks += weight; variable.score() > 0 {
		s.improving.add(v)
	}
}

// record keeps the assignment if it is the best, in time proportional to the flips since the last one.
func (s *state) record() {
	if s.cost >= s.bestCost || len(s.falseHard.members) > 0 {
		return
	}
	s.bestCost = s.cost
	for _, v := range s.changed.members {
		s.best[v] = s.values[v]
	}
	s.changed.clear()
}

// falsified holds the false hard clauses or, where there is none, the false soft ones.
func (s *state) falsified() *set {
	if len(s.falseHard.members) > 0 {
		return &s.falseHard
	}
	return &s.falseSoft
}

// better reports whether v has a higher score than w, or the same and has waited longer for a flip.
func (s *state) better(v, w int32) bool {
	a, b := &s.variables[v], &s.variables[w]
	return a.score() > b.score() || a.score() == b.score() && a.flippedAt < b.flippedAt
}

// set holds small numbers, and adds, removes and draws one in constant time.
type set struct {
	members []int32
	// positions[i] is one more than i's index in members, or 0.
	positions []int32
}

func newSet(size int) set { return set{positions: make([]int32, size)} }

func (s *set) has(i int32) bool { return s.positions[i] != 0 }

func (s *set) add(i int32) {
	if s.positions[i] == 0 {
		s.members = append(s.members, i)
		s.positions[i] = int32(len(s.members))
	}
}

func (s *set) remove(i int32) {
	last := s.members[len(s.members)-1]
	s.members[s.positions[i]-1], s.positions[last] = last, s.positions[i]
	s.members, s.positions[i] = s.members[:len(s.members)-1], 0
}

func (s *set) clear() {
	for _, i := range s.members {
		s.positions[i] = 0
	}
	s.members = s.members[:0]
}

func (s *set) draw(random *rand.Rand) int32 { return s.members[random.IntN(len(s.members))] }
