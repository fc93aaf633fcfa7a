package lengths_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/ladder"
	"github.com/jackpot-search/jackpot/policy/lengths"
)

// with changes the runs of a solver.
func (s solver) with(change func(run *script)) solver {
	draw := s.draw
	s.draw = func(w *world) script {
		run := draw(w)
		change(&run)
		return run
	}
	return s
}

func (s solver) endingAt(seconds float64) solver {
	return s.with(func(run *script) { run.end = seconds })
}

func TestWithoutTimedArmsItIsTheInnerPolicy(t *testing.T) {
	setup := policy.Setup{Arms: make([]policy.Arm, 3), Rand: rand.New(rand.NewPCG(1, 1))}
	if inner := ladder.New(setup); lengths.New(setup, inner) != inner {
		t.Error("the ladder was wrapped")
	}
}

func TestQuickPullsAreTheLaddersExactly(t *testing.T) {
	for _, slots := range []int{1, 4} {
		w := world{slots: slots, solvers: []solver{stuck(0).endingAt(15), climbing(-20).endingAt(8), silent(0.5, 3)}}
		wrapped := w.play(t, 1)
		w.plain = true
		if !slices.EqualFunc(wrapped.pulls, w.play(t, 1).pulls, func(a, b *pull) bool { return a.arm == b.arm && a.ended == b.ended }) {
			t.Errorf("on %d slots the pulls differ:%v", slots, wrapped)
		}
	}
}

func TestEveryArmStartsAndTheBestGetsOneLongRun(t *testing.T) {
	for _, slots := range []int{1, 2, 8} {
		w := world{slots: slots, solvers: []solver{climbing(0), climbing(30), climbing(-10), climbing(5)}}
		w.always(t, "all start, and the best runs for two thirds of the time", func(w *world) bool {
			return min(w.longest(0), w.longest(2), w.longest(3)) > 0 && w.longest(1) > 0.66 && w.share(1) > 0.7
		})
	}
}

func TestALoneClimberIsLeftAlone(t *testing.T) {
	world{solvers: []solver{climbing(0)}}.always(t, "there is one pull", func(w *world) bool { return len(w.pulls) == 1 })
}

func TestALoneRunOutlivesAStall(t *testing.T) {
	stalling := climbing(0).with(func(run *script) { run.curve = upTo(run.curve, 0.2*span) })
	world{solvers: []solver{stalling}}.always(t, "there is one pull", func(w *world) bool { return len(w.pulls) == 1 })
}

func TestARunThatEndedEarlySaysNothingOfOneThatGoesOn(t *testing.T) {
	for name, first := range map[string]solver{"with a value": climbing(0).endingAt(80), "without": timed(func(*world) script { return script{end: 80} })} {
		once := timed(func(w *world) script {
			if len(w.pulls) == 0 {
				return first.draw(w)
			}
			return climbing(0).draw(w)
		})
		world{solvers: []solver{once}}.always(t, "after an end "+name+", the second pull is the last", func(w *world) bool { return len(w.pulls) == 2 })
	}
}

func TestAToldArmThatShowsOnlyItsResultIsJudgedByIt(t *testing.T) {
	told := timed(func(w *world) script {
		return script{resultAtEnd: true, curve: []policy.Point{{Payoff: 100 + w.random.NormFloat64()}}}
	})
	told.Told = true
	w := world{solvers: []solver{told, climbing(0).endingAt(70)}}
	w.always(t, "it has most of the time", func(w *world) bool { return w.share(0) > 0.7 })
}

func TestStuckRunsAreRestarted(t *testing.T) {
	for _, slots := range []int{1, 8} {
		world{slots: slots, solvers: []solver{stuck(0), stuck(1)}}.always(t, "there are many restarts", func(w *world) bool {
			return w.count(wasStopped) > 30*w.slots
		})
	}
}

func TestWhereEarlyValuesTellOnlyTheLosersAreStopped(t *testing.T) {
	const end = 25
	telling := timed(func(w *world) script {
		luck := w.random.NormFloat64()
		return script{curve: curveOf(0.1, func(age float64) float64 { return luck + 2*math.Log(age) }), end: end}
	})
	for _, delay := range []float64{0, 2} {
		w := world{delay: delay, solvers: []solver{telling}}
		w.always(t, "twice as many runs start as could end, and none that would have won is stopped", func(w *world) bool {
			return len(w.pulls) > 2*span/end && w.count(func(p *pull) bool {
				whole := upTo(p.curve, end)
				return p.stopped && whole[len(whole)-1].Payoff > w.best
			}) == 0
		})
	}
}

func TestASolverWithoutASeedIsNotRestarted(t *testing.T) {
	same := timed(func(*world) script { return script{curve: []policy.Point{{Seconds: 1, Payoff: 7}}, end: never} })
	world{solvers: []solver{same}}.always(t, "it is tried at most twice", func(w *world) bool { return len(w.pulls) <= 2 })
}

func TestAnArmThatStartsWorstGetsALongTurn(t *testing.T) {
	late := climbing(0).with(func(run *script) {
		for i, point := range run.curve {
			if run.curve[i].Payoff -= 5; point.Seconds > 120 {
				run.curve[i].Payoff += 20
			}
		}
	})
	w := world{solvers: []solver{climbing(0).endingAt(200), late.endingAt(200), climbing(-50).endingAt(200)}}
	w.always(t, "the late arm runs to its end", func(w *world) bool { return w.longest(1) > 0.19 })
}

func TestSilentPullsAreLeftToFinish(t *testing.T) {
	five := slices.Repeat([]solver{silent(0, 0.3*span)}, 5)
	world{solvers: five}.always(t, "three finish", func(w *world) bool { return w.count(hasEnded) == 3 })
	world{solvers: []solver{silent(0, 0.9*span)}}.always(t, "it finishes", func(w *world) bool { return w.count(hasEnded) == 1 })
	world{solvers: []solver{silent(0, 0.3*span), stuck(10)}}.always(t, "no silent pull is stopped", func(w *world) bool {
		return w.share(0) > 0.29 && w.count(func(p *pull) bool { return p.arm == 0 && p.stopped }) == 0
	})
}

func TestFragileRunsKeepTheirValue(t *testing.T) {
	fragile := func(s solver) solver { return s.with(func(run *script) { run.fragile = true }) }
	w := world{solvers: slices.Repeat([]solver{fragile(stuck(0)).endingAt(0.6 * span)}, 3)}
	w.always(t, "one finishes", func(w *world) bool { return w.best > policy.NoSolution })
	w = world{solvers: []solver{fragile(climbing(0)), fragile(climbing(1))}}
	w.always(t, "both start", func(w *world) bool { return min(w.share(0), w.share(1)) > 0 })
}

func TestARunThatClosesInOnAProofGoesOn(t *testing.T) {
	proving := func(pace float64) solver {
		return stuck(0).endingAt(0.7 * span).with(func(run *script) {
			for age := 1.0; age < span; age += 5 {
				run.bounds = append(run.bounds, policy.Point{Seconds: age, Payoff: 100 - pace*age})
			}
		})
	}
	world{solvers: []solver{proving(0.15), proving(0.15)}}.always(t, "the first finishes", func(w *world) bool { return w.pulls[0].ended })
	world{solvers: []solver{proving(0.01), proving(0.01)}}.always(t, "the first is stopped", func(w *world) bool { return w.pulls[0].stopped })
}

func TestQuickAndLongArmsShareByWhoLeads(t *testing.T) {
	for _, slots := range []int{1, 4} {
		world{slots: slots, solvers: []solver{silent(100, 1), stuck(0)}}.always(t, "the quick arm has most, untouched", func(w *world) bool {
			return w.share(0) > 0.6 && w.count(func(p *pull) bool { return p.arm == 0 && p.stopped }) == 0
		})
		world{slots: slots, solvers: []solver{silent(0, 1), climbing(0)}}.always(t, "the long arm has most", func(w *world) bool {
			return w.share(0) > 0.02 && w.longest(1) > 0.6
		})
	}
}

func TestAStalledImproverStartsAgainFromTheBest(t *testing.T) {
	improver := timed(func(w *world) script {
		return script{curve: []policy.Point{{Seconds: 1, Payoff: w.best}, {Seconds: 5, Payoff: w.best + 1}}, end: never}
	})
	improver.Improver = true
	world{solvers: []solver{stuck(0), improver}}.always(t, "it is restarted, and has most", func(w *world) bool {
		return w.count(func(p *pull) bool { return p.arm == 1 && p.stopped }) >= 4 && w.share(1) > 0.5
	})
}

func TestALargeGridLeavesTimeForALongRun(t *testing.T) {
	var solvers []solver
	for i := range 200 {
		solvers = append(solvers, climbing(float64(i%20)))
	}
	world{solvers: solvers}.always(t, "many start, and one runs for half the time", func(w *world) bool {
		return len(w.pulls) >= 15 && w.count(func(p *pull) bool { return p.seconds > span/2 }) == 1
	})
}

func TestToldArmsGetATrialAndThenTheRest(t *testing.T) {
	told := func(s solver) solver { s.Told = true; return s }
	for _, slots := range []int{1, 4} {
		w := world{slots: slots, solvers: []solver{told(climbing(0)), told(climbing(20))}}
		w.always(t, "the better one is told most of the time", func(w *world) bool { return w.longest(0) > 0 && w.longest(1) > 0.6 })
	}
}

func TestSatisfyGivesEveryArmShortAndLongRuns(t *testing.T) {
	searching := timed(func(*world) script { return script{end: never} })
	told := searching
	told.Told = true
	for _, slots := range []int{1, 3, 8} {
		w := world{slots: slots, satisfy: true, solvers: []solver{searching, searching, told}}
		w.always(t, "each has short runs late in the study, and a long one", func(w *world) bool {
			for arm := range w.solvers {
				short := w.count(func(p *pull) bool { return p.arm == arm && p.seconds < 3 && p.start > span/10 })
				if short < 5 || w.longest(arm) < 0.06*math.Sqrt(float64(slots)) {
					return false
				}
			}
			return true
		})
	}
}

// Any mix of arms plays to its end, and the promises about quick and silent pulls hold in it.
func TestAnyMixKeepsThePromises(t *testing.T) {
	failing := timed(func(*world) script { return script{end: 40} })
	kinds := []solver{silent(0, 9), stuck(0).endingAt(12), silent(1, 150), failing, climbing(-50), climbing(-45).endingAt(90), stuck(0)}
	const leftAlone = 4 // The first kinds.
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		w := world{slots: 1 + 2*random.IntN(2)}
		var drawn []int
		for arm := range 1 + random.IntN(6) {
			drawn = append(drawn, random.IntN(len(kinds)))
			s := kinds[drawn[arm]]
			if drawn[arm] >= leftAlone {
				s.Told, s.Improver = random.IntN(4) == 0, arm > 0 && drawn[0] != 3 && random.IntN(4) == 0
			}
			w.solvers = append(w.solvers, s)
		}
		played := w.play(t, seed)
		if played.count(func(p *pull) bool { return p.stopped && (drawn[p.arm] < leftAlone || w.solvers[p.arm].Told) }) > 0 {
			t.Errorf("seed %d stopped what it should not, among %v:%v", seed, drawn, played)
		}
		for arm := range drawn {
			if played.share(arm) == 0 {
				t.Errorf("seed %d never started arm %d of %v:%v", seed, arm, drawn, played)
			}
		}
	}
}

func TestOnAFleetASlowStarterKeepsOneRun(t *testing.T) {
	slowStarter := timed(func(w *world) script {
		luck := w.random.NormFloat64()
		return script{curve: []policy.Point{{Seconds: 1, Payoff: luck - 100}, {Seconds: 0.9 * span, Payoff: luck + 1000}}, end: never}
	})
	w := world{slots: 8, solvers: []solver{climbing(30), slowStarter, climbing(0)}}
	w.always(t, "it runs to the end, and the early leader has most slots", func(w *world) bool { return w.longest(1) > 0.99 && w.share(0) > 0.5 })
}
