package rcpspmax

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/solvers/verify"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

var rules = []builtin.Rule{builtin.LPF, builtin.LST, builtin.MST, builtin.MTS, builtin.RSM}

// checked is a result's makespan as the independent checker finds it.
func checked(t interface{ Fatalf(string, ...any) }, instance string, result Result) int64 {
	if result.Schedule == nil {
		return noSchedule
	}
	makespan, err := verify.Schedule(instance, string((&Instance{project: &project{}}).Text(result.Schedule)))
	if err != nil || makespan != result.Schedule.Makespan() {
		t.Fatalf("schedule %v has makespan %d: %v", result.Schedule, makespan, err)
	}
	return makespan
}

func TestRulesDifferAndRepeatFromTheirSeed(t *testing.T) {
	text := generate.Project(40, 2)
	in := mustRead(t, text)
	seen := map[string]bool{}
	for _, rule := range rules {
		used := NewSampler(in, rule, 2)
		var makespans []int64
		for seed := range uint64(30) {
			result := used.Sample(t.Context(), seed)
			makespans = append(makespans, checked(t, text, result))
			if fresh := NewSampler(in, rule, 2).Sample(t.Context(), seed); !slices.Equal(fresh.Schedule, result.Schedule) {
				t.Fatalf("%s with seed %d depends on earlier pulls", rule, seed)
			}
		}
		if seen[fmt.Sprint(makespans)] || slices.Min(makespans) == slices.Max(makespans) {
			t.Errorf("%s repeats itself or another rule: %v", rule, makespans)
		}
		seen[fmt.Sprint(makespans)] = true
	}
}

func TestWalkBeatsSamplingAndRepeatsFromItsSeed(t *testing.T) {
	text := generate.Project(60, 3)
	in := mustRead(t, text)
	sampler, sampled := NewSampler(in, builtin.LST, 2), int64(noSchedule)
	var incumbent Schedule
	for seed := range uint64(300) {
		if result := sampler.Sample(t.Context(), seed); checked(t, text, result) < sampled {
			incumbent, sampled = slices.Clone(result.Schedule), result.Schedule.Makespan()
		}
	}
	used := NewWalker(in, 0.5)
	for seed := range uint64(4) {
		result := used.Walk(t.Context(), seed, incumbent)
		if checked(t, text, result) > incumbent.Makespan() {
			t.Fatal("a walk returned worse than it was given")
		}
		if fresh := NewWalker(in, 0.5).Walk(t.Context(), seed, incumbent); !slices.Equal(fresh.Schedule, result.Schedule) {
			t.Fatalf("seed %d depends on earlier pulls", seed)
		}
		copy(incumbent, result.Schedule)
	}
	if incumbent.Makespan() >= sampled {
		t.Errorf("walks did not improve on %d", sampled)
	}
}

// These projects are past brute force, and take real learning. A wrong nogood would cut off the optimum
// on some paths and not on others.
func TestProofsAgreeWithEachOther(t *testing.T) {
	const projects, walks = 20, 5
	proofs := 0
	for project := range uint64(projects) {
		text := generate.Project(14, project)
		walker := NewWalker(mustRead(t, text), 2)
		shortest, bound := int64(noSchedule), int64(0)
		for seed := range uint64(walks) {
			result := walker.Walk(t.Context(), seed, nil)
			makespan := checked(t, text, result)
			if shortest = min(shortest, makespan); result.Proved {
				bound = max(bound, makespan)
				proofs++
			}
		}
		if shortest < bound || shortest == noSchedule {
			t.Errorf("project %d: one walk proves %d, and another finds %d", project, bound, shortest)
		}
	}
	if proofs < projects*walks/2 {
		t.Errorf("only %d proofs", proofs)
	}
}

func TestInterruptedWalkReturnsWhatItHas(t *testing.T) {
	in := mustRead(t, generate.Project(60, 3))
	given := NewWalker(in, 0.001).Walk(t.Context(), 1, nil).Schedule
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	endless := NewWalker(in, 1e6)
	if result := endless.Walk(ctx, 1, given); given == nil || !slices.Equal(result.Schedule, given) || result.Proved {
		t.Errorf("from a schedule: %+v", result)
	}
	if result := endless.Walk(ctx, 1, nil); result.Schedule != nil || result.Proved {
		t.Errorf("from nothing: %+v", result)
	}
}

func BenchmarkSample(b *testing.B) {
	for _, activities := range []int{30, 100} {
		b.Run(fmt.Sprint(activities), func(b *testing.B) {
			sampler := NewSampler(mustRead(b, generate.Project(activities, 1)), builtin.LST, 2)
			for seed := uint64(0); b.Loop(); seed++ {
				sampler.Sample(b.Context(), seed)
			}
		})
	}
}

func BenchmarkWalk(b *testing.B) {
	walker := NewWalker(mustRead(b, generate.Project(100, 1)), 1)
	for seed := uint64(0); b.Loop(); seed++ {
		walker.Walk(b.Context(), seed, nil)
	}
}
