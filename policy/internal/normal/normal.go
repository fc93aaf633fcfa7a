// Package normal says what a draw from a normal distribution is expected to gain over a best.
package normal

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// LogExcess is the logarithm of the expected excess of a standard normal draw over z. Far out it
// goes on in a straight line, since real tails are not that thin.
func LogExcess(z float64) float64 {
	const far, slope = 3, 3.5
	near := min(z, far)
	return math.Log(distuv.UnitNormal.Prob(near)-near*distuv.UnitNormal.Survival(near)) - slope*(z-near)
}
