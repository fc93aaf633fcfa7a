package study

import (
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

// Seeds maps pull numbers one to one onto the seeds 1 … spec.MaxPulls, in an order that a key
// fixes. So seeds never repeat and need not be stored. Stored studies depend on this exact mapping.
type Seeds struct {
	keys    [3]uint32
	largest uint32
}

// SeedsOf returns the mapping of a study's seed.
func SeedsOf(record *storev1.Study) Seeds {
	seeds, key := Seeds{largest: spec.MaxPulls}, record.GetSeed()
	if record.GetWideSeeds() {
		seeds.largest = 1<<31 - 2
	}
	for i := range seeds.keys {
		// SplitMix64, so that keys 1 and 2 give unrelated orders.
		key += 0x9e3779b97f4a7c15
		mixed := (key ^ key>>30) * 0xbf58476d1ce4e5b9
		mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
		seeds.keys[i] = uint32(mixed >> 32)
	}
	return seeds
}

// Of gives the seed of a pull, whose number lies in 0 … spec.MaxPulls-1.
func (s Seeds) Of(pull int64) int32 {
	const mask = 1<<31 - 1
	x := uint32(pull) + 1
	// Each step permutes 31-bit numbers. Repeating until the result is in range permutes the range.
	for {
		for _, key := range s.keys {
			x = (x + key) * 0x2c1b3c6d & mask
			x ^= x >> 15
		}
		if x >= 1 && x <= s.largest {
			return int32(x)
		}
	}
}

// Append adds the seeds of consecutive pulls to a slice.
func (s Seeds) Append(seeds []int32, first int64, count int) []int32 {
	for i := range int64(count) {
		seeds = append(seeds, s.Of(first+i))
	}
	return seeds
}
