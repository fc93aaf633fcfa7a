package ranges

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A climb tries this many places of each kind.
const nearLeaders, anywhere, steps = 24, 8, 40

// climb is a random search of a model for a place of high promise. Its optimism varies over the
// places as a random wave, so that climbs on the same model end at different places.
type climb struct {
	model    *model
	ranges   []Range
	optimism float64
	phase    float64
	wave     []float64

	best, trial place
	promise     float64
}

// bestPlace climbs for the arm whose grid values have these codes, and returns its positions.
func (m *model) bestPlace(ranges []Range, codes []float64, optimism float64, random *rand.Rand) place {
	c := climb{model: m, ranges: ranges, optimism: optimism, phase: 2 * math.Pi * random.Float64(), promise: math.Inf(-1)}
	for i := range ranges {
		c.wave = append(c.wave, 2*random.NormFloat64()/m.mean.width(i))
	}
	c.trial = append(make(place, len(ranges)), codes...)
	c.best = slices.Clone(c.trial)
	shift := func(i int, stride float64) float64 { return stride * random.NormFloat64() * min(1, m.mean.width(i)) }

	for range anywhere {
		c.try(func(int) float64 { return random.Float64() })
	}
	for _, leader := range m.leaders {
		c.try(func(i int) float64 { return leader[i] })
	}
	for range nearLeaders {
		a, b := m.leaders[random.IntN(len(m.leaders))], m.leaders[random.IntN(len(m.leaders))]
		stride := 0.6 * math.Pow(0.1, random.Float64())
		c.try(func(i int) float64 { return [...]float64{a[i], a[i], b[i]}[random.IntN(3)] + shift(i, stride) })
	}
	for step := range steps {
		stride, moved := 0.4*math.Pow(0.03, float64(step)/steps), random.IntN(len(ranges))
		c.try(func(i int) float64 {
			if i == moved || random.IntN(len(ranges)) == 0 {
				return c.best[i] + shift(i, stride)
			}
			return c.best[i]
		})
	}
	return c.best[:len(ranges)]
}

func (c *climb) try(position func(i int) float64) {
	const waveHeight = 1.5
	angle := c.phase
	for i, r := range c.ranges {
		c.trial[i] = r.snap(position(i))
		angle += c.wave[i] * c.trial[i]
	}
	if promise := c.model.promise(c.trial, c.optimism*(1+waveHeight*math.Cos(angle))); promise > c.promise {
		c.best, c.trial, c.promise = c.trial, c.best, promise
	}
}
