// Package policyspec connects a study's spec to the policies. It is apart from package spec so that
// a worker can read a spec without linking any policy.
package policyspec

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Validate is spec.Validate with the policy and its options.
func Validate(study *jackpotv1.Study) error {
	arms, err := spec.Validate(study)
	if err != nil {
		return err
	}
	_, err = New(study.GetSpec(), arms, nil, rand.New(rand.NewPCG(0, 0)))
	return err
}

// New builds a spec's policy for the given arms. An error is a *spec.FieldError.
func New(studySpec *jackpotv1.StudySpec, arms []spec.Arm, prior []float32, random *rand.Rand) (policy.Policy, error) {
	goal := studySpec.GetGoal()
	setup := policy.Setup{Minimize: goal == jackpotv1.Goal_GOAL_MINIMIZE, Satisfy: goal == jackpotv1.Goal_GOAL_SATISFY, Prior: prior, Rand: random}
	for _, arm := range arms {
		setup.Arms = append(setup.Arms, Describe(arm))
	}
	built, err := catalog.New(studySpec.GetPolicy().GetName(), studySpec.GetPolicy().GetOptions(), setup)
	if refused, ok := errors.AsType[*catalog.OptionError](err); ok {
		return nil, &spec.FieldError{Field: "policy.options." + refused.Option, Err: err}
	}
	if err != nil {
		return nil, &spec.FieldError{Field: "policy.name", Err: err}
	}
	if err := checkSuits(studySpec, built); err != nil {
		return nil, &spec.FieldError{Field: "policy.name", Err: err}
	}
	return built, nil
}

// takesRanges lists the policies that make no assumption that an arm's pulls are all alike.
var takesRanges = []string{catalog.Default, "round-robin"}

func checkSuits(studySpec *jackpotv1.StudySpec, built policy.Policy) error {
	name := cmp.Or(studySpec.GetPolicy().GetName(), catalog.Default)
	if _, seeksMean := built.(policy.Recommender); seeksMean && studySpec.GetGoal() == jackpotv1.Goal_GOAL_SATISFY {
		return fmt.Errorf("%s compares mean values, and a study with the goal satisfy has none; use %s", name, catalog.Default)
	}
	for _, arm := range studySpec.GetArms() {
		if len(arm.GetRanges()) > 0 && !slices.Contains(takesRanges, name) {
			return fmt.Errorf("%s needs a fixed list of arms, and arm %q has ranges; list the values in a grid, or use %s",
				name, arm.GetName(), strings.Join(takesRanges, " or "))
		}
	}
	return nil
}

// Describe gives what a policy knows of an arm.
func Describe(arm spec.Arm) policy.Arm {
	described := policy.Arm{Family: arm.Family, Improver: arm.Improver, Dropped: arm.Dropped, Timed: arm.Timed, Told: arm.Told, Slots: spec.Slots(arm.Def)}
	for _, option := range arm.Options {
		described.Options = append(described.Options, policy.Option(option))
	}
	return described
}
