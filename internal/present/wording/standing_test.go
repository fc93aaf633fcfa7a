package wording

import (
	"testing"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAConstantArmsExpectedBestIsItsValue(t *testing.T) {
	for value, want := range map[float64]string{1234.56: "1234.56 (1234.56 to 1234.56)", 0.999996: "0.999996 (0.999996 to 0.999996)"} {
		arm := &jackpotv1.ArmStatus{Best: &value, ExpectedBest: &jackpotv1.Estimate{Value: value, Low: value - 1e-12, High: value + 1e-12}}
		if got := ExpectedBest(arm); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
