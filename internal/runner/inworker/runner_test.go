package inworker_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/runner/inworker"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker/solver"
)

const (
	ok          = jackpotv1.Outcome_OUTCOME_OK
	noSolution  = jackpotv1.Outcome_OUTCOME_NO_SOLUTION
	failed      = jackpotv1.Outcome_OUTCOME_ERROR
	interrupted = jackpotv1.Outcome_OUTCOME_INTERRUPTED
)

func funcRunner(t testing.TB, task pull.Task, solve solver.Func) pull.Runner {
	t.Helper()
	if task.Arm == nil {
		task.Arm = &jackpotv1.Arm{}
	}
	task.Arm.Solver = "mine"
	return newRunner(t, inworker.NewSet(map[string]solver.Func{"mine": solve}), task)
}

func newRunner(t testing.TB, set *inworker.Set, task pull.Task) pull.Runner {
	t.Helper()
	runner, err := set.New(task)
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

// run runs the seeds 1 to pulls in a study that minimizes.
func run(ctx context.Context, t testing.TB, runner pull.Runner, pulls int32, given *pull.Incumbent) *pull.Results {
	t.Helper()
	seeds := make([]int32, pulls)
	for i := range pulls {
		seeds[i] = i + 1
	}
	results := pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{Seeds: seeds, AllowanceSeconds: 1e6})
	if err := runner.Run(ctx, pull.Batch{Seeds: seeds, Given: given}, results); err != nil {
		t.Fatal(err)
	}
	return results
}

func expectOutcomes(t *testing.T, results *pull.Results, want ...jackpotv1.Outcome) {
	t.Helper()
	if got := results.Report.GetOutcomes(); !slices.Equal(got, want) {
		t.Fatalf("outcomes %v, want %v; notices %v", got, want, results.Report.GetNotices())
	}
}

func expectNotice(t *testing.T, results *pull.Results, kind jackpotv1.NoticeKind, want string) {
	t.Helper()
	if notices := results.Report.GetNotices(); len(notices) != 1 || notices[0].GetKind() != kind || !strings.Contains(notices[0].GetText(), want) {
		t.Errorf("notices %v, want one with %q", notices, want)
	}
}

func TestFuncSeesItsTaskAndTheBestSolutionIsKept(t *testing.T) {
	task := pull.Task{
		Arm:    &jackpotv1.Arm{Params: map[string]string{"depth": "3"}},
		Inputs: []pull.Input{{Name: "data.txt", Path: "/cache/1"}},
	}
	values, reused := []float64{7, 5, math.NaN(), -1e20, 6}, make([]byte, 1)
	var bests []float64
	results := run(t.Context(), t, funcRunner(t, task, func(_ context.Context, p solver.Pull) (solver.Answer, error) {
		if p.Params["depth"] != "3" || p.Inputs["data.txt"] != "/cache/1" {
			t.Errorf("got %+v", p)
		}
		bests, reused[0] = append(bests, p.Best), byte('0'+p.Seed)
		return solver.Answer{Value: values[(p.Seed-1)%5], Found: p.Seed <= 5, Solution: reused}, nil
	}), 6, nil)

	expectOutcomes(t, results, ok, ok, noSolution, noSolution, ok, noSolution)
	if !slices.Equal(bests, []float64{math.Inf(1), 7, 5, 5, 5, 5}) || string(results.Solution.Content) != "2" {
		t.Errorf("bests %v, solution %q", bests, results.Solution.Content)
	}
}

func TestFirstBestToBeatFollowsTheGoal(t *testing.T) {
	var best float64
	run(t.Context(), t, funcRunner(t, pull.Task{Goal: jackpotv1.Goal_GOAL_MAXIMIZE}, func(_ context.Context, p solver.Pull) (solver.Answer, error) {
		best = p.Best
		return solver.Answer{}, nil
	}), 1, nil)
	if !math.IsInf(best, -1) {
		t.Errorf("got %v", best)
	}
}

func TestErrorsAndPanicsEndTheBatchWithANotice(t *testing.T) {
	for want, fail := range map[string]func() error{
		"bad input":             func() error { return errors.New("bad input") },
		"panicked: out of luck": func() error { panic("out of luck") },
	} {
		results := run(t.Context(), t, funcRunner(t, pull.Task{}, func(_ context.Context, p solver.Pull) (solver.Answer, error) {
			if p.Seed == 2 {
				return solver.Answer{Found: true}, fail()
			}
			return solver.Answer{Value: 1, Found: true}, nil
		}), 3, nil)
		expectOutcomes(t, results, ok, failed)
		expectNotice(t, results, jackpotv1.NoticeKind_NOTICE_KIND_ERROR, want)
	}
}

func TestInterruptionAndTimeoutKeepTheBestSoFar(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	task := pull.Task{Arm: &jackpotv1.Arm{TimeoutSeconds: 0.001}}
	results := run(ctx, t, funcRunner(t, task, func(ctx context.Context, p solver.Pull) (solver.Answer, error) {
		if p.Seed == 3 {
			interrupt()
		}
		<-ctx.Done()
		return solver.Answer{Value: float64(-p.Seed), Found: p.Seed != 2}, ctx.Err()
	}), 9, nil)
	expectOutcomes(t, results, ok, noSolution, interrupted)
	if best, _ := results.Best(); best != -3 {
		t.Errorf("best %v", best)
	}
}

func constant(context.Context, solver.Pull) (solver.Answer, error) {
	return solver.Answer{Value: 1, Found: true}, nil
}

func TestPullsDoNotAllocate(t *testing.T) {
	runner := funcRunner(t, pull.Task{}, constant)
	if allocations := testing.AllocsPerRun(5, func() { run(t.Context(), t, runner, 10_000, nil) }); allocations > 20 {
		t.Errorf("%v allocations for one batch", allocations)
	}
}

func BenchmarkPullOverhead(b *testing.B) {
	const batch = 10_000
	runner := funcRunner(b, pull.Task{}, constant)
	for b.Loop() {
		run(b.Context(), b, runner, batch, nil)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch), "ns/pull")
}

func TestAFuncReportsProgressAndMayBeStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	results := pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{AllowanceSeconds: 1e6})
	runner := funcRunner(t, pull.Task{}, func(_ context.Context, p solver.Pull) (solver.Answer, error) {
		reused := []byte("nine")
		p.Progress(9, reused)
		copy(reused, "lost")
		p.Progress(8, nil)
		p.Bound(3)
		p.Bound(2)
		if !results.Stop(0) || results.Stop(1) {
			t.Error("the running pull is not the first")
		}
		stop()
		return solver.Answer{}, errors.New("gave up")
	})
	if err := runner.Run(ctx, pull.Batch{Seeds: []int32{1, 2}}, results); err != nil {
		t.Fatal(err)
	}
	expectOutcomes(t, results, jackpotv1.Outcome_OUTCOME_STOPPED)
	report := results.Report
	if report.GetValues()[0] != 9 || string(results.Solution.Content) != "nine" || report.GetBound() != 3 || !slices.Equal(report.GetCurve().GetValues(), []float64{9, 8}) {
		t.Errorf("got %v with the solution %q", report, results.Solution.Content)
	}
}

func TestARealValuePastTheLimitGetsAHint(t *testing.T) {
	results := run(t.Context(), t, funcRunner(t, pull.Task{}, func(context.Context, solver.Pull) (solver.Answer, error) {
		return solver.Answer{Value: 3e20, Found: true}, nil
	}), 1, nil)
	expectNotice(t, results, jackpotv1.NoticeKind_NOTICE_KIND_HINT, "from 1e20 up")
}

func rangedRunner(t testing.TB) pull.Runner {
	task := pull.Task{Arm: &jackpotv1.Arm{Ranges: []*jackpotv1.Range{{Key: "x", To: 9}}}}
	return funcRunner(t, task, func(_ context.Context, p solver.Pull) (solver.Answer, error) {
		value, err := strconv.ParseFloat(p.Params["x"], 64)
		return solver.Answer{Value: value, Found: true}, err
	})
}

func runAt(t testing.TB, runner pull.Runner, x float64) {
	results := pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{})
	err := runner.Run(t.Context(), pull.Batch{Seeds: []int32{1}, Chosen: map[string]string{"x": spec.FormatValue(x)}}, results)
	if best, _ := results.Best(); err != nil || best != x {
		t.Fatalf("got %v and %v for x = %v", results.Report, err, x)
	}
}

func TestChosenValuesChangeFromBatchToBatch(t *testing.T) {
	runner := rangedRunner(t)
	runAt(t, runner, 1)
	runAt(t, runner, 2)
}

func BenchmarkAPointForEachPull(b *testing.B) {
	runner := rangedRunner(b)
	for b.Loop() {
		runAt(b, runner, 1.5)
	}
}
