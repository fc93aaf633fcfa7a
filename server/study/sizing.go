package study

import "github.com/jackpot-search/jackpot/policy"

const (
	// LeaseSeconds is the work in a lease of quick pulls: long enough to hide a commit, and short
	// enough that results come back while they still matter.
	LeaseSeconds = 0.02

	// All leases in flight stay within these shares of what is spent, or of the whole budget,
	// since the policy decides without their results.
	shareOfSpent, shareOfBudget = 0.04, 0.01
	// A slot holds about this many leases: one running and one queued.
	leasesPerSlot = 2
)

// leaseSize is how many of the policy's pulls go into one lease. Room is the pulls and the compute
// that the budget has not yet promised to other leases.
func (s *stored) leaseSize(offer Offer, choice policy.Choice, pullsRoom int64, computeRoom float64) int {
	a := &s.arms[choice.Arm]
	if a.proper() == 0 || a.Told || choice.Pulls <= 1 {
		return 1
	}
	slots := float64(offer.FleetSlots)
	size := min(float64(choice.Pulls), MaxLeasePulls, float64(a.proper()), float64(pullsRoom)/slots)
	if offer.MaxPulls > 0 {
		size = min(size, float64(offer.MaxPulls))
	} else {
		size = min(size, max(LeaseSeconds, offer.Seconds)/a.meanSeconds())
	}

	inFlight := shareOfSpent * s.cost
	if used, limited := s.usedShare(); limited && used > 0 {
		inFlight = max(inFlight, shareOfBudget*s.cost/used)
	}
	size = min(size, inFlight/(leasesPerSlot*slots)/a.meanProperCost())
	if s.plannedCompute() > 0 {
		size = min(size, computeRoom/slots/(a.meanSeconds()*float64(a.slots)))
	}
	if len(a.Def.GetRanges()) > 0 {
		size = min(size, s.pullsPerPoint())
	}
	if a.Improver { // All pulls of a lease start from one incumbent, which a success outdates.
		size = min(size, float64(a.pulls-a.pullsAtImprovement))
	}
	return max(1, int(size))
}
