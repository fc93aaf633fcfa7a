package spec

import (
	"math"
	"strconv"
)

// infinity is the size from which solvers mean "no solution" by a number.
const infinity = 1e20

// CheckValue reports whether a number is a value: neither NaN nor of size 1e20 or more.
func CheckValue(value float64) bool { return math.Abs(value) < infinity }

// FormatValue gives the shortest text that reads back as the same value. Whole values have no
// exponent, so that solvers can read them as integers.
func FormatValue(value float64) string {
	switch size := math.Abs(value); {
	case size == 0:
		return "0"
	case size >= 1e-6 && size < infinity:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
}
