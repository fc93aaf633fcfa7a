package policy

// Tally summarises pulls in constant space. The zero value is a tally of none.
type Tally struct {
	// Pulls counts them all, and Solved those with a solution.
	Pulls, Solved int64
	// The rest describe the solved pulls alone, and are zero while there is none.
	Mean, Lowest, Best float64
	// Squares is the sum of squared distances from Mean.
	Squares float64
}

// TallyOf summarises payoffs.
func TallyOf(payoffs []float64) Tally {
	tally := Tally{Pulls: int64(len(payoffs))}
	// Sums are taken from the first solution, so that equal payoffs have a spread of exactly zero.
	var origin, sum, squares float64
	for _, payoff := range payoffs {
		if payoff == NoSolution {
			continue
		}
		if tally.Solved == 0 {
			origin, tally.Lowest, tally.Best = payoff, payoff, payoff
		}
		tally.Solved++
		tally.Lowest, tally.Best = min(tally.Lowest, payoff), max(tally.Best, payoff)
		sum += payoff - origin
		squares += (payoff - origin) * (payoff - origin)
	}
	if tally.Solved > 0 {
		shift := sum / float64(tally.Solved)
		tally.Mean, tally.Squares = origin+shift, max(0, squares-sum*shift)
	}
	return tally
}

// Plus is the tally of both sets of pulls.
func (t Tally) Plus(other Tally) Tally {
	if t.Solved == 0 {
		t, other = other, t
	}
	t.Pulls += other.Pulls
	if other.Solved == 0 {
		return t
	}
	gap, share := other.Mean-t.Mean, float64(other.Solved)/float64(t.Solved+other.Solved)
	t.Squares += other.Squares + gap*gap*share*float64(t.Solved)
	t.Mean += gap * share
	t.Solved += other.Solved
	t.Lowest, t.Best = min(t.Lowest, other.Lowest), max(t.Best, other.Best)
	return t
}

// CountingFailuresAs is the tally had every pull without a solution paid the given amount.
func (t Tally) CountingFailuresAs(payoff float64) Tally {
	return t.Plus(Tally{Solved: t.Pulls - t.Solved, Mean: payoff, Lowest: payoff, Best: payoff})
}

// Record is the best payoff, or NoSolution.
func (t Tally) Record() float64 {
	if t.Solved == 0 {
		return NoSolution
	}
	return t.Best
}
