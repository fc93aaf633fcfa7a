package main

import (
	"math"
	"math/rand/v2"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// problem is a randomized function to minimize, with the ranges of its options.
type problem struct {
	name string
	// fitted is set for the problems on which the search's constants were chosen.
	fitted bool
	ranges []*pb.Range
	pull   objective
}

// objective is one pull at the options' values. It returns +Inf for no solution.
type objective func(x []float64, r *rand.Rand) float64

var noSolution = math.Inf(1)

func (p problem) value(x []float64, seed uint64) float64 { return p.pull(x, seeded(seed)) }

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x9e3779b97f4a7c15)) }

func linear(key string, from, to float64) *pb.Range { return &pb.Range{Key: key, From: from, To: to} }

func logarithmic(key string, from, to float64) *pb.Range {
	return &pb.Range{Key: key, From: from, To: to, Log: true}
}

func whole(key string, from, to float64) *pb.Range {
	return &pb.Range{Key: key, From: from, To: to, Step: 1}
}

// cube is n ranges from 0 to 1.
func cube(n int) (ranges []*pb.Range) {
	for i := range n {
		ranges = append(ranges, linear(string(rune('a'+i)), 0, 1))
	}
	return ranges
}

func problems() []problem {
	return []problem{
		{"swarm", false, []*pb.Range{
			whole("size", 3, 60), linear("inertia", 0, 1.1), linear("own", 0, 3), linear("social", 0, 3), logarithmic("limit", 0.03, 6),
		}, swarm},
		{"max-sat", false, []*pb.Range{linear("walk", 0, 0.7), linear("mend", 0, 2), logarithmic("noise", 0.01, 10)}, walk()},
		{"set-cover", false, []*pb.Range{linear("drop", 0.05, 1), linear("power", 0.5, 3), logarithmic("noise", 0.01, 10), logarithmic("temp", 0.01, 100)}, cover()},
		{"flow-shop", false, []*pb.Range{whole("memory", 1, 30), whole("reach", 1, 24), linear("swap", 0, 1)}, flowShop()},

		{"bisection", true, []*pb.Range{logarithmic("temp", 0.05, 20), logarithmic("cool", 0.001, 1), logarithmic("penalty", 0.001, 2)}, bisection()},
		{"job-shop", true, []*pb.Range{
			linear("length", -2, 2), linear("work", -2, 2), linear("steps", -2, 2), linear("load", -2, 2),
			logarithmic("start", 0.1, 30), logarithmic("noise", 0.01, 3),
		}, jobShop()},
		{"evolution", true, []*pb.Range{whole("size", 4, 60), linear("weight", 0.05, 1.5), linear("cross", 0, 1), linear("greed", 0, 1)}, evolution},
		{"genetic", true, []*pb.Range{
			whole("size", 2, 100), whole("tournament", 1, 10), linear("cross", 0, 1), logarithmic("flips", 0.1, 20), linear("accept", 0, 1),
		}, genetic()},
		{"two-basins", true, cube(2), twoBasins},
		{"ridge", true, cube(8), ridge},

		{"tour", true, []*pb.Range{logarithmic("temp", 0.001, 10), logarithmic("cool", 0.001, 1), linear("near", 0, 1), whole("reach", 2, 30)}, tour()},
		{"max-cut", true, []*pb.Range{whole("tenure", 0, 60), logarithmic("walk", 0.001, 0.5)}, maxCut()},
		{"knapsack", true, append(cube(5), linear("power", 0.3, 3), logarithmic("noise", 0.003, 1)), knapsack()},
		{"bowl", true, cube(6), bowl},
		{"wide-tail", true, cube(3), wideTail},
		{"cliff", true, cube(4), cliff},
	}
}

func square(x float64) float64 { return x * x }

// bowl has options of falling importance, one of them best at its end.
func bowl(x []float64, r *rand.Rand) float64 {
	return 20*square(x[0]-0.3) + 10*square(x[1]-0.8) + 5*square(x[2]-0.55) + 2*(1-x[3]) + square(x[4]-0.1) + r.NormFloat64()
}

// wideTail has its best pulls where the mean is not best.
func wideTail(x []float64, r *rand.Rand) float64 {
	return 1.5*x[0] + 8*square(x[1]-0.35) + 4*square(x[2]-0.7) + (0.3+1.5*x[0])*r.NormFloat64()
}

// cliff gets better toward an edge, where ever more pulls have no solution.
func cliff(x []float64, r *rand.Rand) float64 {
	if x[0]+x[1]+0.1*r.NormFloat64() > 1.1 {
		return noSolution
	}
	return -4*x[0] - 3*math.Sqrt(x[1]) + 6*square(x[2]-0.4) + 0.5*r.NormFloat64()
}

// twoBasins has a wide basin, and a narrow one that is deeper.
func twoBasins(x []float64, r *rand.Rand) float64 {
	basin := func(a, b, width float64) float64 { return math.Exp(-(square(x[0]-a) + square(x[1]-b)) / square(width)) }
	return -2*basin(0.25, 0.3, 0.35) - 3*basin(0.8, 0.75, 0.15) + 0.5*r.NormFloat64()
}

// ridge has options that depend on each other, two that do nothing, and skewed noise.
func ridge(x []float64, r *rand.Rand) float64 {
	distance := 6*square(x[0]-x[1]) + 2*square(x[0]+x[1]-1.3) + 4*square(x[2]*x[3]-0.2) + math.Abs(x[4]-0.6) + square(x[5]-0.2)
	return (1 + distance) * math.Exp(0.25*r.NormFloat64())
}
