// Package policy defines how a study asks which arm to pull next, and holds what policies share.
// Nothing under it touches a socket, a disk, a clock or protobuf.
//
// Policies see payoffs, where larger is always better, and costs, in whatever unit the budget counts.
package policy

import (
	"math"
	"math/rand/v2"
)

// NoSolution is the payoff of a pull that gave no value, or failed. It is below every other.
var NoSolution = math.Inf(-1)

// Policy chooses arms. It is not safe for concurrent use.
//
// What a policy knows must follow from the calls other than Choose, because a restart replays
// those alone, and they may then describe pulls that another policy chose. Choose may draw random
// numbers and keep caches.
type Policy interface {
	// Choose names the next arm among those that are ready, which are the ones that the asking
	// worker can run and never include one that is set aside. It reports false when none is,
	// or when a Recommender has no use for any: the worker then waits until another call has been made.
	// The caller may issue fewer pulls than the choice allows, or none.
	Choose(ready func(arm int) bool) (Choice, bool)

	// Issue says that pulls have started. Each is pending until it is observed or abandoned.
	Issue(pulls Span)

	// Observe gives the results of pending pulls: any part of an issued span, in any order. The
	// slices have one entry per pull and are valid only during the call. Costs are positive.
	Observe(pulls Span, payoffs, costs []float64)

	// Abandon says that pending pulls will never have a result. They teach nothing.
	Abandon(pulls Span)

	// SetAside says that no worker can run an arm for now, or that one can again. Only a plan with
	// a guarantee waits for an arm that is set aside.
	SetAside(arm int, aside bool)

	// SetHorizon gives the size of the whole budget. It comes before any other call and, where it
	// is an estimate, again each time that the finished pulls double.
	SetHorizon(horizon Horizon)
}

// Choice is a policy's answer.
type Choice struct {
	Arm int
	// Pulls is how many the arm may get before the policy wants to be asked again; at least 1.
	Pulls int
}

// Span is consecutive pulls of one arm. Pulls are numbered across all arms in the order of issue.
type Span struct {
	Arm   int
	First int64
	Count int
}

// Horizon is the size of a study's budget, spent part included.
type Horizon struct {
	Pulls int64
	// Cost is zero while nothing is known of it.
	Cost float64
	// Exact is set where Pulls is the user's own limit and not an estimate.
	Exact bool
}

// Setup is what a policy is built from.
type Setup struct {
	Arms []Arm
	// Minimize says that payoffs are the user's values negated. Only options that are given in the
	// user's units, such as bounds, depend on it.
	Minimize bool
	// Satisfy says that pulls have no values, and that the first one with a payoff ends the study.
	Satisfy bool
	// Prior is what earlier instances taught, from memory.Memory.Prior, or nil. Only the ladder reads it.
	Prior []float32
	Rand  *rand.Rand
}

// Arm describes an arm. Its number is its position in Setup.Arms.
type Arm struct {
	// Family is the name of the arm that a grid expanded into this one, or else its own.
	Family string
	// Options are its values of the grid's keys, in the same order throughout a family.
	Options []Option
	// Improver is set for an arm that builds on the best so far. It is set aside until there is
	// one, and its payoff is NoSolution unless it beat the best that it was given.
	Improver bool
	// Dropped is set for an arm that the study no longer has. Its earlier pulls are replayed, but it
	// is set aside for good and is never the answer.
	Dropped bool
	// Timed is set where a Timer decides how long its pulls last: by Length where Told is set too,
	// and otherwise by Review.
	Timed, Told bool
	// Slots is what one pull takes. Zero stands for one.
	Slots int
}

// Option is one value of one key of a grid.
type Option struct {
	Key, Value string
}

// Recommender is a policy that seeks the arm with the best mean.
type Recommender interface {
	Policy

	// Recommend reports false until some arm has a solution.
	Recommend() (Recommendation, bool)

	// Finished reports that the policy has its answer, so that the study should end. It is cheap.
	Finished() bool

	// PullsNeeded is the number of pulls that its guarantee takes, or 0 where that is not fixed.
	PullsNeeded() int64

	// Awaits reports that it cannot finish without more results of an arm.
	Awaits(arm int) bool
}

// Recommendation is an arm with its mean payoff and an interval for that mean.
type Recommendation struct {
	Arm             int
	Mean, Low, High float64
	// Certified is set only where the policy finished, every payoff respected declared bounds,
	// and no result of the pulls that were abandoned could have changed the answer.
	Certified bool
}
