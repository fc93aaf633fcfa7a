package spec_test

import (
	"math"
	"testing"

	"github.com/jackpot-search/jackpot/internal/spec"
)

func TestOnlyLargeNumbersThatLookRealGetAHint(t *testing.T) {
	for _, number := range []float64{0, 9.9e19, 1e20, -1e30, 1e50, 3.40282e38, 1.79769e308, math.Inf(1), math.NaN()} {
		if hint := spec.TooLargeHint(number); hint != "" {
			t.Errorf("%v: %s", number, hint)
		}
	}
	for _, number := range []float64{1.1e20, -2e20, 1e21, 6.02e23, 1e120} {
		if spec.CheckValue(number) || spec.TooLargeHint(number) == "" {
			t.Errorf("%v is a value, or has no hint", number)
		}
	}
}
