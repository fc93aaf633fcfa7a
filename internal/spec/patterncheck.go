package spec

import (
	"cmp"
	"fmt"

	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// patternChecker remembers the patterns that compiled, as thousands of arms may share one.
type patternChecker map[patternUse]bool

type patternUse struct {
	text        string
	needsNumber bool
}

func (c patternChecker) check(arm *jackpotv1.Arm) error {
	for i, constraint := range arm.GetConstraints() {
		if err := c.compile(patternUse{constraint.GetMatch(), true}); err != nil {
			return inField(indexed("constraints", i)+".match", err)
		}
	}
	return cmp.Or(
		inField("objective", c.compile(patternUse{arm.GetObjective(), true})),
		inField("progress", c.compile(patternUse{arm.GetProgress(), true})),
		inField("bound", c.compile(patternUse{arm.GetBound(), true})),
		inField("complete", c.compile(patternUse{arm.GetComplete(), false})),
		inField("reject", c.compile(patternUse{arm.GetReject(), false})),
		inField("proved", c.compile(patternUse{arm.GetProved(), false})),
	)
}

func (c patternChecker) compile(use patternUse) (err error) {
	switch {
	case use.text == "" || c[use]:
		return nil
	case len(use.text) > maxPatternBytes:
		return fmt.Errorf("the pattern passes the limit of %d KiB", maxPatternBytes>>10)
	case use.needsNumber:
		_, err = pattern.CompileValue(use.text)
	default:
		_, err = pattern.CompileLine(use.text)
	}
	c[use] = err == nil
	return err
}
