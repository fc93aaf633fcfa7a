package study

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/ranges"
)

// pointsPerBudget is the least number of points among which a study's pulls are divided. All pulls
// of a lease share one, so leases of quick pulls must stay small enough for the search to learn.
const pointsPerBudget = 1000

// rangeSearch is the search of one arm's ranges, or of all the arms of a grid.
type rangeSearch struct {
	*ranges.Search
	family int
	// issued counts its arms' pulls, finished those with results, and cost is of the latter.
	issued, finished, cost float64
}

// searchOf returns the search of an arm's ranges, which the arms of a grid share. It is nil for an
// arm that has no ranges, or gets no more pulls.
func (s *stored) searchOf(a *arm) *rangeSearch {
	if len(a.Def.GetRanges()) == 0 || a.Dropped {
		return nil
	}
	first := &s.arms[a.family]
	if first.search == nil {
		var spans []ranges.Range
		for _, span := range a.Def.GetRanges() {
			spans = append(spans, ranges.Range{From: span.GetFrom(), To: span.GetTo(), Log: span.GetLog(), Step: span.GetStep()})
		}
		first.search = &rangeSearch{Search: ranges.New(spans, s.record.GetSeed()^uint64(a.family)<<32), family: a.family}
	}
	return first.search
}

// pointFor picks the values of an arm's ranges for a new lease.
func (s *stored) pointFor(a *arm) []float64 {
	if search := s.searchOf(a); search != nil {
		return search.Next(policyspec.Describe(a.Arm).Options)
	}
	return nil
}

// issuePoint tells the search of a new lease, where its arm has one.
func (s *stored) issuePoint(lease *Lease) {
	if search := s.searchOf(&s.arms[lease.Arm]); search != nil {
		if search.issued == 0 && s.policyName() == catalog.Default {
			s.learning = append(s.learning, search)
		}
		search.issued += float64(lease.Count)
		if search.Issue(); !search.Learning() {
			s.learning = slices.DeleteFunc(s.learning, func(other *rangeSearch) bool { return other == search })
		}
	}
}

// chooseLearner picks an arm whose search is still learning, and has had less than an even share of
// the cost. Its first points are random, and the default policy would write it off on those.
func (s *Study) chooseLearner() (policy.Choice, bool) {
	for _, search := range s.learning {
		if search.finished == 0 || search.cost*search.issued/search.finished >= s.cost/float64(s.families) {
			continue
		}
		if choice, found := s.policy.Choose(func(arm int) bool { return s.arms[arm].family == search.family && s.ready(arm) }); found {
			return choice, true
		}
	}
	return policy.Choice{}, false
}

// observePoint shows the search the payoffs and costs that the policy has just seen.
func (s *stored) observePoint(lease *Lease) {
	a := &s.arms[lease.Arm]
	if search := s.searchOf(a); search != nil {
		search.finished, search.cost = search.finished+float64(len(s.costs)), search.cost+floats.Sum(s.costs)
		search.Observe(ranges.Result{
			Options: policyspec.Describe(a.Arm).Options, Point: lease.chosen.GetPoint(), Payoffs: s.payoffs, Costs: s.costs, Used: s.likelyUsedShare(),
		})
	}
}

// pullsPerPoint limits the leases of an arm that has ranges.
func (s *stored) pullsPerPoint() float64 {
	return float64(s.pulls) / s.likelyUsedShare() / pointsPerBudget
}

// pointsAreScarce holds for an arm with ranges under a small budget of pulls. Waiting costs such a
// budget nothing, so no lease should be queued before the search knows this one's result.
func (s *stored) pointsAreScarce(a *arm) bool {
	return len(a.Def.GetRanges()) > 0 && s.costIsPulls && s.budget.GetPulls() < 2*pointsPerBudget
}

// likelyUsedShare takes a budget with no known end to be half spent.
func (s *stored) likelyUsedShare() float64 {
	if used, _ := s.usedShare(); used > 0 {
		return used
	}
	return 0.5
}
