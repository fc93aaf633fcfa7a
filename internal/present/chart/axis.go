package chart

import (
	"math"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// mostTicks keeps an axis readable on a phone.
const mostTicks = 6

// Tick is a labelled place on an axis, in percent of its length.
type Tick struct {
	At    float64
	Label string
}

// Anchor is the class that keeps a label at an end of a horizontal axis from sticking out.
func (t Tick) Anchor() string {
	const edge, fitsMargin = 7, 6
	switch {
	case len(t.Label) <= fitsMargin:
		return ""
	case t.At < edge:
		return "start"
	case t.At > 100-edge:
		return "end"
	default:
		return ""
	}
}

// axis maps a range of numbers to 0 ... 100.
type axis struct {
	low, high   float64
	logarithmic bool
	ticks       []Tick
}

// at puts what lies outside the range on the nearer edge.
func (a *axis) at(value float64) float64 {
	value = min(max(value, a.low), a.high)
	share := (value - a.low) / (a.high - a.low)
	if a.logarithmic {
		share = math.Log(value/a.low) / math.Log(a.high/a.low)
	}
	return math.Round(share*1e4) / 100
}

func (a *axis) holds(value float64) bool { return value >= a.low && value <= a.high }

func (a *axis) mark(value float64, label string) {
	a.ticks = append(a.ticks, Tick{At: a.at(value), Label: label})
}

// markEvery marks the multiples of a step.
func (a *axis) markEvery(step float64, label func(float64) string) {
	const slack = 1e-9
	for n := math.Ceil(a.low/step - slack); n <= a.high/step+slack; n++ {
		value := n*step + 0 // Adding zero turns -0 into 0.
		a.mark(value, label(value))
	}
}

// valueAxis spans two values, in either order, with a margin. Equal ones get one tick, in the middle.
func valueAxis(one, other float64) *axis {
	const margin, finestRelative, finest = 0.06, 1e-13, 1e-200
	room := max(math.Abs(one-other)*margin, max(math.Abs(one), math.Abs(other))*finestRelative, finest)
	a := &axis{low: min(one, other) - room, high: max(one, other) + room}
	if one == other {
		a.mark(one, spec.FormatValue(one))
	} else {
		a.markValues(mostTicks)
	}
	return a
}

// amountAxis runs from zero to a positive amount.
func amountAxis(largest float64) *axis {
	const margin, ticks, finest = 1.05, 4, 1e-200
	a := &axis{high: max(largest*margin, finest)}
	a.markValues(ticks)
	return a
}

// markValues gives all labels the digits that tell them apart, and fewer ticks where those are many.
func (a *axis) markValues(ticks float64) {
	const longLabel = 5
	size := max(math.Abs(a.low), math.Abs(a.high))
	step := roundStep((a.high - a.low) / ticks)
	if len(tickLabel(a.high, step, size)) > longLabel {
		step = roundStep((a.high - a.low) / 3)
	}
	a.markEvery(step, func(value float64) string { return tickLabel(value, step, size) })
}

func tickLabel(value, step, size float64) string {
	last := exponent(step)
	switch {
	case value == 0:
		return "0"
	case last >= 6 || size < 1e-4:
		return strconv.FormatFloat(value, 'e', max(0, exponent(value)-last), 64)
	default:
		return strconv.FormatFloat(value, 'f', max(0, -last), 64)
	}
}

func exponent(value float64) int { return int(math.Floor(math.Log10(math.Abs(value)) + 1e-12)) }

// roundStep is the next 1, 2 or 5 times a power of ten.
func roundStep(least float64) float64 {
	power := math.Pow10(exponent(least))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func shareAxis() *axis {
	a := &axis{high: 1}
	a.markEvery(0.5, wording.Percent)
	return a
}
