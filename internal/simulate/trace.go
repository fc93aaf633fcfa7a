// Package simulate runs policies on recorded pulls, through the study core that a live run uses, and
// scores them against round robin. docs/simulate.md defines the figures.
package simulate

import (
	"slices"
	"sort"
	"strings"

	"github.com/jackpot-search/jackpot/policy"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Set is the traces of one file: one for each instance, sorted by name.
type Set []*Trace

// Trace is independent pulls of each arm on one problem. It is only read, so replays can share it.
type Trace struct {
	Goal jackpotv1.Goal
	// Instance is empty where the file names none.
	Instance string
	// Anytime is set where the pulls are runs with their improvements, which a policy may cut short.
	Anytime bool
	// Arms are sorted by name, so that the order of a file's rows does not matter.
	Arms []Arm
	// Round is the sum of the arms' mean seconds: what round robin spends on one pull of each.
	Round float64

	best, worst float64 // payoffs
	bestMean    float64 // the largest of the arms' mean payoffs
	even        odds    // of one round
}

// Arm is an arm with its recorded pulls, best first.
type Arm struct {
	policy.Arm
	Name  string
	Pulls []Pull

	meanSeconds float64
	meanPayoff  float64 // with the trace's worst for a pull without a solution
	odds        odds    // of one pull
}

// Pull is one row of a trace, or one run of an anytime trace.
type Pull struct {
	// Payoff is policy.NoSolution where the row has no value.
	Payoff  float64
	Seconds float32
	Failed  bool
	// curve is a run's improvements, in the user's units.
	curve *jackpotv1.Curve
}

// shownBy counts a run's improvements up to an age.
func (p Pull) shownBy(age float64) int {
	ages := p.curve.GetSeconds()
	return sort.Search(len(ages), func(i int) bool { return float64(ages[i]) > age })
}

// cut is a run as it would be if it were stopped at an age.
func (t *Trace) cut(run Pull, age float64) Pull {
	if age >= float64(run.Seconds) {
		return run
	}
	cut := Pull{Payoff: policy.NoSolution, Seconds: float32(age)}
	if shown := run.shownBy(age); shown > 0 {
		cut.Payoff = t.Value(run.curve.GetValues()[shown-1])
	}
	return cut
}

// DefaultRounds are the budgets that suit a kind of trace.
func (s Set) DefaultRounds() []float64 {
	switch {
	case s[0].Anytime:
		return []float64{0.5, 1, 3, 10}
	case len(s) > 1:
		return []float64{1, 3, 10}
	}
	return []float64{10, 30, 100, 300}
}

// Value turns a payoff into the user's units, and back.
func (t *Trace) Value(payoff float64) float64 {
	if t.Goal == jackpotv1.Goal_GOAL_MINIMIZE {
		return 0 - payoff // Unlike -payoff, never a negative zero.
	}
	return payoff
}

func (t *Trace) arm(name string) *Arm {
	at, _ := slices.BinarySearchFunc(t.Arms, name, func(arm Arm, name string) int { return strings.Compare(arm.Name, name) })
	return &t.Arms[at]
}

// describe reads a name as a grid writes it: family/key=value/key=value.
func describe(name string) policy.Arm {
	parts := strings.Split(name, "/")
	first := 1 + slices.IndexFunc(parts[1:], func(part string) bool { return strings.Contains(part, "=") })
	if first == 0 {
		return policy.Arm{Family: name}
	}
	arm := policy.Arm{Family: strings.Join(parts[:first], "/")}
	for _, part := range parts[first:] {
		if key, value, isOption := strings.Cut(part, "="); isOption {
			arm.Options = append(arm.Options, policy.Option{Key: key, Value: value})
		} else {
			arm.Options[len(arm.Options)-1].Value += "/" + part
		}
	}
	return arm
}

// definition is a grid of this arm alone, since a trace need not have every combination.
func (a *Arm) definition(anytime bool) *jackpotv1.Arm {
	definition := &jackpotv1.Arm{Name: a.Family, Command: "replay", NoTimeout: !anytime}
	for _, option := range a.Options {
		definition.Grid = append(definition.Grid, &jackpotv1.Axis{Key: option.Key, Values: []string{option.Value}})
	}
	return definition
}
