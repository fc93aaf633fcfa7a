package command

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	forever = "; while :; do sleep 0.05; done"
	// matches passes where the solution file holds the claimed value.
	matches = `sh -c 'test "$(cat s)" = $JACKPOT_VALUE'`
)

func TestWhatACutPullConfirms(t *testing.T) {
	light := []*jackpotv1.Constraint{{Match: "load {value}", AtMost: new(2.0)}}
	for name, c := range map[string]struct {
		script string
		arm    *arm
		value  float64
		// solution is that of a confirmed value, and advice part of the doubt about another.
		solution, advice string
	}{
		"value before solution":    {`printf 'cost 26\ncost 4'`, &arm{}, 26, "", "add `complete`"},
		"ends in order":            {`trap 'echo cost 5; echo 5 > s; exit 10' INT`, &arm{Solution: "s"}, 5, "5\n", ""},
		"ends with another code":   {`trap 'exit 1' INT; echo cost 5; echo half > s`, &arm{Solution: "s"}, 5, "", "add that code to `exit_codes`"},
		"ends inside a number":     {`trap 'exit 0' INT; printf 'cost 26\ncost 4'`, &arm{}, 26, "", "add `complete`"},
		"ends without its file":    {`trap 'exit 0' INT; echo cost 5`, &arm{Solution: "s", Check: "false"}, 5, "", "cut short"},
		"outlasts its grace":       {`trap '' INT TERM; echo cost 6`, &arm{GraceSeconds: new(0.05)}, 6, "", "`complete`"},
		"only progress":            {`echo now 7`, &arm{Progress: "now {value}"}, 7, "", "add `complete`"},
		"checked":                  {`echo cost 5; echo 5 > s`, &arm{Solution: "s", Check: matches}, 5, "5\n", ""},
		"fails its check":          {`echo 6 > s; echo cost 5`, &arm{Solution: "s", Check: matches}, none, "", ""},
		"complete":                 {`printf 'cost 9\nv 1\ncost 8\nv 2\ncost 7\nv 3'`, &arm{Complete: "^v"}, 8, "cost 9\nv 1\ncost 8\nv 2\n", ""},
		"never complete":           {`echo cost 9`, &arm{Complete: "^v"}, 9, "", "before `complete` matched"},
		"ends before complete":     {`trap 'exit 0' INT; printf 'cost 9\nv 1'`, &arm{Complete: "^v . 0$"}, 9, "", "before `complete` matched"},
		"ends in its file":         {`trap 'exit 0' INT; echo cost 9 > s`, &arm{Complete: "^END", Solution: "s", ObjectiveFrom: "s"}, 9, "", "before `complete` matched"},
		"complete too early":       {`trap 'exit 0' INT; printf 'v\ncost 9\n'`, &arm{Complete: "^v"}, 9, "", "`complete`"},
		"complete at its end":      {`trap 'echo v; exit 0' INT; echo cost 9`, &arm{Complete: "^v"}, 9, "cost 9\nv\n", ""},
		"ends in a complete line":  {`trap 'exit 0' INT; printf 'cost 9\nv 1 2\ncost 8\nv 1'`, &arm{Complete: "^v"}, 9, "cost 9\nv 1 2\n", ""},
		"file complete at its end": {`trap 'echo cost 5; echo 5 > s; echo v; exit 0' INT`, &arm{Complete: "^v", Solution: "s"}, 5, "5\n", ""},
		"ends in a reject":         {`trap 'printf bad; exit 0' INT; echo cost 9`, &arm{Reject: "bad"}, none, "", ""},
		"complete progress":        {`printf 'now 9\nv\nnow 8\n'`, &arm{Complete: "^v", Progress: "now {value}"}, 9, "now 9\nv\n", ""},
		"ends after progress":      {`trap 'exit 0' INT; echo now 7; echo 7 > s`, &arm{Progress: "now {value}", Solution: "s"}, 7, "", "cut short"},
		"ends, progress checked":   {`trap 'exit 0' INT; echo now 7; echo 7 > s`, &arm{Progress: "now {value}", Solution: "s", Check: matches}, 7, "7\n", ""},
		"ends in a broken limit":   {`trap 'printf "cost 5\nload 7"; exit 0' INT; printf 'cost 9\nload 1\n'`, &arm{Constraints: light}, none, "", ""},
		"ends in half a limit":     {`trap 'printf "cost 5\nload 1"; exit 0' INT`, &arm{Constraints: light}, 5, "", "cut short"},
		"ends, progress complete":  {`trap 'echo now 5; echo v; exit 0' INT`, &arm{Complete: "^v", Progress: "now {value}"}, 5, "now 5\nv\n", ""},
		"ends with its file whole": {`trap 'exit 0' INT; echo 5 > s; echo cost 5; echo v`, &arm{Complete: "^v", Solution: "s"}, 5, "5\n", ""},
		"constraint at complete":   {`printf 'cost 9\nload 1\nv\nload 5\n'`, &arm{Complete: "^v", Constraints: light}, 9, "cost 9\nload 1\nv\n", ""},
		"file may be the next's":   {`echo half > s; printf 'cost 9\nv\ncost 8\n'`, &arm{Complete: "^v", Solution: "s"}, 8, "", "another solution"},
		"complete in the file":     {`printf 'cost 9\nEND\ncost 8' > s`, &arm{Complete: "^END", Solution: "s", ObjectiveFrom: "s"}, 9, "cost 9\nEND\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			c.arm.Command, c.arm.Objective = shell(c.script+"; : > "+b.interruptAt()+forever), cost
			results := b.run(b.runner(c.arm), 1, 2)
			b.want(results, 0, interrupted, c.value)
			advice := results.Report.GetDoubt().GetAdvice()
			if !strings.Contains(advice, c.advice) || (advice == "") != (c.advice == "") || (results.Unconfirmed == nil) != (c.advice == "") {
				t.Errorf("want the advice %q; got %v", c.advice, results.Report)
			}
			if results.Count() != 1 || (results.Solution == nil) != (c.solution == "") || c.solution != "" && b.solution(results) != c.solution {
				t.Errorf("got %v with the solution %v", results.Report, results.Solution)
			}
		})
	}
}

func TestASolverThatDiesWithTheWorkersJobIsInterrupted(t *testing.T) {
	b := newBench(t)
	results := b.run(b.runner(&arm{Command: shell(`printf 'cost 26\ncost 4'; trap '' INT; : > ` + b.interruptAt() + `; kill $$`), Objective: cost}), 1)
	b.want(results, 0, interrupted, 26)
}

// endedByFile is a context that has ended once a file is there, though it wakes nobody.
type endedByFile struct {
	context.Context
	path string
}

func (c endedByFile) Err() error {
	if _, err := os.Stat(c.path); err == nil {
		return context.Canceled
	}
	return nil
}

func TestASolverThatExitsWithTheWorkersJobConfirmsNoHalfSolution(t *testing.T) {
	for _, half := range []string{"", "v 1"} {
		b := newBench(t)
		signalled := filepath.Join(t.TempDir(), "signalled")
		b.ctx = endedByFile{b.ctx, signalled}
		script := `printf 'cost 9\n` + half + `'; sleep 0.1; : > ` + signalled
		results := b.run(b.runner(&arm{Command: shell(script), Objective: cost, Complete: "^v"}), 1)
		if b.want(results, 0, interrupted, 9); results.Solution != nil {
			t.Errorf("after %q: %v", half, results.Report)
		}
	}
}

func TestAStoppedSolverProvesOnlyThatAFormulaHasNoSolution(t *testing.T) {
	for _, c := range []struct {
		goal   jackpotv1.Goal
		answer string
		proof  jackpotv1.Proof
	}{
		{jackpotv1.Goal_GOAL_MINIMIZE, "echo cost 9; echo v; echo DONE; exit 0", jackpotv1.Proof_PROOF_UNSPECIFIED},
		{jackpotv1.Goal_GOAL_SATISFY, "exit 20", jackpotv1.Proof_PROOF_INFEASIBLE},
	} {
		b := newBench(t)
		solver := &arm{Command: shell("trap '" + c.answer + "' INT; : > " + b.interruptAt() + forever), Complete: "^v", Proved: "DONE"}
		if b.task.Goal = c.goal; c.goal != jackpotv1.Goal_GOAL_SATISFY {
			solver.Objective = cost
		}
		if results := b.run(b.runner(solver), 1); results.Report.GetProof() != c.proof {
			t.Errorf("%s: %v", c.answer, results.Report)
		}
	}
}

func TestARoundedProgressYieldsToTheExactValue(t *testing.T) {
	b := newBench(t)
	script := shell("echo now 12.34; echo v; sleep 0.3; echo cost 12.3449; echo v")
	b.want(b.run(b.runner(&arm{Command: script, Objective: cost, Progress: "now {value}", Complete: "^v"}), 1), 0, ok, 12.3449)
}

func TestHalfABoundDoesNotCount(t *testing.T) {
	b := newBench(t)
	script := `trap 'exit 0' INT; printf 'cost -100\nlow -100.9\nlow -100'; : > ` + b.interruptAt() + forever
	if results := b.run(b.runner(&arm{Command: shell(script), Objective: cost, Bound: "low {value}"}), 1); results.Report.GetBound() != -100.9 {
		t.Errorf("got %v", results.Report)
	}
}

func TestExitCode124IsACut(t *testing.T) {
	b := newBench(t)
	script := shell("echo cost 5; echo v; echo cost 4; exit 124")
	results := b.run(b.runner(&arm{Command: script, Objective: cost}), 1, 2)
	if b.want(results, 0, ok, 4); results.Report.GetDoubt() == nil || results.Count() != 1 {
		t.Errorf("got %v", results.Report)
	}
	b.want(b.run(b.runner(&arm{Command: script, Objective: cost, Complete: "^v"}), 1), 0, ok, 5)
}

func TestAProofThatIsCutBeforeItsValueDoesNotCount(t *testing.T) {
	for _, earlier := range []string{"", "echo cost 9; echo v; "} {
		b := newBench(t)
		results := b.run(b.runner(&arm{Command: shell(earlier + "echo DONE; exit 124"), Objective: cost, Complete: "^v", Proved: "DONE"}), 1)
		if results.Report.GetProof() != jackpotv1.Proof_PROOF_UNSPECIFIED || (results.Solution == nil) != (earlier == "") {
			t.Errorf("after %q: %v", earlier, results.Report)
		}
	}
}

func TestAProofPastTheLastCompleteLineDoesNotCount(t *testing.T) {
	b := newBench(t)
	results := b.run(b.runner(&arm{Command: `printf 'cost 5\nv\ncost 4\nDONE\n'`, Objective: cost, Complete: "^v", Proved: "DONE"}), 1)
	if b.want(results, 0, ok, 5); results.Report.GetProof() != jackpotv1.Proof_PROOF_UNSPECIFIED {
		t.Errorf("got %v", results.Report)
	}
}

func TestStdoutPastItsLimitIsUnconfirmedUnlessComplete(t *testing.T) {
	b := newBench(t)
	script := shell("echo cost 4; echo v; head -c 140000000 /dev/zero; echo; echo cost 3")
	results := b.run(b.runner(&arm{Command: script, Objective: cost}), 1)
	b.want(results, 0, ok, 3)
	if results.Solution != nil || !strings.Contains(results.Report.GetDoubt().GetAdvice(), "too long") {
		t.Errorf("got %v", results.Report)
	}
	results = b.run(b.runner(&arm{Command: script, Objective: cost, Complete: "^v"}), 1)
	if b.want(results, 0, ok, 4); b.solution(results) != "cost 4\nv\n" {
		t.Errorf("kept %.40q", b.solution(results))
	}
}

func TestACheckOutlastsTheInterruption(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	check := shell(": > " + b.interruptAt() + "; sleep 2.5")
	b.want(b.run(b.runner(&arm{Command: "echo 7", Check: check}), 1), 0, ok, 7)
}

func TestARunningPullShowsItsProgress(t *testing.T) {
	b := newBench(t)
	solver := &arm{Command: shell("echo now 9; echo low 2 >&2" + forever), Objective: cost, Progress: "now {value}", Bound: "low {value}"}
	results := b.follow(solver, func(p *jackpotv1.Progress, _ *pull.Confirmed) bool {
		return slices.Equal(p.GetCurve().GetValues(), []float64{9}) && p.GetBound() == 2 && p.GetFragile()
	})
	if b.want(results, 0, stopped, 9); results.Report.GetBound() != 2 || results.Count() != 1 {
		t.Errorf("got %v", results.Report)
	}
}

// Each solver confirms 9, and once that is seen spoils its solution for 8 and ends badly.
func TestAConfirmedSolutionSurvivesWhatFollows(t *testing.T) {
	for name, c := range map[string]struct {
		then    string
		arm     *arm
		outcome jackpotv1.Outcome
		value   float64
	}{
		"half written after complete": {"echo cost 8; echo half > s; exit 124", &arm{Complete: "^v"}, ok, 8},
		"overwritten in silence":      {"echo half > s; exit 124", &arm{Complete: "^v"}, ok, 9},
		"half written after a check":  {"echo cost 8; echo half > s; exit 124", &arm{Check: matches}, ok, 9},
		"stale under a lax check":     {"echo cost 8; exit 124", &arm{Check: "true"}, ok, 8},
		"crash":                       {"echo half > s; kill -SEGV $$", &arm{Complete: "^v"}, failed, none},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			seen := filepath.Join(t.TempDir(), "seen")
			c.arm.Command = shell("echo 9 > s; echo cost 9; echo v; until test -e " + seen + "; do sleep 0.02; done; " + c.then)
			c.arm.Objective, c.arm.Solution = cost, "s"
			results := pull.NewResults(b.task.Goal, &jackpotv1.Lease{})
			go func() {
				eventually(func() bool { return results.Confirmed() != nil })
				_ = os.WriteFile(seen, nil, 0o600)
			}()
			must.Succeed(t, b.runner(c.arm).Run(b.ctx, pull.Batch{Seeds: []int32{1}}, results))
			b.want(results, 0, c.outcome, c.value)
			kept := results.Solution
			if c.value != 9 {
				if results.Early == nil || results.Early.Value != 9 || kept != nil {
					t.Fatalf("got %v with %v and %v", results.Report, results.Early, kept)
				}
				kept = results.Early.Solution
			}
			if string(kept.Content) != "9\n" {
				t.Errorf("kept %q", kept.Content)
			}
		})
	}
}

// Each solver confirms 9, and is stopped in the middle of its next solution.
func TestAStopKeepsTheWholeSolution(t *testing.T) {
	for name, c := range map[string]struct {
		whole, half string
		arm         *arm
	}{
		"in a file": {"echo 9 > s; echo cost 9; echo v", "printf half > s", &arm{Solution: "s"}},
		"on stdout": {"echo 9; sleep 0.1; echo cost 9 >&2; echo v >&2", "echo half", &arm{ObjectiveFrom: "stderr"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			c.arm.Command, c.arm.Objective, c.arm.Complete = shell("trap '"+c.half+"; exit 0' INT; "+c.whole+forever), cost, "^v"
			results := b.follow(c.arm, func(_ *jackpotv1.Progress, confirmed *pull.Confirmed) bool { return confirmed != nil })
			if b.want(results, 0, stopped, 9); b.solution(results) != "9\n" {
				t.Errorf("kept %q", b.solution(results))
			}
		})
	}
}

func TestACompleteSolutionSurvivesAQuickCrash(t *testing.T) {
	b := newBench(t)
	results := b.run(b.runner(&arm{Command: shell("echo cost 9; echo v; echo cost 8; exit 3"), Objective: cost, Complete: "^v"}), 1)
	if b.want(results, 0, failed, none); results.Early == nil || string(results.Early.Solution.Content) != "cost 9\nv\n" {
		t.Errorf("kept %v", results.Early)
	}
}

func TestAStopThatBringsTheCompleteLineShowsThatStopsAreSafe(t *testing.T) {
	b := newBench(t)
	runner := b.runner(&arm{Command: shell("trap 'echo v; exit 0' TERM; echo cost 9" + forever), Objective: cost, Complete: "^v"})
	for seed := range int32(2) {
		results := pull.NewResults(b.task.Goal, &jackpotv1.Lease{Seeds: []int32{seed}, AllowanceSeconds: 600})
		ctx, cancel := context.WithCancel(b.ctx)
		var shown *jackpotv1.Progress
		go func() {
			defer cancel()
			eventually(func() bool {
				shown = results.Progress()
				return len(shown.GetCurve().GetValues()) > 0 && shown.GetSeconds() > 2*pull.LongPull.Seconds()
			})
			results.Stop(0)
		}()
		if err := runner.Run(ctx, pull.Batch{Seeds: []int32{seed}}, results); err != nil {
			t.Fatal(err)
		}
		<-ctx.Done()
		if b.want(results, 0, stopped, 9); seed > 0 && shown.GetFragile() {
			t.Error("the second pull is taken to lose its value at a stop")
		}
	}
}
