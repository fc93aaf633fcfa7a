// Package policyspec connects a study's spec to the policies. It is apart from package spec so that
// a worker can read a spec without linking any policy.
package policyspec

import (
	"errors"
	"math/rand/v2"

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
	_, err = New(study.GetSpec(), arms, rand.New(rand.NewPCG(0, 0)))
	return err
}

// New builds a spec's policy for the given arms. An error is a *spec.FieldError.
func New(studySpec *jackpotv1.StudySpec, arms []spec.Arm, random *rand.Rand) (policy.Policy, error) {
	goal := studySpec.GetGoal()
	setup := policy.Setup{Minimize: goal == jackpotv1.Goal_GOAL_MINIMIZE, Satisfy: goal == jackpotv1.Goal_GOAL_SATISFY, Rand: random}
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
	return built, nil
}

// Describe gives what a policy knows of an arm.
func Describe(arm spec.Arm) policy.Arm {
	described := policy.Arm{Family: arm.Family, Improver: arm.Improver}
	for _, option := range arm.Options {
		described.Options = append(described.Options, policy.Option(option))
	}
	return described
}
