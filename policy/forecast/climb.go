package forecast

import "math"

// climb follows the improvers. Their pulls build on each other, so only the pace of their records
// says what comes next.
type climb struct {
	spent, recent float64
	// lastRecord is spent as it was at the newest record, and step that record's gain.
	lastRecord, step float64
}

func (c *climb) add(gain, cost, weighted float64) {
	if c.spent == 0 {
		c.lastRecord = cost / 2
	}
	c.spent += cost
	c.recent += weighted
	if gain > 0 && !math.IsInf(gain, 1) {
		c.lastRecord, c.step = c.spent-cost/2, gain
	}
}

func (c *climb) predict(further float64) Prediction {
	if c.spent == 0 {
		return Prediction{}
	}
	ahead, dry := math.Log1p(further/c.spent), math.Log(c.spent/c.lastRecord)
	return Prediction{Chance: ahead / (ahead + dry), Gain: c.step, Low: c.step / 9, High: c.step * 9}
}
