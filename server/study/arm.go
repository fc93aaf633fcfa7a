package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

type arm struct {
	spec.Arm
	tally
	number int
	family int // the number of the first arm of its grid
	slots  int
	need   *need
	search *rangeSearch // set in the first arm of a grid only; see searchOf

	// The extremes of its values, and the best that is confirmed, as payoffs.
	top, bottom, topConfirmed float64
	// The time of its proper pulls, had they run on a worker of average speed.
	evenSeconds        float64
	improvements       int64
	pullsAtImprovement int64
	// Errors since the study last resumed.
	recentErrors int64
	// Open leases that have been lost once, and twice.
	retries [maxTries - 1]int

	refuted  bool   // a value contradicted its grid's proof or bound
	doubted  bool   // a pull has left its value unconfirmed
	noWorker string // why no attached worker can run it
	deadly   bool   // it has only ever taken workers down
	aside    bool   // what the policy was last told
}

func newArms(described []spec.Arm) ([]arm, []*need) {
	arms := make([]arm, len(described))
	var needs []*need
	shared, families := map[string]*need{}, map[string]int{}
	for i, one := range described {
		wanted := needOf(one.Def)
		key := fmt.Sprintf("%q %d %g %t", wanted.labels, wanted.slots, wanted.timeout, wanted.external)
		if shared[key] == nil {
			shared[key] = wanted
		}
		if _, known := families[one.Family]; !known {
			families[one.Family] = i
		}
		arms[i] = arm{
			Arm: one, number: i, family: families[one.Family], slots: spec.Slots(one.Def), need: shared[key],
			top: math.Inf(-1), bottom: math.Inf(1), topConfirmed: math.Inf(-1),
		}
		if !arms[i].Dropped && !shared[key].live {
			shared[key].live = true
			needs = append(needs, shared[key])
		}
	}
	return arms, needs
}

// addValue takes NaN for none.
func (a *arm) addValue(value, sign float64, confirmed bool) {
	payoff := sign * value
	if confirmed && payoff > a.topConfirmed {
		a.topConfirmed = payoff
	}
	if payoff > a.top {
		a.top = payoff
	}
	if payoff < a.bottom {
		a.bottom = payoff
	}
}

func (a *arm) hasValue() bool { return a.top >= a.bottom }

// bestOf gives an arm's best among the values that could be the study's, and a better one that is
// unconfirmed. Either may be nil.
func (in *instance) bestOf(a *arm) (best, unconfirmed *float64) {
	counted := a.topConfirmed
	if in.takesFallback(a.Def) && a.top <= in.payoffOf(in.fallback) {
		counted = a.top
	}
	if !math.IsInf(counted, -1) {
		best = new(in.sign * counted)
	}
	if a.top > counted {
		unconfirmed = new(in.sign * a.top)
	}
	return best, unconfirmed
}

// meanSeconds is zero until a pull has run properly: errors say little about how long one takes.
func (a *arm) meanSeconds() float64 {
	if a.proper() == 0 {
		return 0
	}
	return max(a.evenSeconds/float64(a.proper()), leastCost)
}

// armsOfSameProgram lists the arms of a grid that a worker cannot start where it cannot start this one.
func (s *stored) armsOfSameProgram(a *arm) (numbers []int) {
	programs := func(a *arm) []string {
		named := []string{a.Def.GetSolver(), a.Def.GetEnv()["PATH"]}
		for _, command := range []string{a.Def.GetCommand(), a.Def.GetResident(), a.Def.GetCheck()} {
			words, _ := spec.Words(command) // The spec is valid.
			named = append(named, words[:min(1, len(words))]...)
		}
		for i, text := range named {
			named[i] = spec.Fill(text, spec.Values{Params: a.Def.GetParams()})
		}
		return named
	}
	refused := programs(a)
	for i := range s.arms {
		if other := &s.arms[i]; other.family == a.family && slices.Equal(programs(other), refused) {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// whyAside is empty for an arm that may get pulls.
func (s *stored) whyAside(a *arm) string {
	switch {
	case a.Dropped:
		return "dropped from the portfolio"
	case a.deadly:
		return "its pulls take their worker down"
	case a.noWorker != "":
		return a.noWorker
	case a.Improver && s.Best() == nil && !s.IsSet():
		return "waits for a first solution"
	}
	return ""
}

func (s *stored) tellPolicyOfAllArms() {
	for i := range s.arms {
		s.tellPolicyAside(i)
	}
}

func (s *stored) tellPolicyAside(number int) {
	a := &s.arms[number]
	if aside := s.whyAside(a) != ""; aside != a.aside {
		a.aside = aside
		s.policy.SetAside(number, aside)
	}
}

// tally sums the pulls of an arm or a study.
type tally struct {
	pulls                                        int64 // all but the interrupted
	ok, noSolution, stopped, errors, interrupted int64
	compute                                      float64
	// cost is in the unit that the budget counts, and interruptedCompute is the compute outside it.
	cost, interruptedCompute  float64
	properCompute, properCost float64 // of the pulls that did not fail
}

func (t *tally) add(outcome jackpotv1.Outcome, compute, cost float64) {
	t.pulls++
	t.compute += compute
	t.cost += cost
	switch outcome {
	case jackpotv1.Outcome_OUTCOME_OK:
		t.ok++
	case jackpotv1.Outcome_OUTCOME_NO_SOLUTION:
		t.noSolution++
	case jackpotv1.Outcome_OUTCOME_STOPPED:
		t.stopped++
	default:
		t.errors++
		return
	}
	t.properCompute += compute
	t.properCost += cost
}

func (t *tally) addInterrupted(compute float64) {
	t.interrupted++
	t.interruptedCompute += compute
	t.compute += compute
}

func (t *tally) merge(other *tally) {
	t.pulls += other.pulls
	t.ok += other.ok
	t.noSolution += other.noSolution
	t.stopped += other.stopped
	t.errors += other.errors
	t.interrupted += other.interrupted
	t.compute += other.compute
	t.cost += other.cost
	t.properCompute += other.properCompute
	t.properCost += other.properCost
}

// since returns the counts and the compute that were added to an earlier tally.
func (t *tally) since(earlier *tally) tally {
	return tally{
		pulls: t.pulls - earlier.pulls, ok: t.ok - earlier.ok, noSolution: t.noSolution - earlier.noSolution, stopped: t.stopped - earlier.stopped,
		errors: t.errors - earlier.errors, interrupted: t.interrupted - earlier.interrupted, compute: t.compute - earlier.compute,
	}
}

func (t *tally) proper() int64 { return t.ok + t.noSolution + t.stopped }

func (t *tally) meanProperCost() float64 { return t.properCost / float64(max(1, t.proper())) }

func (t *tally) counts() *jackpotv1.Counts {
	return &jackpotv1.Counts{Ok: t.ok, NoSolution: t.noSolution, Error: t.errors, Interrupted: t.interrupted, Stopped: t.stopped}
}
