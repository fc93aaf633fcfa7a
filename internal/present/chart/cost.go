package chart

import (
	"math"

	"github.com/dustin/go-humanize"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const minute, hour, day = 60, 3600, 86400

// unit is what a study's budget counts.
type unit struct {
	name  string
	label func(cost float64) string
	// step rounds up to a distance between ticks.
	step func(least float64) float64
	// decades are the ticks of a logarithmic axis.
	decades []float64
}

var (
	pulls = unit{
		name: "pulls", label: pullsLabel, step: func(least float64) float64 { return roundStep(max(least, 1)) },
		decades: []float64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9},
	}
	compute = unit{
		name: "compute", label: wording.Duration, step: secondsStep,
		decades: []float64{1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, minute, 10 * minute, hour, 10 * hour, 4 * day, 40 * day, 400 * day, 4000 * day},
	}
)

func unitOf(status *jackpotv1.StudyStatus) unit {
	if status.GetCostIsPulls() {
		return pulls
	}
	return compute
}

func pullsLabel(count float64) string {
	if count < 1e3 {
		return wording.Count(int64(math.Round(count)))
	}
	amount, prefix := humanize.ComputeSI(count)
	return wording.Rounded(amount, 3) + prefix
}

func secondsStep(least float64) float64 {
	if least <= 10 {
		return roundStep(least)
	}
	for _, step := range []float64{15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 6 * hour, 12 * hour} {
		if step >= least {
			return step
		}
	}
	return day * roundStep(max(1, least/day))
}

// leastCost gives a study whose pulls took no measurable time an axis too.
const leastCost = 1e-5

// linearAxis runs from zero to a cost.
func (u unit) linearAxis(end float64) *axis {
	a := &axis{high: max(end, leastCost)}
	a.markEvery(u.step(a.high/(mostTicks-1)), u.label)
	return a
}

// logAxis spans two positive costs.
func (u unit) logAxis(start, end float64) *axis {
	a := &axis{low: start, high: end, logarithmic: true}
	var inside []float64
	for _, decade := range u.decades {
		if a.holds(decade) {
			inside = append(inside, decade)
		}
	}
	for i := 0; i < len(inside); i += 1 + len(inside)/(mostTicks+1) {
		a.mark(inside[i], u.label(inside[i]))
	}
	return a
}
