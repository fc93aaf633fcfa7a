package maxbandit

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// From this many degrees of freedom, series give the quantiles to about one part in a thousand,
	// many times faster than inverting the distributions.
	seriesDegrees = 30
	// farTail is the distance, in deviations, past which the expected improvement underflows.
	farTail = 30
)

type maxSearch struct {
	*policy.Index
	// margins are cached by the number of pulls, for one time.
	time    float64
	margins map[int64]margins
}

// margins turn a sample's deviation into upper confidence bounds: an amount to add to its mean, and
// a deviation.
type margins struct {
	mean, deviation float64
}

// NewMaxSearch returns the Gaussian policy of Kikkawa and Ohno, "Materials discovery using max K-armed
// bandit" (JMLR 25, 2024). It pulls the arm with the highest expected improvement on the best of all
// arms, taking upper confidence bounds for its mean and deviation. A failure counts as the lowest payoff.
func NewMaxSearch(setup policy.Setup) policy.Policy {
	m := &maxSearch{margins: map[int64]margins{}}
	m.Index = policy.NewIndex(setup, 2, m.logImprovement)
	return m
}

func (m *maxSearch) logImprovement(arm int) float64 {
	overall := m.Overall()
	if overall.Solved == 0 {
		return 0
	}
	tally := m.Tally(arm).CountingFailuresAs(overall.Lowest)
	spread := deviation(tally)
	if spread == 0 {
		if float64(m.Issued(arm)) < 1+math.Log(m.Time()) {
			return math.Inf(1)
		}
		return math.Inf(-1)
	}
	margins := m.marginsFor(m.Issued(arm))
	z := (overall.Best - tally.Mean - margins.mean*spread) / (margins.deviation * spread)
	logScale := math.Log(margins.deviation * spread)
	if z > farTail {
		return logScale + distuv.UnitNormal.LogProb(z) - 2*math.Log(z)
	}
	return logScale + math.Log(distuv.UnitNormal.Prob(z)-z*math.Erfc(z/math.Sqrt2)/2)
}

func (m *maxSearch) marginsFor(pulls int64) margins {
	if m.time != m.Time() {
		m.time = m.Time()
		clear(m.margins)
	}
	cached, known := m.margins[pulls]
	if !known {
		n := float64(pulls)
		student, chiSquare := tailQuantiles(1/(2*m.time), n-1)
		cached = margins{mean: student / math.Sqrt(n), deviation: math.Sqrt((n - 1) / chiSquare)}
		m.margins[pulls] = cached
	}
	return cached
}

// tailQuantiles cut the given chance off the top of Student's t and off the bottom of chi-square.
func tailQuantiles(chance, degrees float64) (student, chiSquare float64) {
	z := -distuv.UnitNormal.Quantile(chance)
	zz := z * z
	if degrees < max(seriesDegrees, 2*zz) {
		return invertedQuantiles(chance, degrees)
	}
	// Cornish-Fisher expansions.
	student = z * (1 + ((zz+1)/4+((5*zz*zz+16*zz+3)/96+(3*zz*zz*zz+19*zz*zz+17*zz-15)/(384*degrees))/degrees)/degrees)
	root := math.Sqrt(2 * degrees)
	chiSquare = degrees - z*root + 2*(zz-1)/3 - z*(zz-7)/(9*root) - (6*zz*zz+14*zz-32)/(405*degrees)
	return student, chiSquare
}

// inverted remembers invertedQuantiles for all studies, as a simulation asks for the same ones in
// every repetition. It stays small: the degrees are few, and Time takes 128 values per doubling.
var inverted sync.Map

func invertedQuantiles(chance, degrees float64) (student, chiSquare float64) {
	key := [2]float64{chance, degrees}
	if known, ok := inverted.Load(key); ok {
		pair := known.([2]float64)
		return pair[0], pair[1]
	}
	student = -distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile(chance)
	// gonum rounds tiny quantiles to 0. None is below that of one degree, which tends to this.
	chiSquare = max(distuv.ChiSquared{K: degrees}.Quantile(chance), math.Pi/2*chance*chance)
	inverted.Store(key, [2]float64{student, chiSquare})
	return student, chiSquare
}
