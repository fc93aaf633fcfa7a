// Package property runs property-based tests on the same cases every time, so that a commit passes
// or fails for good. RAPID_SEED and RAPID_CHECKS in the environment choose other cases, and more.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/must"
)

var fixSeed = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" { // Zero asks for a random seed.
		return seed.Set("1")
	}
	return nil
})

// Check is rapid.Check with a seed.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	must.Succeed(t, fixSeed())
	rapid.Check(t, holds) //nolint:forbidigo // The seed is fixed.
}
