package forecast

// EvenSplitFactor estimates how many times the cost so far round robin would need for as good a
// payoff. It reports false where the history cannot support an estimate.
func (m *Model) EvenSplitFactor() (float64, bool) {
	leaders := m.TopArms()
	if len(leaders) < 4 || m.climb.spent > 0 {
		return 0, false
	}
	var roundCost, leadersPerRound float64
	for _, arm := range m.arms {
		if arm.pulls > 0 {
			roundCost += arm.spent / float64(arm.pulls)
		}
	}
	for _, arm := range leaders {
		leadersPerRound += 1 / float64(m.arms[arm].pulls)
	}
	return float64(len(leaders)) / leadersPerRound * roundCost / m.spent, true
}
