package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

// A recording is too short for a budget where one arm alone reaches its best with this chance.
const tooLikely = 0.9

var errNoValue = errors.New("no row has a value, so there is nothing to find")

// odds is the distribution of one trial's best payoff, as a step for each payoff, best first.
type odds []step

// step says that a trial misses payoff with the chance of missing the step before, times exp(logMiss).
type step struct{ payoff, logMiss float64 }

// oddsOf takes pulls that are sorted best first.
func oddsOf(pulls []Pull) odds {
	var steps odds
	reached := 0
	for i, pull := range pulls {
		if pull.Payoff > policy.NoSolution && (i+1 == len(pulls) || pulls[i+1].Payoff < pull.Payoff) {
			steps = append(steps, step{pull.Payoff, math.Log(float64(len(pulls)-i-1) / float64(len(pulls)-reached))})
			reached = i + 1
		}
	}
	return steps
}

// expectedBest is exact for any positive number of trials. Finding nothing pays worst.
func (o odds) expectedBest(trials, worst float64) float64 {
	const negligible = 1e-18
	gain, missed := 0.0, 1.0
	for _, step := range o {
		next := missed * math.Exp(trials*step.logMiss)
		gain += (missed - next) * (step.payoff - worst)
		if missed = next; missed < negligible {
			break
		}
	}
	return worst + gain
}

// oddsIfCut gives the odds of one of an arm's runs that is stopped at some age, and its mean seconds.
func (t *Trace) oddsIfCut(arm *Arm, age func(run Pull) float64) (_ odds, meanSeconds float64) {
	runs := make([]Pull, len(arm.Pulls))
	for i, run := range arm.Pulls {
		if runs[i] = t.cut(run, age(run)); runs[i].Payoff < t.worst {
			runs[i].Payoff = policy.NoSolution
		}
		meanSeconds += float64(runs[i].Seconds) / float64(len(runs))
	}
	slices.SortFunc(runs, bestFirst)
	return oddsOf(runs), meanSeconds
}

func bestFirst(a, b Pull) int {
	return cmp.Or(cmp.Compare(b.Payoff, a.Payoff), cmp.Compare(a.Seconds, b.Seconds))
}

func (o odds) sort() {
	slices.SortStableFunc(o, func(a, b step) int { return cmp.Compare(b.payoff, a.payoff) })
}

// evenSplit is the best payoff that round robin expects. Under one round of anytime runs, it has one
// run of each arm, cut at that part of its length.
func (t *Trace) evenSplit(rounds float64) float64 {
	if !t.Anytime || rounds >= 1 {
		return t.even.expectedBest(rounds, t.worst)
	}
	var all odds
	for i := range t.Arms {
		cut, _ := t.oddsIfCut(&t.Arms[i], func(run Pull) float64 { return rounds * float64(run.Seconds) })
		all = append(all, cut...)
	}
	all.sort()
	return all.expectedBest(1, t.worst)
}

// prepare works out what scores need from the pulls.
func (t *Trace) prepare() error {
	slices.SortFunc(t.Arms, func(a, b Arm) int { return cmp.Compare(a.Name, b.Name) })
	for i := range t.Arms {
		arm := &t.Arms[i]
		slices.SortFunc(arm.Pulls, bestFirst)
		arm.odds = oddsOf(arm.Pulls)
		t.even = append(t.even, arm.odds...)
	}
	if len(t.even) == 0 {
		return errNoValue
	}
	t.even.sort()
	t.best, t.worst = t.even[0].payoff, t.even[len(t.even)-1].payoff
	t.bestMean = t.worst

	for i := range t.Arms {
		arm := &t.Arms[i]
		var seconds, gain float64
		for _, pull := range arm.Pulls {
			seconds += float64(pull.Seconds)
			gain += max(0, pull.Payoff-t.worst)
		}
		if seconds == 0 {
			return fmt.Errorf("every pull of arm %.200q took 0 seconds, so no budget limits it; record the seconds with more digits", arm.Name)
		}
		rows := float64(len(arm.Pulls))
		arm.meanSeconds, arm.meanPayoff = seconds/rows, t.worst+gain/rows
		t.Round += arm.meanSeconds
		t.bestMean = max(t.bestMean, arm.meanPayoff)
	}
	return nil
}

// Speedup is how many times a budget of rounds round robin needs to expect a payoff. It lies from
// 0.001 to 1,000,000, and is 1 where every solution in the trace has the same value.
func (t *Trace) Speedup(meanPayoff, rounds float64) float64 {
	if t.best == t.worst {
		return 1
	}
	// Round robin never quite expects the best, so the goal stays a little short of it.
	const shortOfBest, halvings = 1e-3, 50
	runnerUp := t.even[slices.IndexFunc(t.even, func(s step) bool { return s.payoff < t.best })].payoff
	goal := min(meanPayoff, t.best-shortOfBest*(t.best-runnerUp))
	low, high := 1e-3, 1e6
	for range halvings {
		if middle := math.Sqrt(low * high); t.evenSplit(middle*rounds) < goal {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// Bound is what spending a whole budget on the best single arm gives.
type Bound struct {
	Arm string
	// MeanBest is in the user's units.
	MeanBest, Speedup float64
	// TooShort is set where that arm so surely reaches the trace's best that policies cannot be told apart.
	TooShort bool
}

// Clairvoyant finds the best single arm for a budget of rounds. Anytime runs are also cut at the best
// fixed length, among those that halve the whole one again and again.
func (t *Trace) Clairvoyant(rounds float64) Bound {
	const halvings = 10
	var bound Bound
	top, budget := math.Inf(-1), rounds*t.Round
	consider := func(arm *Arm, odds odds, meanSeconds float64) {
		pulls := budget / meanSeconds
		if expected := odds.expectedBest(pulls, t.worst); len(odds) > 0 && expected > top {
			top, bound.Arm = expected, arm.Name
			bound.TooShort = odds[0].payoff == t.best && -math.Expm1(pulls*odds[0].logMiss) > tooLikely
		}
	}
	for i := range t.Arms {
		arm := &t.Arms[i]
		if !t.Anytime {
			consider(arm, arm.odds, arm.meanSeconds)
			continue
		}
		longest := slices.MaxFunc(arm.Pulls, func(a, b Pull) int { return cmp.Compare(a.Seconds, b.Seconds) }).Seconds
		for halved := range halvings {
			odds, seconds := t.oddsIfCut(arm, func(Pull) float64 { return min(budget, math.Ldexp(float64(longest), -halved)) })
			consider(arm, odds, seconds)
		}
	}
	top = max(top, t.worst)
	bound.MeanBest, bound.Speedup = t.Value(top), t.Speedup(top, rounds)
	return bound
}
