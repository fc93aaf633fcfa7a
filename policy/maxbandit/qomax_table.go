package maxbandit

import (
	"slices"
	"sort"
)

// table holds an arm's pulls for qomax, one to a cell.
type table struct {
	rows    []row
	columns int
	// The slots of a round are first the new cells of oldRows, if any, and then whole new rows.
	oldRows, newCells int

	qomax   float64
	changed bool
}

// grow adds no column or one, then rows up to the given number. It returns the count of new cells.
func (t *table) grow(columns, rows int) int64 {
	t.oldRows, t.newCells = len(t.rows), columns*len(t.rows)
	t.columns += columns
	t.rows = append(t.rows, make([]row, max(rows-t.oldRows, 0))...)
	return int64(t.newCells + (len(t.rows)-t.oldRows)*t.columns)
}

func (t *table) fill(slot int, payoff float64) {
	t.changed = true
	if slot < t.newCells {
		t.rows[slot].put(cell{column: t.columns - 1, payoff: payoff})
		return
	}
	slot -= t.newCells
	t.rows[t.oldRows+slot/t.columns].put(cell{column: slot % t.columns, payoff: payoff})
}

// row keeps only the cells that exceed every later one, which are about ln(columns) of them.
// So columns ascend and payoffs descend.
type row []cell

type cell struct {
	column int
	payoff float64
}

func (r *row) put(c cell) {
	later := r.firstFrom(c.column)
	if later < len(*r) && (*r)[later].payoff >= c.payoff {
		return
	}
	kept := later
	for kept > 0 && (*r)[kept-1].payoff <= c.payoff {
		kept--
	}
	*r = slices.Replace(*r, kept, later, c)
}

// maxFrom is the best payoff of a complete row from a column onward.
func (r *row) maxFrom(column int) float64 { return (*r)[r.firstFrom(column)].payoff }

func (r *row) firstFrom(column int) int {
	return sort.Search(len(*r), func(i int) bool { return (*r)[i].column >= column })
}
