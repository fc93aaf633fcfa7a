package meanbandit

import (
	"math"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

var unit = policy.Bounds{High: 1}

func constants(payoffs ...float64) (arms []policytest.Arm) {
	for _, payoff := range payoffs {
		arms = append(arms, policytest.Constant(payoff))
	}
	return arms
}

func repeated(payoff float64, count int) []float64 { return slices.Repeat([]float64{payoff}, count) }

func wantRecommended(t *testing.T, study *policytest.Study, arm int, certified bool) {
	t.Helper()
	if got := study.Recommendation(); got.Arm != arm || got.Certified != certified {
		t.Errorf("recommends %+v, want arm %d with certified %v", got, arm, certified)
	}
}

func TestFollowTheLeaderVector(t *testing.T) {
	study := policytest.NewStudy(NewFollowTheLeader(policytest.Setup(2, 1), unit), 2, 100, 1)
	for round, payoffs := range [][]float64{{0.2, 0.6}, {0.9, 0.4}, {0.1, 0.5}} {
		study.Run(constants(payoffs...), 2)
		wantRecommended(t, study, []int{1, 0, 1}[round], false)
	}
	study.Feed([]float64{1, 1, 1})
	wantRecommended(t, study, 1, false)
}

func TestRoundsCountPullsInTheOrderOfIssue(t *testing.T) {
	p := NewFollowTheLeader(policytest.Setup(1, 1), unit).(*followTheLeader)
	study := policytest.NewStudy(p, 1, 100, 1)
	slow, lost, quick := study.Issue(0, 1), study.Issue(0, 1), study.Issue(0, 2)
	for _, step := range []struct {
		event   func()
		counted int64
	}{
		{func() { study.Observe(quick, 1, 1) }, 0},
		{func() { study.Observe(slow, 0) }, 1},
		{func() { study.Abandon(lost) }, 3},
	} {
		if step.event(); p.learned[0].Pulls != step.counted {
			t.Errorf("counted %d pulls, want %d", p.learned[0].Pulls, step.counted)
		}
	}
}

func TestExploreThenExploitVector(t *testing.T) {
	study := policytest.NewStudy(NewExploreThenExploit(policytest.Setup(3, 1), unit), 3, 24, 1)
	study.Feed([]float64{0.2, 0.9, 0.4, 0.5}, []float64{0.6, 0.6, 0.7, 0.5}, []float64{1, 0, 0.1, 0.1})
	study.Run(constants(1, 0, 1), 12)
	study.WantPulls(t, 4, 16, 4)
	wantRecommended(t, study, 1, false)

	study = policytest.NewStudy(NewExploreThenExploit(policytest.Setup(10, 1), unit), 10, 1000, 1)
	study.Run(constants(repeated(0.5, 10)...), 1000)
	study.WantPulls(t, 802, 22, 22, 22, 22, 22, 22, 22, 22, 22)
}

func TestExploreThenExploitChoosesAgainWhenAnEstimateGrows(t *testing.T) {
	study := policytest.NewStudy(NewExploreThenExploit(policytest.Setup(2, 1), unit), 2, 2, 1)
	study.Feed([]float64{1}, []float64{0})
	study.Policy.SetHorizon(policy.Horizon{Pulls: 2000})
	study.Run(constants(0.4, 0.6), 1998)
	study.WantPulls(t, 100, 1900)
}

func TestSuccessiveEliminationVector(t *testing.T) {
	p := NewSuccessiveElimination(policytest.Setup(3, 1), 8, unit).(*successiveElimination)
	study := policytest.NewStudy(p, 3, 10000, 1)
	arms := constants(0.95, 0.5, 0.05)
	study.Run(arms, 300)
	study.WantPulls(t, 100, 100, 100)
	policytest.Near(t, "radius at 100", p.radius(8, 100), 0.8584, 5e-5)
	policytest.Near(t, "radius at 400", p.radius(8, 400), 0.4292, 5e-5)
	// The radius falls below 0.45 at 364 pulls, and below 0.225 at 1456.
	study.Run(arms, 800+364-300)
	study.WantPulls(t, 400, 400, 364)
	study.WantChoice(t, 0)
	study.Run(arms, 10000-1164)
	study.WantPulls(t, 8180, 1456, 364)
	wantRecommended(t, study, 0, false)
}

func TestUCBVector(t *testing.T) {
	study := policytest.NewStudy(NewUCB(policytest.Setup(3, 1), 8, unit), 3, 1000, 1)
	study.Feed(repeated(0.9, 40), repeated(0.5, 20), repeated(0.2, 25))
	study.WantScores(t, 2.0754, 2.1623, 1.6868)
	study.WantChoice(t, 1)
	study.Issue(1, 10)
	study.WantScores(t, 2.0754, 1.8572)
	study.WantChoice(t, 0)
}

func TestPullsNeeded(t *testing.T) {
	for want, p := range map[int64]policy.Recommender{
		11_990:    NewNaivePAC(policytest.Setup(10, 1), 0.1, 0.05, unit),
		60:        NewNaivePAC(policytest.Setup(3, 1), 0.5, 0.5, unit),
		1_486_689: NewMedianElimination(policytest.Setup(10, 1), 0.1, 0.05, unit),
		1877:      NewMedianElimination(policytest.Setup(3, 1), 0.8, 0.5, unit),
	} {
		if got := p.PullsNeeded(); got != want {
			t.Errorf("needs %d pulls, want %d", got, want)
		}
	}
}

func startNaivePAC(bounds policy.Bounds) *policytest.Study {
	return policytest.NewStudy(NewNaivePAC(policytest.Setup(3, 1), 0.5, 0.5, bounds), 3, 1000, 1)
}

func TestNaivePACVector(t *testing.T) {
	study, arms := startNaivePAC(unit), constants(0.5, 0.6, 0.3)
	study.Run(arms, 59)
	wantRecommended(t, study, 1, false)
	study.Run(arms, 900)
	study.WantPulls(t, 20, 20, 20)
	wantRecommended(t, study, 1, true)
	got := study.Recommendation()
	policytest.Near(t, "mean", got.Mean, 0.6, 1e-12)
	policytest.Near(t, "half the interval", (got.High-got.Low)/2, math.Sqrt(math.Log(12)/40), 1e-12)
}

func TestCertificateNeedsBoundsThatHold(t *testing.T) {
	for name, c := range map[string]struct {
		bounds    policy.Bounds
		third     float64
		certified bool
	}{
		"no bounds":           {policy.Bounds{}, 0.3, false},
		"a value outside":     {unit, -0.1, false},
		"an arm never solves": {unit, policy.NoSolution, true},
	} {
		t.Run(name, func(t *testing.T) {
			study := startNaivePAC(c.bounds)
			if study.Run(constants(0.5, 0.6, c.third), 60); !study.Finished() {
				t.Error("did not finish")
			}
			wantRecommended(t, study, 1, c.certified)
		})
	}
}

func TestPACWaitsForALateArmAndSpendsNothingMeanwhile(t *testing.T) {
	study, arms := startNaivePAC(unit), constants(0.5, 0.6, 0.9)
	study.SetAside(2, true)
	study.Run(arms, 40)
	if choice, found := study.Policy.Choose(study.Ready); found || study.Finished() || !study.Policy.(policy.Recommender).Awaits(2) {
		t.Fatalf("it does not wait for arm 2, and chose %+v, %v", choice, found)
	}
	study.SetAside(2, false)
	study.Run(arms, 100)
	study.WantPulls(t, 20, 20, 20)
	wantRecommended(t, study, 2, true)
}

func TestAbandonedPullsVoidACertificateThatTheyCouldHaveChanged(t *testing.T) {
	for _, c := range []struct {
		arm, abandoned int
		certified      bool
	}{{1, 3, true}, {1, 5, false}, {0, 3, true}, {0, 5, false}, {2, 15, true}} {
		study := startNaivePAC(unit)
		study.Abandon(study.Issue(c.arm, c.abandoned))
		study.Run(constants(0.7, 0.9, 0), 100)
		study.WantPulls(t, 20, 20, 20)
		if got := study.Recommendation(); got.Arm != 1 || got.Certified != c.certified {
			t.Errorf("%+v: recommends %+v", c, got)
		}
	}
}

func TestPACLeavesDroppedArmsOut(t *testing.T) {
	for _, build := range []func(policy.Setup, float64, float64, policy.Bounds) policy.Recommender{NewNaivePAC, NewMedianElimination} {
		setup := policytest.Setup(3, 1)
		setup.Arms[0].Dropped, setup.Arms[0].Improver = true, true
		p := build(setup, 0.8, 0.5, unit)
		if got, want := p.PullsNeeded(), build(policytest.Setup(2, 1), 0.8, 0.5, unit).PullsNeeded(); got != want {
			t.Errorf("needs %d pulls, want %d", got, want)
		}
		study := policytest.NewStudy(p, 3, 1e4, 1)
		study.SetAside(0, true)
		study.Feed(repeated(7, 1000))
		study.Run(constants(7, 0.2, 0.4), 1e4)
		wantRecommended(t, study, 2, true)
	}
}

func TestAFleetThatLeavesDecidesNothing(t *testing.T) {
	study := startNaivePAC(unit)
	study.Feed(repeated(0.1, 20))
	for _, aside := range []bool{true, false} {
		for arm := range 3 {
			study.SetAside(2-arm, aside)
		}
	}
	study.Run(constants(0.1, 0.2, 0.9), 100)
	wantRecommended(t, study, 2, true)
}

func TestMedianEliminationVector(t *testing.T) {
	p := NewMedianElimination(policytest.Setup(5, 1), 0.8, 0.5, unit).(*pac)
	study := policytest.NewStudy(p, 5, 1e6, 1)
	study.Run(constants(0.5, 0.7, 0.5, 0.5, 0.2), 5*249)
	if !slices.Equal(p.eliminated, []bool{false, false, false, true, true}) {
		t.Errorf("eliminated %v", p.eliminated)
	}
	// Later phases forget that arm 1 led the first.
	study.Run(constants(0.5, 0.49, 0.5, 1, 1), 1e6)
	study.WantPulls(t, 249+565+1224, 249+565, 249+565+1224, 249, 249)
	wantRecommended(t, study, 0, true)
}

func TestAFailureCountsAsTheWorstPayoff(t *testing.T) {
	study := policytest.NewStudy(NewFollowTheLeader(policytest.Setup(2, 1), policy.Bounds{Low: -10, High: 10}), 2, 100, 1)
	study.Feed([]float64{10, policy.NoSolution, policy.NoSolution, 10}, []float64{8, 8, 8, policy.NoSolution})
	wantRecommended(t, study, 1, false)
	policytest.Near(t, "mean", study.Recommendation().Mean, 3.5, 1e-12)
}
