package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/jackpot-search/jackpot/internal/simulate"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const arms, rowsPerArm = 6, 4000

// problem draws an arm's value to maximize, NaN for none, and its seconds.
type problem func(arm float64, r *rand.Rand) (value, seconds float64)

var unbounded = []problem{
	// Slower arms are better.
	func(arm float64, r *rand.Rand) (float64, float64) { return arm/3 + r.NormFloat64(), 1 + arm },
	// Arms with a worse mean have a longer tail.
	func(arm float64, r *rand.Rand) (float64, float64) { return (1+arm/4)*r.NormFloat64() - arm/4, 1 },
	// Few distinct values, and times that vary.
	func(arm float64, r *rand.Rand) (float64, float64) {
		return math.Round(arm/2 + 3*r.NormFloat64()), 0.5 + r.Float64()
	},
	// Better arms fail more often.
	func(arm float64, r *rand.Rand) (float64, float64) {
		if r.Float64() < arm/7 {
			return math.NaN(), 1
		}
		return arm/2 + r.ExpFloat64(), 1
	},
}

// bounded problems have an end that the forecast is not told.
var bounded = []problem{
	func(_ float64, r *rand.Rand) (float64, float64) { return r.Float64(), 1 },
	func(arm float64, r *rand.Rand) (float64, float64) { return float64(r.IntN(5000 + 1000*int(arm))), 1 },
	// Values thin out toward the end.
	func(arm float64, r *rand.Rand) (float64, float64) { return arm/20 + r.Float64() + r.Float64(), 1 },
	func(arm float64, r *rand.Rand) (float64, float64) {
		return 100 - math.Cbrt(r.Float64())*(9-arm), 1 + arm
	},
}

func generate(problems []problem) (traces []*simulate.Trace, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, draw := range problems {
		var file strings.Builder
		file.WriteString("arm,value,seconds\n")
		for row := range arms * rowsPerArm {
			value, seconds := draw(float64(row%arms), random)
			fmt.Fprintf(&file, "arm%d,%s,%v\n", row%arms, strings.TrimPrefix(fmt.Sprint(value), "NaN"), seconds)
		}
		trace, err := simulate.Read(strings.NewReader(file.String()), pb.Goal_GOAL_MAXIMIZE)
		if err != nil {
			return nil, err
		}
		traces = append(traces, trace)
	}
	return traces, nil
}
