package trial

import (
	"cmp"
	"context"

	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// CheckStart runs a portfolio's check on its start solution, where it has both. Where arms have
// different checks, as for different formats, the start must pass one of them.
func CheckStart(ctx context.Context, folio *portfolio.Portfolio) error {
	study := folio.Study.GetSpec()
	if study.GetStart() == nil {
		return nil
	}
	arms, err := spec.Expand(study)
	if err != nil {
		return err
	}
	return within(Config{Spec: study, Sources: folio.Sources, Slots: 1}, func(t *trial) error {
		var refusal error
		tried := map[string]bool{"": true}
		for _, arm := range arms {
			if tried[arm.Def.GetCheck()] {
				continue
			}
			tried[arm.Def.GetCheck()] = true
			t.task.Arm = spec.WithChosen(arm.Def, t.choose(arm))
			err := t.runners.Check(ctx, t.task, folio.StartSource, study.GetStart().GetValue())
			if err == nil || ctx.Err() != nil {
				return ctx.Err()
			}
			refusal = cmp.Or(refusal, folio.Locate("start", "the solution does not pass the check: "+err.Error()))
		}
		return refusal
	})
}
