package maxbandit

import (
	"math"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/gev"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

var none = policy.NoSolution

func TestGEVPrefersTheTailToTheMean(t *testing.T) {
	p := NewGEV(policytest.Setup(2, 1), gev.AllSubsets, 1)
	study := policytest.NewStudy(p, 2, 24, 1)
	study.Feed([]float64{5, 6, 6, 7, 6, 6}, []float64{1, 2, 3, 4, 5, 9})
	policytest.Near(t, "score of arm 0", p.(*gevStrategy).scores[0], 7.5283, 5e-5)
	policytest.Near(t, "score of arm 1", p.(*gevStrategy).scores[1], 14.1548, 5e-5)
	study.Run([]policytest.Arm{nil, policytest.Constant(0)}, 12)
	study.WantPulls(t, 6, 18)
}

func TestGEVExploresEvenlyAndThenCommits(t *testing.T) {
	for _, c := range []struct{ arms, budget, block, explore int }{
		{5, 1000, 1, 69}, {10, 10000, 1, 200}, {5, 1000, 10, 60},
		{5, 35, 1, 7}, {5, 1000, 20, 200}, // Too short for a fit: round-robin.
	} {
		arms := slices.Repeat([]policytest.Arm{policytest.Normal(0, 1)}, c.arms)
		arms[c.arms-1] = policytest.Normal(1000, 1)
		study := policytest.NewStudy(NewGEV(policytest.Setup(c.arms, 1), gev.MedianOfMeans, c.block), c.arms, c.budget, 1)
		study.Run(arms, c.budget)
		study.WantPulls(t, append(slices.Repeat([]int{c.explore}, c.arms-1), c.budget-(c.arms-1)*c.explore)...)
	}
}

func TestGEVFitsTheBestOfEachBlockInTheOrderOfIssue(t *testing.T) {
	p := NewGEV(policytest.Setup(1, 1), gev.AllSubsets, 2)
	study := policytest.NewStudy(p, 1, 20, 1)
	first, lost, last := study.Issue(0, 3), study.Issue(0, 2), study.Issue(0, 5)
	study.Observe(last, 3, none, none, 6, 1)
	study.Abandon(lost)
	study.Observe(study.Issue(0, 3), 9, 4, 100)
	study.Observe(first, 1, 2, 5)
	want := gev.AllSubsets([]float64{2, 9, 4, 6}).ExpectedBest(20 / 2 * 4 / 5.0)
	policytest.Near(t, "score", p.(*gevStrategy).scores[0], want, 1e-9)
}

func TestBoltzmannVector(t *testing.T) {
	p := NewBoltzmann(policytest.Setup(3, 1)).(*boltzmann)
	study := policytest.NewStudy(p, 3, 100, 1)
	study.Feed([]float64{5, 6, 6, 7, 8}, []float64{1, 3, 5, 7, 9}, []float64{none, none, none, 2, 8})
	study.WantScores(t, 0, 0.1287, 0.0577)
	for _, step := range []struct {
		pending int
		chances [3]float64
	}{{3, [3]float64{0.3128, 0.3558, 0.3314}}, {1e6, [3]float64{0.0573, 0.7601, 0.1826}}, {1, [3]float64{0, 1, 0}}} {
		const draws = 10000
		var drawn [3]float64
		for range draws {
			drawn[study.Choose().Arm] += 1.0 / draws
		}
		sum := p.weigh(p.Score(1), study.Ready)
		for arm, want := range step.chances {
			policytest.Near(t, "chance", p.weights[arm]/sum, want, 5e-5)
			policytest.Near(t, "share of draws", drawn[arm], want, 0.02)
		}
		study.Issue(0, step.pending)
	}
}

func TestThresholdAscentVector(t *testing.T) {
	study := policytest.NewStudy(NewThresholdAscent(policytest.Setup(3, 1), 4, 0.1), 3, 100, 1)
	study.Feed([]float64{9, 8, 7, 1}, []float64{2, 3, 4, 1}, []float64{5, 6, 2, 1})
	study.WantScores(t, 5.7520, 4.3498, 4.8368)
	study.WantChoice(t, 0)
	study.Issue(0, 2)
	study.WantScores(t, 4.2680)
	study.WantChoice(t, 2)
}

func TestThresholdAscentCountsTies(t *testing.T) {
	p := NewThresholdAscent(policytest.Setup(2, 1), 2, 0.1).(*thresholdAscent)
	study := policytest.NewStudy(p, 2, 100, 1)
	study.Feed([]float64{1, 5, 5, none}, []float64{5, 7, 4})
	if !slices.Equal(p.hits, []int64{2, 2}) {
		t.Errorf("hits at a threshold of 5 are %v", p.hits)
	}
	study.Feed([]float64{6})
	if !slices.Equal(p.hits, []int64{1, 1}) {
		t.Errorf("hits at a threshold of 6 are %v", p.hits)
	}
}

func tableOf(rows ...[]float64) table {
	var t table
	t.grow(len(rows[0]), len(rows))
	for slot, payoff := range slices.Concat(rows...) {
		t.fill(slot, payoff)
	}
	return t
}

func TestQoMaxVector(t *testing.T) {
	for _, c := range []struct {
		maxima [4]float64
		pulled int
	}{{[4]float64{5, 4, 6, 5}, 1}, {[4]float64{3, 4, 6, 3}, 0}} {
		p := NewQoMaxSDA(policytest.Setup(2, 1), 0.5).(*qomax)
		study := policytest.NewStudy(p, 2, 100, 1)
		p.round = 7
		p.tables[0] = tableOf([]float64{9, 1, 2, 3, 1, 2, 4}, []float64{8, 2, 1, 5, 2, 1, 3}, []float64{9, 3, 3, 1, 2, 2, 1}, []float64{7, 1, 6, 2, 1, 1, 2})
		var rows [][]float64
		for _, maximum := range c.maxima {
			rows = append(rows, []float64{0, 1, maximum, 2, 0, 1})
		}
		p.tables[1] = tableOf(rows...)
		p.Plan(0, 0)
		p.Plan(1, 0)
		policytest.Near(t, "the leader's QoMax", p.qomaxOf(&p.tables[0], 4, 7), 8.5, 0)
		policytest.Near(t, "that of its last six columns", p.qomaxOf(&p.tables[0], 4, 6), 4.5, 0)
		p.Decide()
		study.Run([]policytest.Arm{policytest.Constant(0), policytest.Constant(0)}, 4)
		if study.Pulls[c.pulled] != 4 || p.round != 9 {
			t.Errorf("row maxima %v: pulls are %v in round %d, want a round of 4 on arm %d", c.maxima, study.Pulls, p.round, c.pulled)
		}
	}
}

func TestQoMaxWarmsUpAndKeepsTheLeadersTableTheLargest(t *testing.T) {
	for n, want := range []int{1, 2, 3, 3, 3, 4, 4, 4, 5} {
		if got := rowsFor(n + 1); got != want {
			t.Errorf("%d columns have %d rows, want %d", n+1, got, want)
		}
	}
	p := NewQoMaxSDA(policytest.Setup(3, 1), 0.5).(*qomax)
	study := policytest.NewStudy(p, 3, 5000, 1)
	arms := []policytest.Arm{policytest.Normal(0, 1), policytest.Normal(0, 1.1), policytest.Normal(0.1, 1)}
	study.Run(arms, 72)
	study.WantPulls(t, 24, 24, 24)
	for range 5000 {
		study.Run(arms, 1)
		if len(p.tables[p.leader].rows) != p.mostRows() {
			t.Fatalf("round %d: the leader has %d rows and another %d", p.round, len(p.tables[p.leader].rows), p.mostRows())
		}
	}
}

func TestMaxMedianVector(t *testing.T) {
	study := policytest.NewStudy(NewMaxMedian(policytest.Setup(3, 1)), 3, 100, 1)
	study.Feed([]float64{9, 4, 3, 2, 1}, []float64{5, 1}, []float64{8, 6, 2, 1})
	study.WantScores(t, 3, 5, 6)
	study.Policy.(*maxMedian).randomAt = math.Inf(1)
	study.WantChoice(t, 2)
}

func TestMaxUCBVector(t *testing.T) {
	study := policytest.NewStudy(NewMaxUCB(policytest.Setup(3, 1), 0.5, policy.Bounds{}), 3, 100, 1)
	study.Feed([]float64{10, 6, 7, 8}, []float64{7}, []float64{0, 9})
	study.WantScores(t, 1.0676, 1.7810, 1.1703)
	study.WantChoice(t, 1)
	study.Issue(1, 1)
	study.WantScores(t, 1.0754, 1.0017, 1.2017)
	study.WantChoice(t, 2)
}

func TestMaxSearchVector(t *testing.T) {
	p := NewMaxSearch(policytest.Setup(3, 1)).(*maxSearch)
	study := policytest.NewStudy(p, 3, 100, 1)
	study.Feed([]float64{7, 8, 9, 8}, []float64{1, 4, 7}, []float64{5, 5, 6})
	study.WantChoice(t, 1)
	for arm, want := range []float64{0.9861, 5.7233, 0.2293} {
		policytest.Near(t, "index", math.Exp(p.Score(arm)), want, 5e-5)
	}
}
