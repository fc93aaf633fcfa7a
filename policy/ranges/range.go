package ranges

import (
	"math"
	"strconv"
)

// levels is the least number of values that rounding leaves in a range without a step.
const levels = 1000

// Range is the values that one option may take, both ends included.
type Range struct {
	From, To float64
	// Log says that ratios matter, and not differences. From must then be positive.
	Log bool
	// Step, where it is positive, allows only From plus its whole multiples.
	Step float64
}

// steps is how many whole steps fit in the range.
func (r Range) steps() float64 {
	const slack = 1e-9 // 0.3/0.1 is just under 3.
	return math.Floor((r.To-r.From)/r.Step + slack)
}

// ends returns the ends on the range's own scale. With a step they lie half a step further out, so
// that the first and the last value get as much room as the others.
func (r Range) ends() (low, high float64) {
	low, high = r.From, r.To
	if r.Step > 0 {
		low, high = r.From-r.Step/2, r.From+(r.steps()+0.5)*r.Step
	}
	if r.Log {
		return math.Log(max(low, min(r.From, r.Step/2))), math.Log(high)
	}
	return low, high
}

// position maps a value into [0, 1].
func (r Range) position(value float64) float64 {
	low, high := r.ends()
	if r.Log {
		value = math.Log(value)
	}
	if position := (value/2 - low/2) / (high/2 - low/2); position > 0 { // False for NaN, where the ends are equal.
		return min(position, 1)
	}
	return 0
}

// value is the inverse of position, but for rounding to a step.
func (r Range) value(position float64) float64 {
	low, high := r.ends()
	value := low*(1-position) + high*position
	if r.Log {
		value = math.Exp(value)
	}
	if r.Step > 0 {
		return r.From + r.Step*min(max(math.Round((value-r.From)/r.Step), 0), r.steps())
	}
	return value
}

// snap moves a position to the nearest that the range allows.
func (r Range) snap(position float64) float64 {
	position = min(max(position, 0), 1)
	if r.Step > 0 {
		return r.position(r.value(position))
	}
	return position
}

// rounded is value with no more digits than it takes to tell it from its neighbours.
func (r Range) rounded(position float64) float64 {
	value := r.value(position)
	low, high := r.ends()
	precision := high/levels - low/levels
	switch {
	case r.Step > 0:
		const floatError = 1e-13
		if precision = floatError * max(math.Abs(r.From), math.Abs(value)); precision > r.Step/levels {
			return min(value, r.To)
		}
	case position <= 0:
		return r.From
	case position >= 1:
		return r.To
	case r.Log:
		precision = min(precision, 0.1) * value
	}
	return min(max(roundTo(value, precision), r.From), r.To)
}

// roundTo rounds to a multiple of the largest power of ten within a precision. It goes by way of
// text, since the float that is nearest to a short decimal is the one that prints as it.
func roundTo(value, precision float64) float64 {
	exponent := math.Floor(math.Log10(precision))
	multiple := math.Round(value / math.Pow(10, exponent))
	short, err := strconv.ParseFloat(strconv.FormatFloat(multiple, 'f', 0, 64)+"e"+strconv.FormatFloat(exponent, 'f', 0, 64), 64)
	if err != nil { // The precision is zero, or beyond a float's.
		return value
	}
	return short + 0 // Adding zero turns -0 into 0.
}
