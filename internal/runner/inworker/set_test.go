package inworker_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/runner/inworker"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/solvers/verify"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker/solver"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func builtinTask(name, algorithm, path string) pull.Task {
	return pull.Task{
		Arm:    &jackpotv1.Arm{Solver: name, Params: map[string]string{"instance": "problem", "algorithm": algorithm}},
		Inputs: []pull.Input{{Name: "other"}, {Name: "problem", Path: path}},
	}
}

func TestImproverBuildsOnAnotherArmsSolution(t *testing.T) {
	for _, test := range []struct {
		solver, first, instance string
		check                   func(instance, solution string) (int64, error)
	}{
		{"rcpspmax", "sample", generate.Project(60, 1), verify.Schedule},
		{"maxsat", "walksat", generate.Formula(300, 1), verify.Assignment},
	} {
		set, path := inworker.NewSet(nil), write(t, test.instance)
		var given *pull.Incumbent
		for _, algorithm := range []string{test.first, "improve"} {
			results := run(t.Context(), t, newRunner(t, set, builtinTask(test.solver, algorithm, path)), 3, given)
			best, _ := results.Best()
			value, err := test.check(test.instance, string(results.Solution.Content))
			if err != nil || float64(value) != best || given != nil && best >= given.Value {
				t.Fatalf("%s/%s reports %v from %+v; the check finds %d, %v", test.solver, algorithm, best, given, value, err)
			}
			given = &pull.Incumbent{Value: best, Path: write(t, string(results.Solution.Content))}
		}

		improver := newRunner(t, set, builtinTask(test.solver, "improve", path))
		expectOutcomes(t, run(t.Context(), t, improver, 1, given), ok)
		results := run(t.Context(), t, improver, 3, &pull.Incumbent{Path: write(t, "Edgecut: 12\n")})
		expectOutcomes(t, results, failed)
		expectNotice(t, results, jackpotv1.NoticeKind_NOTICE_KIND_ERROR, "cannot improve the best solution")
	}
}

func TestALongPullOfABuiltinSolverShowsItsValues(t *testing.T) {
	for name, instance := range map[string]string{"rcpspmax": generate.Project(200, 1), "maxsat": generate.Formula(300, 1)} {
		task := builtinTask(name, map[string]string{"rcpspmax": "search", "maxsat": "weighting"}[name], write(t, instance))
		task.Arm.Params["effort"] = "1000000"
		runner, results := newRunner(t, inworker.NewSet(nil), task), pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() { ended <- runner.Run(ctx, pull.Batch{Seeds: []int32{1}}, results) }()
		harness.Eventually(t, name+" shows a value", func() bool { return len(results.Progress().GetCurve().GetValues()) > 0 })
		cancel()
		if err, curve := <-ended, results.Report.GetCurve().GetValues(); err != nil || curve[len(curve)-1] != results.Report.GetValues()[0] {
			t.Errorf("%s: %v, %v", name, err, results.Report)
		}
	}
}

// threeAtOnce has three activities that must all start within 1 of each other, and room for two.
const threeAtOnce = `3 1 0 0
0 1 0
1 1 2 2 3 [-1] [-1]
2 1 2 1 3 [-1] [-1]
3 1 2 1 2 [-1] [-1]
4 1 0
0 1 0 0
1 1 5 1
2 1 5 1
3 1 5 1
4 1 0 0
`

func TestInfeasibleInstanceEndsTheBatchAndSaysWhy(t *testing.T) {
	for _, test := range []struct{ solver, algorithm, instance, want string }{
		{"rcpspmax", "sample", threeAtOnce + "1", "infeasible: the time lags force activities 1 and 2 to overlap"},
		{"rcpspmax", "search", threeAtOnce + "2", "infeasible: an exhaustive search"},
		{"maxsat", "novelty", "h 1 0\nh -1 0\n", "infeasible: the hard clauses"},
	} {
		results := run(t.Context(), t, newRunner(t, inworker.NewSet(nil), builtinTask(test.solver, test.algorithm, write(t, test.instance))), 5, nil)
		expectOutcomes(t, results, noSolution)
		expectNotice(t, results, jackpotv1.NoticeKind_NOTICE_KIND_HINT, test.want)
		if proof := results.Report.GetProof(); proof != jackpotv1.Proof_PROOF_INFEASIBLE {
			t.Errorf("%s: %v", test.want, proof)
		}
	}
}

func TestSlotsShareAnInstanceAndProveItsOptimum(t *testing.T) {
	set, task := inworker.NewSet(nil), builtinTask("rcpspmax", "sample", write(t, threeAtOnce+"3"))
	defer runtime.KeepAlive(newRunner(t, set, task)) // An instance lives only as long as a runner has it.
	if err := os.Remove(task.Inputs[1].Path); err != nil {
		t.Fatal(err)
	}
	if report := run(t.Context(), t, newRunner(t, set, task), 1, nil).Report; report.GetProof() != jackpotv1.Proof_PROOF_OPTIMAL || report.GetValues()[0] != 5 {
		t.Errorf("got %v", report)
	}
}

func TestRefusals(t *testing.T) {
	set, path := inworker.NewSet(map[string]solver.Func{"mine": constant}), write(t, "p cnf 1 1\nx")
	missing := builtinTask("maxsat", "walksat", path)
	missing.Inputs = nil
	for want, task := range map[string]pull.Task{
		`no solver "yours", only maxsat, rcpspmax, mine`: builtinTask("yours", "", path),
		`unknown algorithm "walksat"`:                    builtinTask("rcpspmax", "walksat", path),
		"problem: line 1: expected the number":           builtinTask("rcpspmax", "sample", path),
		"problem: line 2: expected a literal":            builtinTask("maxsat", "walksat", path),
		"not among the study's files":                    missing,
	} {
		_, err := set.New(task)
		if _, isRefusal := errors.AsType[*pull.Refusal](err); !isRefusal || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	if _, err := inworker.NewSet(map[string]solver.Func{"maxsat": constant}).New(missing); err == nil || !strings.Contains(err.Error(), "rename it") {
		t.Errorf("a Func with a built-in's name: %v", err)
	}
}
