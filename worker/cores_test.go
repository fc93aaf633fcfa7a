package worker

import "testing"

func TestLimitCores(t *testing.T) {
	for _, test := range []struct {
		cpuMax, allocation string
		want               int
	}{
		{"", "", 8},
		{"max 100000\n", "", 8},
		{"100000 100000\n", "", 1},
		{"50000 100000\n", "", 1},
		{"350000 100000\n", "", 3},
		{"", "4", 4},
		{"", "64", 8},
		{"200000 0", "4(x2)", 8},
	} {
		if got := limitCores(8, test.cpuMax, test.allocation); got != test.want {
			t.Errorf("limitCores(8, %q, %q) = %d, want %d", test.cpuMax, test.allocation, got, test.want)
		}
	}
}
