package main

import (
	"math"
	"slices"
	"sort"
)

// randomPulls is the size of the sample that stands for random search.
const randomPulls = 200_000

// randomSearch is the values of pulls at uniformly random points, in rising order.
type randomSearch []float64

func searchAtRandom(p problem, pulls int) randomSearch {
	r, values, point := seeded(0), make([]float64, pulls), make([]float64, len(p.ranges))
	for i := range values {
		for j, span := range p.ranges {
			switch from, to := span.GetFrom(), span.GetTo(); {
			case span.GetStep() > 0:
				point[j] = from + span.GetStep()*float64(r.IntN(1+int((to-from)/span.GetStep())))
			case span.GetLog():
				point[j] = from * math.Pow(to/from, r.Float64())
			default:
				point[j] = from + (to-from)*r.Float64()
			}
		}
		values[i] = p.value(point, r.Uint64())
	}
	slices.Sort(values)
	return values
}

// expectedBest is the mean of the least of n draws. Draws without any solution count as the worst one.
func (s randomSearch) expectedBest(n float64) float64 {
	const negligible = 1e-12
	best := s[0]
	for i := 1; i < len(s) && s[i] != noSolution; i++ {
		allMiss := math.Pow(1-float64(i)/float64(len(s)), n)
		if allMiss < negligible {
			break
		}
		best += allMiss * (s[i] - s[i-1])
	}
	return best
}

// pullsFor is how many pulls it needs to expect a value, up to the size of the sample.
func (s randomSearch) pullsFor(value float64) float64 {
	return float64(1 + sort.Search(len(s)-1, func(n int) bool { return s.expectedBest(float64(n+1)) <= value }))
}
