package catalog_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// Arm 2 is far the best, by its mean and by its tail.
var unequalArms = []policytest.Arm{policytest.Normal(-1000, 1), policytest.Normal(-1010, 1), policytest.Normal(-900, 5)}

// evenPolicies give every arm the same pulls by design, within the budgets used here.
var evenPolicies = []string{"round-robin", "follow-the-leader", "naive-pac", "median-elimination"}

// drawsAhead are the policies that keep random numbers between choices, which a replay cannot restore.
var drawsAhead = []string{"max-median"}

// subject is the policy under test.
type subject struct {
	*testing.T
	name string
}

func (s subject) start(arms, budget int) *policytest.Study {
	return policytest.NewStudy(build(s, s.name, nil, policytest.Setup(arms, 1)), arms, budget, 1)
}

// wantFavoured checks that the policy recommends an arm and, unless it is even, pulled it most.
func (s subject) wantFavoured(study *policytest.Study, arm int) {
	s.Helper()
	if _, recommends := study.Policy.(policy.Recommender); recommends && study.Recommendation().Arm != arm {
		s.Errorf("recommends %+v, want arm %d", study.Recommendation(), arm)
	}
	others := slices.Delete(slices.Clone(study.Pulls), arm, arm+1)
	if !slices.Contains(evenPolicies, s.name) && study.Pulls[arm] < slices.Max(others)*3/2 {
		s.Errorf("pulls are %v, want far the most on arm %d", study.Pulls, arm)
	}
}

func checkRecommendation(t *testing.T, study *policytest.Study) {
	t.Helper()
	if _, recommends := study.Policy.(policy.Recommender); !recommends {
		return
	}
	r := study.Recommendation()
	if ordered := r.Low <= r.Mean && r.Mean <= r.High; !ordered || math.IsInf(r.High-r.Low, 0) || r.Certified && !study.Finished() {
		t.Errorf("recommends %+v", r)
	}
}

func TestConformance(t *testing.T) {
	checks := map[string]func(subject){
		"awkward payoffs":                    awkwardPayoffs,
		"finds a clear winner":               findsAClearWinner,
		"a grid":                             findsTheWinnerOfAGrid,
		"an improver":                        triesEveryArmBesideAnImprover,
		"an arm without solutions":           avoidsAnArmWithoutSolutions,
		"same seed":                          sameSeedGivesSameChoices,
		"no ready arm":                       reportsThatNoArmIsReady,
		"many workers":                       spreadsManyWorkers,
		"lost pulls":                         survivesLostPulls,
		"an arm set aside":                   doesNotWaitForAnArmSetAside,
		"an arm added":                       triesAnAddedArm,
		"an estimated horizon":               followsAnEstimatedHorizon,
		"batches":                            batchesQuickPulls,
		"an unruly fleet":                    servesAnUnrulyFleet,
		"a restart":                          rebuildsItsStateFromAReplay,
		"a history that another policy made": takesOverAnotherPolicysHistory,
	}
	for _, entry := range catalog.All() {
		for name, check := range checks {
			t.Run(entry.Name+"/"+name, func(t *testing.T) { check(subject{t, entry.Name}) })
		}
	}
}

func awkwardPayoffs(s subject) {
	nothing := policytest.Constant(policy.NoSolution)
	for name, arms := range map[string][]policytest.Arm{
		"one arm":       {policytest.Normal(0, 1)},
		"all tied":      {policytest.Constant(0.1), policytest.Constant(0.1), policytest.Constant(0.1)},
		"constant":      {policytest.Constant(-3), policytest.Constant(0), policytest.Constant(-1)},
		"two values":    policytest.Coins(0.5, 0.5, 0.01),
		"no solutions":  {nothing, nothing, nothing},
		"huge and tiny": {policytest.Normal(0, 1e19), policytest.Normal(0, 1e-160), policytest.Normal(9e19, 1)},
	} {
		for _, budget := range []int{1, 7, 600} {
			study := s.start(len(arms), budget)
			study.Run(arms, budget)
			checkRecommendation(s.T, study)
			if budget == 600 && slices.Min(study.Pulls) == 0 {
				s.Errorf("%s: pulls are %v", name, study.Pulls)
			}
			if _, recommends := study.Policy.(policy.Recommender); recommends && (study.Recommendation().Arm < 0) != (name == "no solutions") {
				s.Errorf("%s: recommends %+v", name, study.Recommendation())
			}
		}
	}
}

func findsAClearWinner(s subject) {
	study := s.start(3, 3000)
	study.Run(unequalArms, 3000)
	s.wantFavoured(study, 2)
}

func findsTheWinnerOfAGrid(s subject) {
	arms := slices.Repeat([]policytest.Arm{policytest.Normal(-1000, 1)}, len(fleetArms))
	arms[4] = policytest.Normal(-900, 5)
	study := policytest.NewStudy(build(s, s.name, nil, fleetSetup(1)), len(arms), 6000, 1)
	study.RunBatches(arms, 6000, 100)
	s.wantFavoured(study, 4)
}

func triesEveryArmBesideAnImprover(s subject) {
	setup, best := policytest.Setup(4, 1), 0.0
	setup.Arms[3].Improver = true
	arms := append(slices.Clone(unequalArms), func(*rand.Rand) float64 { best++; return best })
	study := policytest.NewStudy(build(s, s.name, nil, setup), 4, 1000, 1)
	study.SetAside(3, true)
	study.Run(arms, 1)
	study.SetAside(3, false)
	if study.Run(arms, 3); slices.Min(study.Pulls) == 0 {
		s.Errorf("the first pulls are %v", study.Pulls)
	}
	study.Run(arms, 996)
	if _, recommends := study.Policy.(policy.Recommender); recommends && study.Recommendation().Certified {
		s.Errorf("certifies %+v", study.Recommendation())
	}
}

func avoidsAnArmWithoutSolutions(s subject) {
	study := s.start(2, 20_000)
	study.RunBatches([]policytest.Arm{policytest.Constant(policy.NoSolution), policytest.Normal(-50, 1)}, 20_000, 100)
	s.wantFavoured(study, 1)
}

func sameSeedGivesSameChoices(s subject) {
	a, b := s.start(3, 500), s.start(3, 500)
	arms := policytest.Coins(0.2, 0.2, 0.3)
	for pull := range 500 {
		a.Run(arms, 1)
		if b.Run(arms, 1); !slices.Equal(a.Pulls, b.Pulls) {
			s.Fatalf("pull %d differs", pull)
		}
	}
}

func reportsThatNoArmIsReady(s subject) {
	study := s.start(3, 500)
	for range 5 {
		if choice, ok := study.Policy.Choose(func(int) bool { return false }); ok {
			s.Errorf("chose %+v", choice)
		}
		study.Run(unequalArms, 100)
	}
}

func spreadsManyWorkers(s subject) {
	study := s.start(3, 1000)
	for range 900 {
		study.Issue(study.Choose().Arm, 1)
	}
	if slices.Min(study.Pulls) < 150 {
		s.Errorf("before any result, pulls are %v", study.Pulls)
	}
}

func survivesLostPulls(s subject) {
	study := s.start(3, 3000)
	for pull := 0; pull < 3000 && !study.Finished(); pull++ {
		study.Abandon(study.Issue(study.Choose().Arm, 1))
		study.Run(unequalArms, 1)
	}
	s.wantFavoured(study, 2)
}

func doesNotWaitForAnArmSetAside(s subject) {
	arms := append(slices.Clone(unequalArms), policytest.Normal(-990, 1))
	study := s.start(4, 3000)
	stranded := study.Issue(3, 1)
	study.SetAside(3, true)
	study.Run(arms, 2500)
	s.wantFavoured(study, 2)
	study.Abandon(stranded)
	study.SetAside(3, false)
	if study.Run(arms, 499); study.Pulls[3] == 0 {
		s.Errorf("the arm came back, and pulls are %v", study.Pulls)
	}
}

// An added arm means a new policy, and a history in which that arm has no pulls.
func triesAnAddedArm(s subject) {
	study := s.start(3, 3300)
	for pull := range 300 {
		study.Finish(study.Issue(pull%2, 1), unequalArms[pull%2])
	}
	study.Run(unequalArms, 3000)
	s.wantFavoured(study, 2)
}

func followsAnEstimatedHorizon(s subject) {
	study := s.start(3, 0)
	study.Policy.SetHorizon(policy.Horizon{})
	study.Run(unequalArms, 1)
	for pulls := 1; pulls < 2000; pulls *= 2 {
		study.Policy.SetHorizon(policy.Horizon{Pulls: int64(2 * pulls), Cost: float64(2 * pulls)})
		study.Run(unequalArms, pulls)
	}
	s.wantFavoured(study, 2)
}

func batchesQuickPulls(s subject) {
	const budget = 200_000
	study := s.start(3, budget)
	if decisions := study.RunBatches(unequalArms, budget, budget); decisions > budget/100 {
		s.Errorf("%d pulls took %d decisions", budget, decisions)
	}
	s.wantFavoured(study, 2)
}

func servesAnUnrulyFleet(s subject) {
	for seed := range uint64(10) {
		study := policytest.NewStudy(build(s, s.name, nil, fleetSetup(seed)), len(fleetArms), 5000, seed)
		runUnrulyFleet(s.T, study, seed)
		checkRecommendation(s.T, study)
	}
}

func rebuildsItsStateFromAReplay(s subject) {
	for seed := range uint64(15) {
		liveRandom, rebuiltRandom := rand.NewPCG(1, 1), rand.NewPCG(1, 1)
		setup := fleetSetup(seed)
		setup.Rand = rand.New(liveRandom)
		live := build(s, s.name, nil, setup)
		setup.Rand = rand.New(rebuiltRandom)
		rebuilt := build(s, s.name, nil, setup)

		study := policytest.NewStudy(mirror{live, rebuilt}, len(fleetArms), 5000, seed)
		runUnrulyFleet(s.T, study, seed)
		if liveAnswer, ok := live.(policy.Recommender); ok {
			want, _ := liveAnswer.Recommend()
			if got, _ := rebuilt.(policy.Recommender).Recommend(); got != want {
				s.Errorf("after a replay it recommends %+v, and before %+v", got, want)
			}
		}
		differing, surplus := 0, make([]int, len(fleetArms))
		for pull := 0; pull < 200 && !study.Finished(); pull++ {
			*rebuiltRandom = *liveRandom
			want := study.Choose()
			got, _ := rebuilt.Choose(study.Ready)
			if got != want {
				differing++
			}
			surplus[got.Arm]++
			surplus[want.Arm]--
			study.Finish(study.Issue(want.Arm, 1), fleetArms[want.Arm])
		}
		if differing > 0 && !slices.Contains(drawsAhead, s.name) || slices.Max(surplus) > 100 {
			s.Errorf("seed %d: after a replay %d of 200 choices differ, by arm %v", seed, differing, surplus)
		}
	}
}

func takesOverAnotherPolicysHistory(s subject) {
	for _, other := range []string{"round-robin", "max-median"} {
		setup := policytest.Setup(3, 1)
		successor := build(s, s.name, nil, setup)
		study := policytest.NewStudy(mirror{build(s, other, nil, setup), successor}, 3, 3000, 1)
		study.RunBatches(unequalArms, 600, 600)
		study.Policy = successor
		study.Run(unequalArms, 2400)
		s.wantFavoured(study, 2)
	}
}
