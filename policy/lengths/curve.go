package lengths

import (
	"sort"

	"github.com/jackpot-search/jackpot/policy"
)

// at is a curve's payoff at an age.
func at(curve []policy.Point, age float64) float64 {
	if after := sort.Search(len(curve), func(i int) bool { return curve[i].Seconds > age }); after > 0 {
		return curve[after-1].Payoff
	}
	return policy.NoSolution
}

func latest(run *policy.Run) float64 {
	if len(run.Curve) == 0 {
		return policy.NoSolution
	}
	return run.Curve[len(run.Curve)-1].Payoff
}

// gain is what a run gained between two ages, not counting its first value.
func gain(run *policy.Run, from, to float64) float64 {
	if len(run.Curve) == 0 || run.Curve[0].Seconds > to {
		return 0
	}
	return at(run.Curve, to) - max(at(run.Curve, from), run.Curve[0].Payoff)
}

// slope is what a run was gaining at an age, for each doubling of it. The first values of a run are
// often far off, so the gain of a longer stretch counts only where it is the smaller.
func slope(run *policy.Run, age float64) float64 {
	return min(gain(run, age/2, age), gain(run, age/4, age)/2)
}

// stall is how long a run has gone without a gain.
func stall(run *policy.Run) float64 {
	if len(run.Curve) == 0 {
		return run.Seconds
	}
	return run.Seconds - run.Curve[len(run.Curve)-1].Seconds
}

// showsProgress tells a run that shows values as it goes from one that prints its result and ends.
func showsProgress(run *policy.Run) bool {
	return len(run.Curve) > 0 && run.Curve[0].Seconds*sameAge < run.Seconds
}

// closesIn reports that a run's bound, at the pace of the second half of its life, meets the best in time.
func closesIn(run *policy.Run, best, secondsLeft float64) bool {
	if len(run.Bounds) == 0 {
		return false
	}
	from, last := run.Bounds[0], run.Bounds[len(run.Bounds)-1]
	if half := run.Seconds / 2; from.Seconds < half {
		from = policy.Point{Seconds: half, Payoff: at(run.Bounds, half)}
	}
	return (last.Payoff-max(best, latest(run)))*(run.Seconds-from.Seconds) < (from.Payoff-last.Payoff)*secondsLeft
}
