package main

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The heuristics here were written after the search's constants were chosen, and had no part in that.

// swarm is a particle swarm on Rosenbrock's function in 10 dimensions. It returns a logarithm.
func swarm(x []float64, r *rand.Rand) float64 {
	const n, evaluations = 10, 500
	size, inertia, own, social, limit := int(x[0]), x[1], x[2], x[3], x[4]
	at := table(size, n, func(int, int) float64 { return 6*r.Float64() - 3 })
	speed, remembered := table(size, n, func(int, int) float64 { return 0 }), table(size, n, func(i, j int) float64 { return at[i][j] })
	heights, leader := slices.Repeat([]float64{math.Inf(1)}, size), 0
	for step := range evaluations {
		i, height := step%size, 0.0
		for j := range n {
			if step >= size {
				drawn := own*r.Float64()*(remembered[i][j]-at[i][j]) + social*r.Float64()*(remembered[leader][j]-at[i][j])
				speed[i][j] = min(max(inertia*speed[i][j]+drawn, -limit), limit)
				at[i][j] += speed[i][j]
			}
			if j > 0 {
				height += 100*square(at[i][j]-square(at[i][j-1])) + square(1-at[i][j-1])
			}
		}
		if height < heights[i] {
			copy(remembered[i], at[i])
			if heights[i] = height; height < heights[leader] {
				leader = i
			}
		}
	}
	return math.Log1p(heights[leader])
}

// walk is WalkSAT for weighted MAX-3-SAT. It flips the variable of a false clause that breaks and
// mends the best weight, which it misjudges by some noise, or else a random one.
func walk() objective {
	const n, clauses, flips = 120, 800, 250
	instance := seeded(7)
	literals := table(clauses, 3, func(_, k int) int { return 2*(3*instance.IntN(n/3)+k) + instance.IntN(2) })
	weights, clausesOf := table(1, clauses, func(int, int) float64 { return 0.5 + instance.Float64() })[0], make([][]int, 2*n)
	for clause, row := range literals {
		for _, literal := range row {
			clausesOf[literal] = append(clausesOf[literal], clause)
		}
	}
	return func(x []float64, r *rand.Rand) float64 {
		var holding [clauses]int
		// weightAt adds up the clauses of a literal that have some number of true literals, and then changes those numbers.
		weightAt := func(literal, held, change int) (weight float64) {
			for _, clause := range clausesOf[literal] {
				if holding[clause] == held {
					weight += weights[clause]
				}
				holding[clause] += change
			}
			return weight
		}
		cost := floats.Sum(weights)
		for variable := range n {
			cost -= weightAt(2*variable+r.IntN(2), 0, 1)
		}
		best := cost
		for range flips {
			clause := r.IntN(clauses)
			for holding[clause] > 0 { // There are too many clauses for all to hold.
				clause = (clause + 1) % clauses
			}
			chosen, least := literals[clause][r.IntN(3)], math.Inf(1)
			for i, careful := 0, r.Float64() >= x[0]; careful && i < 3; i++ {
				literal := literals[clause][i]
				if loss := weightAt(literal^1, 1, 0) - x[1]*weightAt(literal, 0, 0) + x[2]*r.NormFloat64(); loss < least {
					chosen, least = literal, loss
				}
			}
			cost += weightAt(chosen^1, 1, -1) - weightAt(chosen, 0, 1)
			best = min(best, cost)
		}
		return best
	}
}

// cover is a large-neighbourhood search for set covering: it drops some sets, and mends the cover greedily.
func cover() objective {
	const sets, picks = 150, 60
	instance := seeded(8)
	members := table(1, sets, func(_, i int) uint64 { return instance.Uint64()&instance.Uint64()&instance.Uint64() | 1<<(i%64) })[0]
	prices := table(1, sets, func(_, i int) float64 { return float64(bits.OnesCount64(members[i])) * (1 + instance.Float64()/2) })[0]
	return func(x []float64, r *rand.Rand) float64 {
		worth := table(1, 65, func(_, covers int) float64 { return math.Pow(float64(covers), x[1]) })[0]
		var current []int
		currentCost, best := math.Inf(1), math.Inf(1)
		for left := picks; left > 0; left-- {
			trial, covered, cost := slices.DeleteFunc(slices.Clone(current), func(int) bool { return r.Float64() < x[0] }), uint64(0), 0.0
			for _, set := range trial {
				covered, cost = covered|members[set], cost+prices[set]
			}
			for ; covered != math.MaxUint64; left-- {
				next, most := 0, 0.0
				for set, price := range prices {
					if merit := worth[bits.OnesCount64(members[set]&^covered)] / price; merit*(1+x[2]) > most {
						if merit *= 1 + x[2]*r.Float64(); merit > most {
							next, most = set, merit
						}
					}
				}
				trial, covered, cost = append(trial, next), covered|members[next], cost+prices[next]
			}
			if accepts(cost-currentCost, x[3], r) {
				current, currentCost, best = trial, cost, min(best, cost)
			}
		}
		return best
	}
}

// flowShop is late-acceptance hill climbing for a permutation flow shop, by swaps and insertions.
func flowShop() objective {
	const jobs, machines, steps = 25, 6, 300
	instance := seeded(9)
	lengths := table(jobs, machines, func(int, int) float64 { return instance.Float64() })
	flowTime := func(order []int) (sum float64) {
		var free [machines + 1]float64
		for _, job := range order {
			for machine, length := range lengths[job] {
				free[machine+1] = max(free[machine+1], free[machine]) + length
			}
			sum += free[machines]
		}
		return sum
	}
	return func(x []float64, r *rand.Rand) float64 {
		order, trial := r.Perm(jobs), make([]int, jobs)
		cost := flowTime(order)
		best, earlier := cost, slices.Repeat([]float64{cost}, int(x[0]))
		for step := range steps {
			copy(trial, order)
			i := r.IntN(jobs)
			j := (i + 1 + r.IntN(int(x[1]))) % jobs
			if r.Float64() < x[2] {
				trial[i], trial[j] = trial[j], trial[i]
			} else {
				trial = slices.Insert(slices.Delete(trial, i, i+1), j, order[i])
			}
			if c := flowTime(trial); c <= max(cost, earlier[step%len(earlier)]) {
				order, trial, cost, best = trial, order, c, min(best, c)
			}
			earlier[step%len(earlier)] = cost
		}
		return best
	}
}
