package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
)

// tourCommand makes this program a routing solver, since no common package has one.
const tourCommand = "search-tours"

// tour is a round trip that changes by 2-opt moves between near cities.
type tour struct {
	cities       [][2]float64
	near         [][]int
	order, place []int
	length       float64
	random       *rand.Rand
}

// searchTours prints the length of each best tour, until it is interrupted.
func searchTours(ctx context.Context, path, method, seed string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	number, err := strconv.ParseUint(seed, 10, 64)
	if err != nil {
		return err
	}
	t := newTour(string(text), rand.New(rand.NewPCG(number, 1)))
	step := map[string]func(round int){"restarts": t.restart, "kicks": t.kick, "annealing": t.anneal}[method]
	if step == nil || len(t.cities) < 100 {
		return fmt.Errorf("there is no method %s, or %s has fewer than 100 cities", method, path)
	}
	t.restart(0)
	for round, best := 0, math.Inf(1); ctx.Err() == nil; round++ {
		if t.length < best {
			best = t.length
			fmt.Printf("tour %.0f\n", best)
		}
		step(round)
	}
	return nil
}

func newTour(tsplib string, random *rand.Rand) *tour {
	t := &tour{random: random}
	for line := range strings.Lines(tsplib) {
		var city [2]float64
		if _, err := fmt.Sscan(line, new(int), &city[0], &city[1]); err == nil {
			t.cities = append(t.cities, city)
		}
	}
	t.order, t.place = make([]int, len(t.cities)), make([]int, len(t.cities))
	for a := range t.cities {
		var near []int
		for b := range t.cities {
			if b != a && (len(near) < 8 || t.distance(a, b) < t.distance(a, near[7])) {
				near = append(near[:min(len(near), 7)], b)
				slices.SortFunc(near, func(b, c int) int { return cmp.Compare(t.distance(a, b), t.distance(a, c)) })
			}
		}
		t.near = append(t.near, near)
	}
	return t
}

func (t *tour) distance(a, b int) float64 {
	x, y := t.cities[a][0]-t.cities[b][0], t.cities[a][1]-t.cities[b][1]
	return math.Floor(math.Sqrt(x*x+y*y) + 0.5)
}

func (t *tour) after(city, steps int) int {
	return t.order[(t.place[city]+steps+len(t.order))%len(t.order)]
}

// change is what joining a to b, and their successors to each other, adds to the length.
func (t *tour) change(a, b int) float64 {
	nextA, nextB := t.after(a, 1), t.after(b, 1)
	return t.distance(a, b) + t.distance(nextA, nextB) - t.distance(a, nextA) - t.distance(b, nextB)
}

// join makes that move, by reversing the shorter side.
func (t *tour) join(a, b int) {
	t.length += t.change(a, b)
	n := len(t.order)
	if (t.place[b]-t.place[a]+n)%n > n/2 {
		a, b = b, a
	}
	from, count := t.place[a]+1, (t.place[b]-t.place[a]+n)%n
	for k := range count / 2 {
		i, j := (from+k)%n, (from+count-1-k)%n
		t.order[i], t.order[j] = t.order[j], t.order[i]
		t.place[t.order[i]], t.place[t.order[j]] = i, j
	}
}

// descend makes improving moves around some cities, and around those that the moves touch.
func (t *tour) descend(cities []int) {
	for len(cities) > 0 {
		city := cities[len(cities)-1]
		cities = cities[:len(cities)-1]
		for _, near := range t.near[city] {
			for _, side := range []int{0, -1} {
				if a, b := t.after(city, side), t.after(near, side); t.change(a, b) < 0 {
					cities = append(cities, a, b, t.after(a, 1), t.after(b, 1))
					t.join(a, b)
				}
			}
		}
	}
}

// restart descends from a nearest-neighbour tour.
func (t *tour) restart(int) {
	t.order, t.length = t.random.Perm(len(t.order)), 0
	for i, city := range t.order {
		t.place[city] = i
	}
	for i := range len(t.order) - 1 {
		city := t.order[i]
		at := slices.IndexFunc(t.near[city], func(near int) bool { return t.place[near] > i })
		var next int
		if at >= 0 {
			next = t.near[city][at]
		} else {
			next = slices.MinFunc(t.order[i+1:], func(a, b int) int { return cmp.Compare(t.distance(city, a), t.distance(city, b)) })
		}
		t.order[t.place[next]], t.place[t.order[i+1]] = t.order[i+1], t.place[next]
		t.order[i+1], t.place[next] = next, i+1
	}
	for _, city := range t.order {
		t.length += t.distance(city, t.after(city, 1))
	}
	t.descend(slices.Clone(t.order))
}

// kick makes three moves within a short stretch and descends, and goes back if that is worse.
func (t *tour) kick(int) {
	order, place, length := slices.Clone(t.order), slices.Clone(t.place), t.length
	a, steps := t.random.IntN(len(order)), 2+t.random.IntN(30)
	b, c := t.after(a, steps), t.after(a, steps+2+t.random.IntN(30))
	touched := []int{a, b, c, t.after(a, 1), t.after(b, 1), t.after(c, 1)}
	t.join(a, c)
	t.join(a, touched[4])
	t.join(c, touched[3])
	if t.descend(touched); t.length > length {
		t.order, t.place, t.length = order, place, length
	}
}

// anneal makes random moves. It cools again and again, each time for twice as many rounds.
func (t *tour) anneal(round int) {
	const firstRounds = 50
	edge := t.length / float64(len(t.order))
	_, part := math.Modf(math.Log2(1 + float64(round)/firstRounds))
	temperature := 0.3 * edge * math.Pow(0.05, part)
	for range 2 * len(t.order) {
		city, side := t.random.IntN(len(t.order)), -t.random.IntN(2)
		a, b := t.after(city, side), t.after(t.near[city][t.random.IntN(8)], side)
		if t.change(a, b) < temperature*t.random.ExpFloat64() {
			t.join(a, b)
		}
	}
}
