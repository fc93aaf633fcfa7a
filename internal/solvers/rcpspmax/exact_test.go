package rcpspmax

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

const noSchedule = math.MaxInt64

// tiny is a project with one resource, small enough to try every schedule. Its activities count from 0.
type tiny struct {
	duration, demand []int64
	capacity         int64
	// lags holds from, to and length.
	lags [][3]int64
}

func drawTiny(t *rapid.T) tiny {
	n := rapid.IntRange(3, 5).Draw(t, "activities")
	p := tiny{capacity: rapid.Int64Range(3, 5).Draw(t, "capacity")}
	p.duration = rapid.SliceOfN(rapid.SampledFrom([]int64{2, 3, 1, 0}), n, n).Draw(t, "durations")
	p.demand = rapid.SliceOfN(rapid.SampledFrom([]int64{2, 1, 3, 0}), n, n).Draw(t, "demands")
	for from := range int64(n) {
		for to := range int64(n) {
			if length := rapid.SampledFrom([]int64{-99, -99, -99, -99, -99, -2, -1, -3, -5, 0, 1, 3}).Draw(t, "lag"); from != to && length > -99 {
				p.lags = append(p.lags, [3]int64{from, to, length})
			}
		}
	}
	return p
}

// text is the .sch file with all times multiplied. It leaves the dummies' lags for the reader to add.
func (p tiny) text(scale int64) string {
	var text strings.Builder
	n := len(p.duration)
	fmt.Fprintf(&text, "%d 1 0 0\n0 1 0\n", n)
	for i := range int64(n) {
		var successors, lengths []string
		for _, l := range p.lags {
			if l[0] == i {
				successors, lengths = append(successors, fmt.Sprint(l[1]+1)), append(lengths, fmt.Sprintf("[%d]", l[2]*scale))
			}
		}
		fmt.Fprintln(&text, i+1, 1, len(successors), strings.Join(append(successors, lengths...), " "))
	}
	fmt.Fprintf(&text, "%d 1 0\n0 1 0 0\n", n+1)
	for i := range n {
		fmt.Fprintln(&text, i+1, 1, p.duration[i]*scale, p.demand[i])
	}
	fmt.Fprintf(&text, "%d 1 0 0\n%d\n", n+1, p.capacity)
	return text.String()
}

// optimum extends the given starts in every way that could beat best.
func (p tiny) optimum(starts []int64, makespan, best int64) int64 {
	next := len(starts)
	if next == len(p.duration) {
		return makespan
	}
	for start := int64(0); start <= int64(3*len(p.duration)) && max(makespan, start+p.duration[next]) < best; start++ {
		if extended := append(slices.Clip(starts), start); p.allows(extended) {
			best = p.optimum(extended, max(makespan, start+p.duration[next]), best)
		}
	}
	return best
}

func (p tiny) allows(starts []int64) bool {
	var usage [20]int64
	for i, start := range starts {
		for time := start; time < start+p.duration[i]; time++ {
			usage[time] += p.demand[i]
		}
	}
	return slices.Max(usage[:]) <= p.capacity && !slices.ContainsFunc(p.lags, func(l [3]int64) bool {
		return int(max(l[0], l[1])) < len(starts) && starts[l[1]]-starts[l[0]] < l[2]
	})
}

func TestProofsAgreeWithBruteForce(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		p := drawTiny(rt)
		want, text := p.optimum(nil, 0, noSchedule), p.text(1)
		in := mustRead(t, text)
		if reason, infeasible := in.Infeasible(); infeasible {
			if want != noSchedule {
				rt.Fatalf("%s, and yet there is a schedule of %d", reason, want)
			}
			return
		}
		seed := rapid.Uint64().Draw(rt, "seed")
		if result := NewWalker(in, 1).Walk(t.Context(), seed, nil); checked(rt, text, result) != want || !result.Proved {
			rt.Fatalf("got %+v, want a proof of %d", result, want)
		}
		for _, rule := range rules {
			if result := NewSampler(in, rule, 1).Sample(t.Context(), seed); checked(rt, text, result) != want && result.Proved {
				rt.Fatalf("%s proves %v, but the optimum is %d", rule, result.Schedule, want)
			}
		}
	})
}

// A table indexed by time would need terabytes here.
func TestHugeTimesAreSolvedLikeSmallOnes(t *testing.T) {
	const scale = MaxAmount / 5
	feasible, missed := 0, 0
	property.Check(t, func(rt *rapid.T) {
		p := drawTiny(rt)
		want, text := p.optimum(nil, 0, noSchedule), p.text(scale)
		if want == noSchedule {
			return
		}
		in, seed := mustRead(t, text), rapid.Uint64().Draw(rt, "seed")
		checked(rt, text, NewSampler(in, builtin.LST, 2).Sample(t.Context(), seed))
		result := NewWalker(in, 0.3).Walk(t.Context(), seed, nil)
		feasible++
		if got := checked(rt, text, result); got != want*scale {
			if missed++; result.Proved {
				rt.Fatalf("a proof of %d, but the optimum is %d", got, want*scale)
			}
		}
	})
	if missed*5 > feasible {
		t.Errorf("%d of %d optima were missed", missed, feasible)
	}
}
