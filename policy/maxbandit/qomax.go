package maxbandit

import (
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

type qomax struct {
	*policy.Phased
	q      float64
	tables []table
	round  int
	leader int
	// alone is set for a round that pulls nothing but the leader.
	alone bool

	// Space that each round uses anew.
	maxima   []float64
	selected []int
	bars     map[[2]int]float64
}

// NewQoMaxSDA returns the policy of Baudry, Russac and Kaufmann, "Efficient algorithms for extreme
// bandits" (AISTATS 2022). Each arm's pulls form a table, whose QoMax is the q-quantile of its rows'
// maxima. An arm is pulled when its QoMax matches that of an equally large part of the leader's table.
func NewQoMaxSDA(setup policy.Setup, q float64) policy.Policy {
	s := &qomax{q: q, tables: make([]table, len(setup.Arms)), round: 1, leader: -1, bars: map[[2]int]float64{}}
	s.Phased = policy.NewPhased(setup, s)
	for arm := range s.tables {
		s.Plan(arm, s.tables[arm].grow(1, 1))
	}
	return s
}

// Choose lets a batch of the leader run past the end of its round, since unplanned pulls would go to
// the leader anyway.
func (s *qomax) Choose(ready func(arm int) bool) (policy.Choice, bool) {
	choice, ok := s.Phased.Choose(ready)
	if ok && s.alone && choice.Arm == s.leader {
		choice.Pulls = s.Batch(s.leader)
	}
	return choice, ok
}

func (s *qomax) Learn(arm int, firstSlot int64, payoffs []float64) {
	for i, payoff := range payoffs {
		s.tables[arm].fill(int(firstSlot)+i, payoff)
	}
}

func (s *qomax) Decide() {
	s.round++
	s.electLeader()
	s.selectArms()
	leader := &s.tables[s.leader]
	s.alone = len(s.selected) == 0 || len(s.selected) == 1 && s.selected[0] == s.leader
	if s.alone {
		s.Plan(s.leader, leader.grow(1, s.mostRows()))
		return
	}
	leaderColumns := 0
	for _, arm := range s.selected {
		if arm == s.leader {
			leaderColumns = 1
		} else {
			s.Plan(arm, s.tables[arm].grow(1, rowsFor(s.tables[arm].columns+1)))
		}
	}
	s.Plan(s.leader, leader.grow(leaderColumns, max(s.mostRows(), leaderColumns*rowsFor(leader.columns+1))))
}

func (s *qomax) Preference(arm int) float64 {
	if arm == s.leader {
		return math.MaxFloat64
	}
	return s.tables[arm].qomax
}

func (s *qomax) electLeader() {
	s.leader = -1
	var leader *table
	for arm := range s.tables {
		if s.Aside(arm) {
			continue
		}
		own := &s.tables[arm]
		if own.changed {
			own.qomax, own.changed = s.qomaxOf(own, len(own.rows), own.columns), false
		}
		if leader == nil || own.columns > leader.columns || own.columns == leader.columns && own.qomax > leader.qomax {
			s.leader, leader = arm, own
		}
	}
}

// selectArms picks the arms that are owed exploration, and those that win their duel with the leader.
func (s *qomax) selectArms() {
	owed := max(5, math.Pow(math.Log(float64(s.round)), 1.5))
	s.selected = s.selected[:0]
	clear(s.bars)
	for arm := range s.tables {
		own := &s.tables[arm]
		if !s.Aside(arm) && (float64(own.columns) <= owed || arm != s.leader && own.qomax >= s.bar(own)) {
			s.selected = append(s.selected, arm)
		}
	}
}

// bar is the QoMax of the part of the leader's table that is as large as a challenger's.
func (s *qomax) bar(challenger *table) float64 {
	size := [2]int{len(challenger.rows), challenger.columns}
	bar, known := s.bars[size]
	if !known {
		bar = s.qomaxOf(&s.tables[s.leader], len(challenger.rows), challenger.columns)
		s.bars[size] = bar
	}
	return bar
}

// qomaxOf looks at a table's first rows and last columns.
func (s *qomax) qomaxOf(t *table, rows, columns int) float64 {
	s.maxima = s.maxima[:0]
	for _, row := range t.rows[:min(rows, len(t.rows))] {
		s.maxima = append(s.maxima, row.maxFrom(t.columns-columns))
	}
	slices.Sort(s.maxima)
	return quantile(s.maxima, s.q)
}

func (s *qomax) mostRows() (rows int) {
	for arm := range s.tables {
		rows = max(rows, len(s.tables[arm].rows))
	}
	return rows
}

// rowsFor is the least b with b³ ≥ columns².
func rowsFor(columns int) int {
	return int(math.Ceil(math.Cbrt(float64(columns) * float64(columns))))
}
