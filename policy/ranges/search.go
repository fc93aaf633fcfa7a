// Package ranges picks the values of an arm's continuous options, so as to get the best single pull.
// docs/ranges.md gives the rule with its figures.
//
// It remembers a fixed number of pulls, fits their mean, spread and cost as smooth functions of the
// options (model.go), and picks a point where one pull is expected to gain much over the best (climb.go).
package ranges

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// The memory holds maxPulls pulls, and up to pullsOfALease from one lease. Once it is full, a new
	// pull takes the place of a random one, but never of the few best.
	maxPulls, pullsOfALease, neverForgotten = 512, 4, 4
	// A search picks fair points after this many times the leases of its first fit.
	learningFits = 3
	// The model is fitted anew once the leases have grown by this factor.
	refitGrowth = 1.06
	// climbsPerFit is how many points of an arm are worked out from one fit. More are mixed from those.
	climbsPerFit = 16
)

// Search picks points for one arm, or for all the arms of one grid, which then learn from each
// other as far as their results agree. What it picks follows from its seed and the calls of Issue
// and Observe, so a replay of those restores it. It is not safe for concurrent use.
type Search struct {
	ranges []Range
	seed   uint64
	// issued counts leases, and observed those that had results.
	issued, observed int
	pulls            []pull
	// evictions chooses the pulls to forget.
	evictions *rand.Rand

	// As of the last fit. The model is nil before the first.
	model                      *model
	issuedAtFit, observedAtFit int
	optimism                   float64
	// climbed caches the places that were worked out from it.
	climbed map[climbKey]place
}

type climbKey struct {
	arm    string
	number int
}

// Result is the finished pulls of one lease.
type Result struct {
	// Options are the arm's values of its grid's keys, and Point is a value for each range.
	Options []policy.Option
	Point   []float64
	// Payoffs and Costs are as policy.Policy.Observe gets them. There is at least one.
	Payoffs, Costs []float64
	// Used is the share of the study's budget that is spent, above 0 and up to 1.
	Used float64
}

// New returns a search that knows nothing yet. There must be a range.
func New(ranges []Range, seed uint64) *Search {
	s := &Search{ranges: ranges, seed: seed, climbed: map[climbKey]place{}}
	s.evictions = s.random(-2)
	return s
}

func (s *Search) random(stream int) *rand.Rand {
	const scatter = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG(s.seed, uint64(stream)*scatter))
}

// Next returns a value for each range, for the next lease of the arm with these grid values. It
// gives the same again until Issue or Observe is called.
func (s *Search) Next(options []policy.Option) []float64 {
	var next place
	switch sinceFit := s.issued - s.issuedAtFit; {
	case s.model == nil:
		next = s.spreadOut()
	case sinceFit < climbsPerFit:
		next = s.climb(options, sinceFit)
	default:
		next = s.mix(options)
	}
	point := make([]float64, len(s.ranges))
	for i, r := range s.ranges {
		point[i] = r.rounded(next[i])
	}
	return point
}

// spreadOut follows a randomly shifted Kronecker sequence, whose first points, however many, fill
// the ranges evenly. Its strides are the inverse powers of the root of x^(d+1) = x+1.
func (s *Search) spreadOut() place {
	root := 2.0
	for range 30 {
		root = math.Pow(1+root, 1/float64(len(s.ranges)+1))
	}
	shift, next := s.random(-1), make(place, len(s.ranges))
	for i := range next {
		_, next[i] = math.Modf(shift.Float64() + float64(s.issued)*math.Pow(root, -float64(i+1)))
	}
	return next
}

// climb returns one of the places that the last fit suggests for an arm.
func (s *Search) climb(options []policy.Option, number int) place {
	key := climbKey{fmt.Sprintf("%q", options), number}
	if s.climbed[key] == nil {
		s.climbed[key] = s.model.bestPlace(s.ranges, codesOf(options), s.optimism, s.random(s.issuedAtFit+number))
	}
	return s.climbed[key]
}

// mix returns a random place near one climb's end, and the nearer the more two climbs agree. It
// keeps decisions quick, and their points distinct, where a fleet asks for many between two fits.
func (s *Search) mix(options []policy.Option) place {
	random := s.random(s.issued)
	next, other := slices.Clone(s.climb(options, random.IntN(climbsPerFit))), s.climb(options, random.IntN(climbsPerFit))
	for i, r := range s.ranges {
		next[i] = r.snap(next[i] + random.NormFloat64()*(math.Abs(other[i]-next[i])/4+1.0/levels))
	}
	return next
}

func codesOf(options []policy.Option) []float64 {
	codes := make([]float64, len(options))
	for i, option := range options {
		codes[i] = float64(crc32.ChecksumIEEE([]byte(option.Value)))
	}
	return codes
}

// Learning reports whether the search is still so young that its pulls understate its arms.
func (s *Search) Learning() bool { return s.issued < learningFits*s.firstFit() }

// firstFit is how many leases the first fit waits for.
func (s *Search) firstFit() int { return 8 + 2*len(s.ranges) }

// Issue says that a lease has started, at any point.
func (s *Search) Issue() { s.issued++ }

// Observe takes the results of a lease, and keeps none of its slices.
func (s *Search) Observe(result Result) {
	s.observed++
	s.remember(result)
	due := max(float64(s.firstFit()), refitGrowth*float64(s.observedAtFit))
	if float64(s.observed) < due || !slices.ContainsFunc(s.pulls, func(p pull) bool { return p.payoff > policy.NoSolution }) {
		return
	}
	if s.model == nil {
		s.model = newModel(len(s.ranges), len(s.pulls[0].place))
	}
	s.model.fit(s.pulls)
	s.issuedAtFit, s.observedAtFit = s.issued, s.observed
	// Trying an uncertain place pays only while there is budget left to use what it shows.
	s.optimism = 0.2 + 0.6*min(2, -math.Log(result.Used))
	clear(s.climbed)
}

// remember keeps a lease's best pull, and a few at even distances through the rest.
func (s *Search) remember(result Result) {
	at := append(make(place, len(s.ranges)), codesOf(result.Options)...)
	for i, r := range s.ranges {
		at[i] = r.position(result.Point[i])
	}
	sorted, logCost := slices.Sorted(slices.Values(result.Payoffs)), math.Log(stat.Mean(result.Costs, nil))
	kept := min(len(sorted), pullsOfALease)
	for i := range kept {
		p := pull{place: at, payoff: sorted[(2*i+1)*len(sorted)/(2*kept)], logCost: logCost}
		if i == kept-1 {
			p.payoff = sorted[len(sorted)-1]
		}
		if len(s.pulls) < maxPulls {
			s.pulls = append(s.pulls, p)
		} else {
			s.pulls[neverForgotten+s.evictions.IntN(maxPulls-neverForgotten)] = p
		}
	}
}
