package policy

import "math/bits"

// timeBits is the precision of Index.Time.
const timeBits = 8

// Index is a Board for the policies that always have an answer: the arm with the highest index. It
// acts as round-robin until every arm that is not set aside has finished its warm-up.
//
// An index should take its estimates from finished pulls and its exploration term from Issued, so
// that parallel workers spread out.
type Index struct {
	*Board
	warmUp   int64
	finished *Floor
	warm     bool
	time     int64
	usesTime bool
}

// NewIndex ranks arms by index, which is asked only about arms with warmUp finished pulls.
func NewIndex(setup Setup, warmUp int64, index func(arm int) float64) *Index {
	x := &Index{warmUp: warmUp}
	x.Board = NewBoard(setup, func(arm int) float64 {
		if !x.warm || x.Aside(arm) {
			return 0
		}
		return index(arm)
	})
	x.finished = NewFloor(x.Arms(), func(arm int) (int64, bool) { return x.Tally(arm).Pulls, !x.Aside(arm) })
	return x
}

// Choose implements Policy.
func (x *Index) Choose(ready func(arm int) bool) (Choice, bool) {
	dropped := max(bits.Len64(uint64(x.Clock()))-timeBits, 0)
	time, warm := x.Clock()>>dropped<<dropped, x.FewestFinished() >= x.warmUp
	if warm != x.warm || x.usesTime && time != x.time {
		x.RescoreAll()
	}
	x.time, x.warm = time, warm
	return x.Board.Choose(ready)
}

// SetAside implements Policy.
func (x *Index) SetAside(arm int, aside bool) {
	x.Board.SetAside(arm, aside)
	x.finished.Reset()
}

// Warm reports whether the last choice was made by the index.
func (x *Index) Warm() bool { return x.warm }

// FewestFinished is the lowest count of finished pulls among the arms that are not set aside.
func (x *Index) FewestFinished() int64 { return x.finished.Level() }

// Time is the Clock for use in an index. Past 256 it is rounded down by less than 1%, because all
// arms must be scored again whenever it moves.
func (x *Index) Time() float64 {
	x.usesTime = true
	return float64(x.time)
}
