package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func checkRanges(arm *jackpotv1.Arm) error {
	if len(arm.GetRanges()) > maxRanges {
		return fieldErrorf("ranges", "there are %d ranges; the limit is %d", len(arm.GetRanges()), maxRanges)
	}
	for i, span := range arm.GetRanges() {
		earlier := &jackpotv1.Arm{Params: arm.GetParams(), Grid: arm.GetGrid(), Ranges: arm.GetRanges()[:i]}
		if hasKey(earlier, span.GetKey()) {
			return fieldErrorf(indexed("ranges", i), "%.80q is given twice among params, grid and ranges", span.GetKey())
		}
		if err := cmp.Or(checkParamKey(span.GetKey(), KindOf(arm)), checkRange(span)); err != nil {
			return inField(indexed("ranges", i), err)
		}
	}
	return nil
}

func checkRange(span *jackpotv1.Range) error {
	from, to, step := span.GetFrom(), span.GetTo(), span.GetStep()
	switch {
	case !CheckValue(from) || !CheckValue(to):
		return errors.New("its ends must be numbers of a size below 1e20")
	case from >= to:
		return fmt.Errorf("from (%s) must be below to (%s); a single value goes under params", FormatValue(from), FormatValue(to))
	case span.GetLog() && from <= 0:
		return fmt.Errorf("a log scale needs ends above zero, and from is %s", FormatValue(from))
	case !(step >= 0 && step <= (to-from)*(1+1e-9)): // 0.3 - 0.1 is a little below 0.2.
		return fmt.Errorf("the step %s is not between 0 and the distance of the ends", FormatValue(step))
	}
	return nil
}

// checkBuiltinRanges tries both ends of each range as an option of the solver.
func checkBuiltinRanges(solver builtin.Solver, arm *jackpotv1.Arm) error {
	for i, span := range arm.GetRanges() {
		params := maps.Clone(arm.GetParams())
		for _, end := range []float64{span.GetFrom(), span.GetTo()} {
			params[span.GetKey()] = FormatValue(end)
			if _, err := solver.Check(params); err != nil {
				return inField(indexed("ranges", i), err)
			}
		}
	}
	return nil
}
