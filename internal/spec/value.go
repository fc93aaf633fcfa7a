package spec

import (
	"math"
	"slices"
	"strconv"
	"time"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// infinity is the size from which solvers mean "no solution" by a number.
const infinity = 1e20

// CheckValue reports whether a number is a value: neither NaN nor of size 1e20 or more.
func CheckValue(value float64) bool { return math.Abs(value) < infinity }

// solverInfinities are the finite numbers by which solvers are known to mean infinity.
var solverInfinities = []float64{1e20, 1e30, 1e37, 1e38, 3.4e38, math.MaxFloat32, 1e40, 1e50, 1e75, 1e99, 1e100}

// TooLargeHint is what to tell the user about a number that CheckValue refuses although it looks
// like a real value. It is empty for values, for NaN, and for a solver's infinity.
func TooLargeHint(number float64) string {
	size := math.Abs(number)
	isInfinity := func(known float64) bool { return math.Abs(size/known-1) < 1e-5 } // C prints six digits.
	if !(size >= infinity && size < 1e300) || slices.ContainsFunc(solverInfinities, isInfinity) {
		return ""
	}
	return "values of a size from 1e20 up count as no solution, since solvers write infinity that way, " +
		"but some here look real: have the solver give them scaled, or their logarithm"
}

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

// Better reports whether a value beats another under a goal. NaN beats nothing.
func Better(goal jackpotv1.Goal, value, than float64) bool {
	if goal == jackpotv1.Goal_GOAL_MAXIMIZE {
		return value > than
	}
	return value < than
}

// Sign turns a value into a payoff, where larger is better, and back.
func Sign(goal jackpotv1.Goal) float64 {
	if goal == jackpotv1.Goal_GOAL_MINIMIZE {
		return -1
	}
	return 1
}

// Duration converts the seconds in which the API gives every time.
func Duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
