package output

import (
	"errors"
	"fmt"

	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Rules are an arm's compiled patterns. Those that the arm lacks are nil.
type Rules struct {
	objective, progress, bound *pattern.Value
	reject, proved, complete   *pattern.Line
	constraints                []constraint
	satisfy                    bool
}

type constraint struct {
	*jackpotv1.Constraint
	number *pattern.Value
}

// Compile compiles an arm's patterns.
func Compile(arm *jackpotv1.Arm, goal jackpotv1.Goal) (*Rules, error) {
	r := &Rules{satisfy: goal == jackpotv1.Goal_GOAL_SATISFY, constraints: make([]constraint, len(arm.GetConstraints()))}
	err := errors.Join(
		compileKey(&r.objective, pattern.CompileValue, "objective", arm.GetObjective()),
		compileKey(&r.progress, pattern.CompileValue, "progress", arm.GetProgress()),
		compileKey(&r.bound, pattern.CompileValue, "bound", arm.GetBound()),
		compileKey(&r.reject, pattern.CompileLine, "reject", arm.GetReject()),
		compileKey(&r.proved, pattern.CompileLine, "proved", arm.GetProved()),
		compileKey(&r.complete, pattern.CompileLine, "complete", arm.GetComplete()),
	)
	for i, bounds := range arm.GetConstraints() {
		number, constraintErr := pattern.CompileValue(bounds.GetMatch())
		if r.constraints[i] = (constraint{bounds, number}); constraintErr != nil {
			err = fmt.Errorf("constraints: %w", constraintErr)
		}
	}
	return r, err
}

func compileKey[T any](into **T, compile func(string) (*T, error), key, text string) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = compile(text); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// Satisfies reports whether the study looks for an answer, and not for a value.
func (r *Rules) Satisfies() bool { return r.satisfy }
