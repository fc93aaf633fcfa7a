package memory

import (
	"math"
	"slices"
)

// prior is what a new instance is told. Its slices have an entry for each arm.
type prior struct {
	// logCosts are relative to each other. Instances counts those that pulled the arm.
	logCosts, instances []float64
	profiles            []profile
}

// profile is one guess at how the arms compare: the credit that each earns per trial, on a scale
// where the mean logarithm is 0.
type profile struct {
	logWeight       float64
	logRates, rates []float64
}

func newProfile(logWeight float64, logRates []float64) profile {
	p := profile{logWeight: logWeight, logRates: logRates, rates: make([]float64, len(logRates))}
	for arm, logRate := range logRates {
		p.rates[arm] = math.Exp(logRate)
	}
	return p
}

// encode gives the number of arms, logCosts, instances, and then each profile's log weight and log
// rates. Stored studies hold priors in this layout.
func (p prior) encode() []float32 {
	numbers := slices.Concat([]float64{float64(len(p.logCosts))}, p.logCosts, p.instances)
	for _, profile := range p.profiles {
		numbers = append(append(numbers, profile.logWeight), profile.logRates...)
	}
	encoded := make([]float32, len(numbers))
	for i, number := range numbers {
		encoded[i] = float32(number)
	}
	return encoded
}

// decode reports false for anything that encode did not write. Arms that were added since are unknown.
func decode(encoded []float32, arms int) (prior, bool) {
	if len(encoded) == 0 || !(encoded[0] >= 1 && encoded[0] <= float32(arms)) {
		return prior{}, false
	}
	known, rest := int(encoded[0]), encoded[1:]
	const largest = 100 // No logarithm or count comes near it.
	if len(rest) <= 2*known || (len(rest)-2*known)%(known+1) != 0 ||
		slices.ContainsFunc(rest, func(number float32) bool { return !(math.Abs(float64(number)) <= largest) }) {
		return prior{}, false
	}
	byArm := func(numbers []float32) []float64 {
		padded := make([]float64, arms)
		for arm, number := range numbers {
			padded[arm] = float64(number)
		}
		return padded
	}
	p := prior{logCosts: byArm(rest[:known]), instances: byArm(rest[known : 2*known])}
	for numbers := range slices.Chunk(rest[2*known:], known+1) {
		p.profiles = append(p.profiles, newProfile(float64(numbers[0]), byArm(numbers[1:])))
	}
	return p, true
}
