package policy

// Bounds is the range of payoffs that a policy maps to [0, 1]. The zero value declares none, which
// leaves the policy to use the range that it has seen.
type Bounds struct {
	Low, High float64
}

// BoundsOf turns bounds on the user's values into bounds on payoffs.
func BoundsOf(lowest, highest float64, minimize bool) Bounds {
	if minimize {
		return Bounds{Low: -highest, High: -lowest}
	}
	return Bounds{Low: lowest, High: highest}
}

// Declared reports whether the bounds are a range.
func (b Bounds) Declared() bool { return b.Low < b.High }

// Hold reports whether the bounds are declared and contain every payoff seen.
func (b Bounds) Hold(seen Tally) bool {
	return b.Declared() && (seen.Solved == 0 || b.Low <= seen.Lowest && seen.Best <= b.High)
}

// Or returns the bounds where they are declared, and otherwise the range of the payoffs seen.
func (b Bounds) Or(seen Tally) Bounds {
	if b.Declared() {
		return b
	}
	return Bounds{Low: seen.Lowest, High: seen.Best}
}

// Scale maps a payoff into [0, 1]: NoSolution to 0, and any other to 0.5 where the range is empty.
func (b Bounds) Scale(payoff float64) float64 {
	switch {
	case payoff == NoSolution:
		return 0
	case !b.Declared():
		return 0.5
	}
	return min(max((payoff-b.Low)/(b.High-b.Low), 0), 1)
}

// ScaledMean is the mean of the scaled payoffs in a tally that came from Tally.
func (b Bounds) ScaledMean(tally Tally) float64 {
	if tally.Solved == 0 {
		return 0
	}
	return b.Scale(tally.Mean) * float64(tally.Solved) / float64(tally.Pulls)
}

// Tally summarises payoffs after clamping them to the bounds, if those are declared.
func (b Bounds) Tally(payoffs []float64) Tally {
	tally := TallyOf(payoffs)
	if !b.Declared() || b.Hold(tally) {
		return tally
	}
	clamped := make([]float64, len(payoffs))
	for i, payoff := range payoffs {
		clamped[i] = payoff
		if payoff != NoSolution {
			clamped[i] = min(max(payoff, b.Low), b.High)
		}
	}
	return TallyOf(clamped)
}
