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

// pointAt takes each range's position, from 0 up to 1.
func (p problem) pointAt(position func(key int) float64) []float64 {
	point := make([]float64, len(p.ranges))
	for key, span := range p.ranges {
		switch from, to, at := span.GetFrom(), span.GetTo(), position(key); {
		case span.GetStep() > 0:
			point[key] = from + span.GetStep()*math.Floor(at*(1+math.Floor((to-from)/span.GetStep())))
		case span.GetLog():
			point[key] = from * math.Pow(to/from, at)
		default:
			point[key] = from + (to-from)*at
		}
	}
	return point
}

func searchAtRandom(p problem, pulls int) randomSearch {
	r, values := seeded(0), make([]float64, pulls)
	for i := range values {
		values[i] = p.value(p.pointAt(func(int) float64 { return r.Float64() }), r.Uint64())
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
