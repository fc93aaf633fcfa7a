package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const runsHeader = "arm,run,seconds,value\n"

// anytimeRuns has 300 runs of ten seconds for each of four arms, with a value at each doubling of the age.
func anytimeRuns(t testing.TB, value func(arm int, age, luck float64) float64) []Set {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for run := range 1200 {
		luck := random.NormFloat64()
		for age := 10.0 / 512; age <= 10; age *= 2 {
			fmt.Fprintf(&text, "%d,%d,%v,%v\n", run%4, run, age, value(run%4, age, luck))
		}
	}
	return []Set{{read(t, runsHeader+text.String())}}
}

func TestReadsRunsFromRowsInAnyOrder(t *testing.T) {
	want := read(t, runsHeader+"a,1,1,9\na,1,2,5\na,1,4,\na,2,4,\n")
	got := read(t, runsHeader+"a,2,4,\na,1,4,\na,1,2,5\na,1,3,7\na,1,1,9\n")
	if first := got.Arms[0].Pulls[0]; !reflect.DeepEqual(got, want) || !got.Anytime || got.Round != 4 || !slices.Equal(first.curve.GetValues(), []float64{9, 5}) {
		t.Errorf("read %+v", got)
	}
}

func TestThinsARunWithVeryManyImprovements(t *testing.T) {
	var text strings.Builder
	for row := range 20_000 {
		fmt.Fprintf(&text, "a,1,%d,%d\n", row, -row)
	}
	trace := read(t, runsHeader+text.String()+"b,1,100,0\n")
	near(t, "the payoff at 1,000 s", trace.cut(trace.Arms[0].Pulls[0], 1000).Payoff, 1000, 30)
	near(t, "the best", simulate(t, Plan{Traces: []Set{{trace}}, Rounds: []float64{3}, Reps: 1}, "round-robin")[0].MeanBest, -19_999, 0)
}

func TestAnytimeScoresAgreeWithACalculationByHand(t *testing.T) {
	trace := read(t, runsHeader+"a,1,1,8\na,1,3,0\na,1,4,\na,2,2,6\na,2,4,\nb,3,1,50\nb,3,4,10\n")
	// Half a round cuts each run at 2 s, where a has 8 or 6, and b is below the worst final value.
	near(t, "half a round", trace.evenSplit(0.5), -7, 1e-9)
	near(t, "a tenth", trace.evenSplit(0.1), -10, 1e-9)
	near(t, "two rounds", trace.evenSplit(2), -1.5, 1e-9)
	near(t, "the speed-up of two rounds' result in half of one", trace.Speedup(-1.5, 0.5), 4, 1e-6)
	near(t, "two whole runs of a", trace.Clairvoyant(1).MeanBest, 1.5, 1e-9)
}

func TestWholeRunsInTurnScoreOneAndTheDefaultFindsTheArm(t *testing.T) {
	traces := anytimeRuns(t, func(arm int, age, luck float64) float64 { return luck + float64(min(arm, 1)*8) - 4*math.Log2(age) })
	cells := simulate(t, Plan{Traces: traces, Rounds: []float64{3}, Reps: 150}, "round-robin", "ladder")
	near(t, "round robin", cells[0].Speedup, 1, 0.2)
	if cells[1].Speedup < 2.5 {
		t.Errorf("the default has %+v", cells[1])
	}
}

func TestRestartsPayWhereRunsAreStuck(t *testing.T) {
	traces := anytimeRuns(t, func(_ int, age, luck float64) float64 { return luck - 2*math.Log2(min(age, 0.3)) })
	for _, slots := range []int{1, 8} {
		if cell := simulate(t, Plan{Traces: traces, Rounds: []float64{1}, Reps: 20, Slots: slots}, "ladder")[0]; cell.Speedup < 4 {
			t.Errorf("on %d slots: %+v", slots, cell)
		}
	}
}

func TestARunCountsOnlyAsFarAsItWasPaidFor(t *testing.T) {
	trace := read(t, runsHeader+"a,1,1,5\na,1,8,1\na,1,10,\na,2,1,5\na,2,8,1\na,2,10,\nb,3,0.001,9\n")
	cells := simulate(t, Plan{Traces: []Set{{trace}}, Rounds: []float64{0.7, 0.9}, Reps: 2}, "round-robin")
	onTwo := simulate(t, Plan{Traces: []Set{{trace}}, Rounds: []float64{1.4}, Reps: 2, Slots: 2}, "round-robin")
	if cells[0].MeanBest != 5 || cells[1].MeanBest != 1 || onTwo[0].MeanBest != 5 {
		t.Errorf("got %+v and %+v", cells, onTwo)
	}
}

func TestASetHasACellForEachInstance(t *testing.T) {
	set, err := ReadSet(strings.NewReader("instance,arm,value,seconds\ny,a,7,2\nx,a,1,1\nx,b,2,1\nz,a,,1\n"), jackpotv1.Goal_GOAL_MINIMIZE)
	must.Succeed(t, err)
	cells := simulate(t, Plan{Traces: []Set{set}, Reps: 2}, "ladder")
	if len(cells) != 6 || cells[0].Instance != "x" || cells[0].MeanBest != 1 || cells[5].Instance != "y" || cells[5].MeanBest != 7 || cells[5].Rounds != 10 {
		t.Errorf("got %+v", cells)
	}
}

func TestAStoppedPullOfAnExportIsAPull(t *testing.T) {
	got := read(t, "arm,seed,value,seconds,outcome,{seconds}\na,7,1.5,1,stopped,3\n'-b,8,3,0.5,ok,\na,9,,2,stopped,\n")
	if !reflect.DeepEqual(got, read(t, clean)) {
		t.Errorf("read %+v", got)
	}
}
