package study

import (
	"math"
	"math/rand/v2"
)

// pointFor picks the values of an arm's ranges for a new lease.
func (s *Study) pointFor(a *arm) (point []float64) {
	if len(a.Def.GetRanges()) == 0 {
		return nil
	}
	random := rand.New(rand.NewPCG(s.record.GetSeed(), uint64(s.lastLease)))
	for _, span := range a.Def.GetRanges() {
		value := span.GetFrom() + random.Float64()*(span.GetTo()-span.GetFrom())
		if step := span.GetStep(); step > 0 {
			value = span.GetFrom() + step*math.Floor((value-span.GetFrom())/step)
		}
		point = append(point, value)
	}
	return point
}
