package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func simulate(t testing.TB, plan Plan, policies ...string) []Cell {
	t.Helper()
	for _, name := range policies {
		plan.Policies = append(plan.Policies, &jackpotv1.Policy{Name: name})
	}
	plan.Slots = max(plan.Slots, 1)
	var progress Progress
	cells, err := Run(t.Context(), plan, &progress)
	if err != nil || progress.Share(plan) != 1 {
		t.Fatalf("ended at %v with %v", progress.Share(plan), err)
	}
	return cells
}

// oneGoodArm has eight arms of equal cost, of which only "0" comes near the best.
func oneGoodArm(t testing.TB, seconds float64) []Set {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for row := range 16_000 {
		fmt.Fprintf(&text, "%d,%v,%v\n", row%8, random.NormFloat64()+float64(min(row%8, 1)*6), seconds)
	}
	return []Set{{read(t, "arm,value,seconds\n"+text.String())}}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

func TestScoresAgreeWithACalculationByHand(t *testing.T) {
	// A round takes 4 seconds. It misses 0 with the chance 3/4, and 10 with 3/4 * 1/2; 20 is the worst.
	trace := read(t, "arm,value,seconds\na,0,1\na,20,1\na,,1\na,,1\nb,10,3\nb,20,3\n")
	near(t, "the speed-up of three rounds' result in two", trace.Speedup(-10*(0.75*0.75*0.75+0.375*0.375*0.375), 2), 1.5, 1e-9)

	bound := trace.Clairvoyant(2)
	near(t, "the best of 8 pulls of a", bound.MeanBest, 20*math.Pow(0.75, 8), 1e-9)
	if bound.Arm != "a" || bound.TooShort || !trace.Clairvoyant(2.01).TooShort { // 0.75^8 is 0.1001.
		t.Errorf("the bounds are %+v and %+v", bound, trace.Clairvoyant(2.01))
	}
	if speedup := trace.Speedup(0, 100); speedup > 1 {
		t.Errorf("always reaching the best, where round robin does too, is a speed-up of %v", speedup)
	}
}

func TestRoundRobinScoresOneAndTheLadderNearsTheBound(t *testing.T) {
	for _, slots := range []int{1, 16} {
		cells := simulate(t, Plan{Traces: oneGoodArm(t, 1), Rounds: []float64{20}, Reps: 500, Slots: slots}, "round-robin", "ladder")
		near(t, "round robin", cells[0].Speedup, 1, 0.15)
		near(t, "the ladder", cells[1].Speedup, 7, 1.5)
		near(t, "the bound", cells[1].Clairvoyant.Speedup, 8, 0.01)
	}
}

func TestNothingIsLearnedWhereAllPullsStartAtOnce(t *testing.T) {
	cells := simulate(t, Plan{Traces: oneGoodArm(t, 1), Rounds: []float64{10}, Reps: 500, Slots: 1024}, "ladder")
	near(t, "the speed-up", cells[0].Speedup, 1, 0.15)
}

func TestAPullThatEndsPastTheBudgetDoesNotCount(t *testing.T) {
	trace := read(t, "arm,value,seconds\na,5,1\nb,0,9\n")
	cells := simulate(t, Plan{Traces: []Set{{trace}}, Rounds: []float64{0.99, 1}, Reps: 3}, "round-robin")
	if cells[0].MeanBest != 5 || cells[1].MeanBest != 0 || !cells[1].LeftOut {
		t.Errorf("got %+v", cells)
	}
}

func TestJudgesAMeanPolicyByRegretAndItsAnswer(t *testing.T) {
	cells := simulate(t, Plan{Traces: oneGoodArm(t, 1), Rounds: []float64{10}, Reps: 20}, "follow-the-leader", "ladder")
	near(t, "the regret of 70 poor pulls", cells[0].Regret, 70*6, 5)
	if !cells[0].Recommends || cells[0].NamedBest != 1 || cells[1].Recommends {
		t.Errorf("got %+v", cells)
	}
}

func TestOnlyTheSeedDecidesACell(t *testing.T) {
	plan := Plan{Traces: oneGoodArm(t, 1e-4), Rounds: []float64{50}, Reps: 70, Slots: 3}
	want := simulate(t, plan, "ladder")[0]
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	if got := simulate(t, plan, "ladder", "max-median")[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, and before %+v", got, want)
	}
	if plan.Seed++; simulate(t, plan, "ladder")[0].MeanBest == want.MeanBest {
		t.Error("another seed gives the same figure")
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	plan := Plan{Traces: oneGoodArm(t, 1), Policies: []*jackpotv1.Policy{{}}, Rounds: []float64{1e8}, Reps: 1000, Slots: 1}
	if _, err := Run(ctx, plan, &Progress{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkReplay(b *testing.B) {
	plan := Plan{Traces: oneGoodArm(b, 1), Rounds: []float64{2000}, Reps: 4}
	for b.Loop() {
		simulate(b, plan, "ladder")
	}
}
