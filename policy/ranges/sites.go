package ranges

import (
	"math"
	"slices"
)

const maxSites = 56

// place is a position in each range, and then a code for each of the arm's grid values.
type place []float64

// pull is one remembered result.
type pull struct {
	place           place
	payoff, logCost float64
}

// site stands for pulls that lie close together, so that a fit has a fixed size.
type site struct {
	place place
	pulls float64
	// members are positions in the list of pulls.
	members []int
}

// gather divides pulls, sorted best first, among at most maxSites sites. Each new site begins at the
// pull that is farthest from the others, where good pulls count as farther: detail matters there.
func gather(pulls []pull, metric *surface) []site {
	const rankOffset = 4
	distances, nearest := slices.Repeat([]float64{math.Inf(1)}, len(pulls)), make([]int, len(pulls))
	var sites []site
	for next, farthest := 0, 1.0; farthest > 0 && len(sites) < maxSites; {
		first := pulls[next].place
		sites, farthest = append(sites, site{place: slices.Clone(first)}), 0
		for i, p := range pulls {
			var distance float64
			for c, coordinate := range p.place {
				distance += metric.apart(c, coordinate, first[c])
			}
			if distance < distances[i] {
				distances[i], nearest[i] = distance, len(sites)-1
			}
			if weighted := distances[i] / float64(i+rankOffset); weighted > farthest {
				next, farthest = i, weighted
			}
		}
	}
	for i, p := range pulls {
		s := &sites[nearest[i]]
		s.members, s.pulls = append(s.members, i), s.pulls+1
		for c := range metric.numeric {
			s.place[c] += (p.place[c] - s.place[c]) / s.pulls
		}
	}
	return sites
}

// averages returns, for each site, the mean of a figure of its pulls.
func averages(sites []site, of func(pull int) float64) []float64 {
	means := make([]float64, len(sites))
	for i, s := range sites {
		for _, member := range s.members {
			means[i] += of(member) / s.pulls
		}
	}
	return means
}
