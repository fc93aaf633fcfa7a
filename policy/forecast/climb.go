package forecast

import (
	"math"
	"slices"
)

const (
	// recordCount is how many of the newest records give the improvers' pace.
	recordCount = 5
	// climbBand is the factor between the median gain of improvers and either end of its band.
	climbBand = 4
)

// climb follows the improvers, all together. Their pulls build on each other, so only the pace of
// their records says what comes next. It takes records for a Poisson process in the logarithm of
// the improvers' cost, as they come ever more slowly.
type climb struct {
	spent, recent float64
	// start is the cost at the middle of the first pull, or else of the record before records.
	start   float64
	records []record
}

type record struct {
	// at is the cost at the middle of its pull.
	at, gain float64
}

// add takes a pull: its lead over the best before it, its cost, and its part of recent.
func (c *climb) add(lead, cost, weighted float64) {
	if c.spent == 0 {
		c.start = cost / 2
	}
	c.spent += cost
	c.recent += weighted
	if lead > 0 && !math.IsInf(lead, 1) {
		if len(c.records) == recordCount {
			c.start = c.records[0].at
			c.records = slices.Delete(c.records, 0, 1)
		}
		c.records = append(c.records, record{at: c.spent - cost/2, gain: lead})
	}
}

// predict forecasts a further cost of the improvers. Without a record, it knows no gain.
func (c *climb) predict(further float64) Prediction {
	if c.spent == 0 {
		return Prediction{}
	}
	newest := c.start
	if len(c.records) > 0 {
		newest = c.records[len(c.records)-1].at
	}
	busy, dry, ahead := math.Log(newest/c.start), math.Log(c.spent/newest), math.Log1p(further/c.spent)

	count := float64(len(c.records) + 1)
	// While records are few, their pace leans on that of independent pulls: one in a factor e of cost.
	misses := dry * count / (busy + 1)
	if len(c.records) == recordCount && busy > 0 {
		misses = dry * recordCount / busy
	}
	chance := roomLeft(misses) * (1 - math.Pow(1+ahead/(busy+dry), -count))
	gain := c.medianGain() * max(1, count*ahead/(busy+dry))
	return Prediction{Chance: chance, Gain: gain, Low: gain / climbBand, High: gain * climbBand}
}

func (c *climb) medianGain() float64 {
	if len(c.records) == 0 {
		return 0
	}
	gains := make([]float64, len(c.records))
	for i, r := range c.records {
		gains[i] = r.gain
	}
	slices.Sort(gains)
	return gains[(len(gains)-1)/2]
}
