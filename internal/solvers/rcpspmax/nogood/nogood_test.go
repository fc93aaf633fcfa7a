package nogood_test

import (
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/internal/solvers/rcpspmax/nogood"
)

var x, y, z = nogood.Of(0), nogood.Of(1), nogood.Of(2)

func atLeast(v nogood.View, least int64) nogood.Bound { return nogood.Bound{View: v, Least: least} }

func newStore() *nogood.Store {
	var store nogood.Store
	store.Reset([]int64{0, 0, 0}, []int64{100, 100, 100})
	return &store
}

func TestDifferencesMoveBothBounds(t *testing.T) {
	store := newStore()
	if !store.Require(x, y, 10) || !store.Require(y, z, 20) || !store.Propagate() {
		t.Fatal("a conflict")
	}
	if store.Least(z) != 30 || store.Most(x) != 70 {
		t.Errorf("z >= %d and x <= %d", store.Least(z), store.Most(x))
	}
	if store.Raise(atLeast(x, 71), nil) || store.Learn() {
		t.Error("a conflict that rests on no decision was not final")
	}
}

func TestNogoodIsWeakestAndOutlivesItsDecisions(t *testing.T) {
	store := newStore()
	store.Require(x, y, 10)
	store.Decide(atLeast(x, 50))
	store.Propagate()
	store.Decide(atLeast(z, 50))
	store.Fail([]nogood.Bound{atLeast(y, 30), atLeast(z, 40)})
	if !store.Learn() || !store.Assert() || store.Most(z) != 39 {
		t.Fatalf("after learning, z <= %d", store.Most(z))
	}
	store.Undo(0)
	store.Decide(atLeast(z, 40))
	store.Propagate()
	if got := []int64{store.Most(x), store.Most(y)}; !slices.Equal(got, []int64{19, 29}) {
		t.Errorf("x and y are at most %v", got)
	}
}
