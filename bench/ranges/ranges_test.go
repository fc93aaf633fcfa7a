package main

import (
	"math"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

func TestRandomSearchExpectsTheExactBest(t *testing.T) {
	// The least of n uniform draws has the mean 1/(n+1).
	var uniform randomSearch
	for i := range 10_000 {
		uniform = append(uniform, (float64(i)+0.5)/10_000)
	}
	if best, pulls := uniform.expectedBest(9), uniform.pullsFor(0.0101); math.Abs(best-0.1) > 1e-4 || pulls != 99 {
		t.Errorf("9 pulls expect %v, and 0.0101 takes %v", best, pulls)
	}
}

func TestALiveStudyBeatsRandomSearch(t *testing.T) {
	c, err := startCoordinator()
	must.Succeed(t, err)
	defer func() { must.Succeed(t, c.close()) }()
	all := problems()
	p := all[slices.IndexFunc(all, func(p problem) bool { return p.name == "bowl" })]
	bests, err := c.bests(p, 100, 2)
	must.Succeed(t, err)
	if pulls := searchAtRandom(p, 20_000).pullsFor((bests[0] + bests[1]) / 2); pulls < 300 {
		t.Errorf("random search needs only %v pulls for the bests of 100, %v", pulls, bests)
	}
}
