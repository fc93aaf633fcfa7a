package command

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

type arm = jackpotv1.Arm

const cost = "cost {value}"

func TestOutcomes(t *testing.T) {
	load := []*jackpotv1.Constraint{{Match: "load {value}", AtMost: new(1.03)}}
	for name, c := range map[string]struct {
		script  string
		arm     *arm
		outcome jackpotv1.Outcome
		value   float64
		says    string
	}{
		"bare number":        {"echo; printf ' {seed} '", &arm{}, ok, 7, ""},
		"two numbers":        {"echo 1; echo 2", &arm{}, failed, none, "must be one number"},
		"nothing printed":    {"true", &arm{}, noSolution, none, hintNoOutput},
		"infinity":           {"echo 1e+50", &arm{}, noSolution, none, ""},
		"too large":          {"echo 3e20", &arm{}, noSolution, none, "from 1e20 up"},
		"own time limit":     {"echo 3; exit 11", &arm{}, failed, none, "set exit_codes: [0, 10, 20, 30, 11]"},
		"unreadable bound":   {"echo cost 3; echo low 1,5", &arm{Objective: cost, Bound: "low {value}"}, ok, 3, "bound: "},
		"nan":                {"echo -nan", &arm{}, noSolution, none, ""},
		"part of a number":   {"echo cost 1,234", &arm{Objective: cost}, failed, none, "part of a number"},
		"no match":           {"echo price 3", &arm{Objective: cost}, noSolution, none, hintNoMatch},
		"value on stderr":    {"echo cost 3 >&2", &arm{Objective: cost}, noSolution, none, hintOnStderr},
		"from stderr":        {"echo cost 3 >&2; echo cost 4", &arm{Objective: cost, ObjectiveFrom: "stderr"}, ok, 3, ""},
		"from a file":        {"printf 'cost 3' > 7.log; echo cost 4", &arm{Objective: cost, ObjectiveFrom: "{seed}.log"}, ok, 3, ""},
		"file not written":   {"echo cost 4", &arm{Objective: cost, ObjectiveFrom: "log"}, noSolution, none, hintNoValueFile},
		"exit 10":            {"echo 3; exit 10", &arm{}, ok, 3, ""},
		"exit 1":             {`echo 3; printf 'bad \377' >&2; exit 1`, &arm{}, failed, none, "[stderr]\nbad \uFFFD"},
		"own exit codes":     {"echo 3", &arm{ExitCodes: []int32{4}}, failed, none, "exited with code 0"},
		"crash":              {"echo 3; kill -SEGV $$", &arm{}, failed, none, "SIGSEGV"},
		"missing input":      {"cat mesh.graph", &arm{}, failed, none, hintMissingFile},
		"empty stdin":        {"wc -c", &arm{}, ok, 0, ""},
		"rejected":           {"echo BAD >&2; echo cost 1,234", &arm{Objective: cost, Reject: "BAD"}, noSolution, none, ""},
		"within bounds":      {"echo load 2; echo cost 3; echo load 1.03", &arm{Objective: cost, Constraints: load}, ok, 3, ""},
		"out of bounds":      {"echo cost 3; echo load 1.031", &arm{Objective: cost, Constraints: load}, noSolution, none, ""},
		"bound on NaN":       {"echo cost 3; echo load nan", &arm{Objective: cost, Constraints: load}, noSolution, none, ""},
		"unmeasured":         {"echo cost 3", &arm{Objective: cost, Constraints: load}, noSolution, none, hintUnmeasured},
		"check passes":       {"echo 3", &arm{Check: shell(`test "$(cat) $JACKPOT_VALUE {seed}" = "3 3 7"`)}, ok, 3, ""},
		"check fails":        {"echo 3; touch s", &arm{Solution: "s", Check: shell("echo wrong; test -s s")}, noSolution, none, "[check]\nwrong"},
		"solution missing":   {"echo 3; touch other", &arm{Solution: "s"}, failed, none, "directory has other"},
		"missing, checked":   {"echo 3", &arm{Solution: "s", Check: "cat s"}, failed, none, "did not write"},
		"solution outside":   {"echo 3; ln -s /bin/sh s", &arm{Solution: "s"}, failed, none, "escapes"},
		"solution is a FIFO": {"echo 3; mkfifo s", &arm{Solution: "s"}, failed, none, "not a regular file"},
		"solution too large": {"echo 3; dd of=s bs=1 seek=1073741825 count=0", &arm{Solution: "s"}, failed, none, "limit of 1024 MiB"},
		"background child":   {"sleep 600 & echo 3", &arm{}, ok, 3, ""},
		"env and templates": {`echo $(cat in/p)$A$JACKPOT_SEED`, &arm{
			Params: map[string]string{"k": "1"}, Env: map[string]string{"A": "{k}"}, Templates: map[string]string{"in/p": "{seed}{k}"},
		}, ok, 7117, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			c.arm.Command = shell(c.script)
			results := b.run(b.runner(c.arm), 7)
			b.want(results, 0, c.outcome, c.value)
			b.says(results, c.says)
		})
	}
}

func TestProofs(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		arm      *arm
		solution string // Empty where the proof must not count.
	}{
		"with a value":     {"echo cost 3; echo DONE; echo x > s", &arm{Objective: cost, Solution: "s"}, "x\n"},
		"without a value":  {"echo DONE; echo x > s", &arm{Solution: "s"}, "x\n"},
		"without the file": {"echo DONE", &arm{Solution: "s", Check: "false"}, "DONE\n"},
		"rejected value":   {"echo cost 3; echo DONE", &arm{Objective: cost, Reject: "3"}, ""},
		"failed check":     {"echo DONE", &arm{Check: "false"}, ""},
		"wrong exit code":  {"echo DONE; exit 1", &arm{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			c.arm.Command, c.arm.Proved = shell(c.script), "^DONE"
			results := b.run(b.runner(c.arm), 1)
			proved := results.Report.GetProof() == jackpotv1.Proof_PROOF_DECLARED
			if proved != (c.solution != "") || proved && b.solution(results) != c.solution {
				t.Errorf("got %v with the solution %v", results.Report, results.Solution)
			}
		})
	}
}

func TestTimeoutWithoutOutputIsExplained(t *testing.T) {
	b := newBench(t)
	results := b.run(b.runner(&arm{Command: "sleep 600", TimeoutSeconds: 0.05}), 1)
	b.want(results, 0, noSolution, none)
	b.says(results, hintUnflushed)
}

func TestMemoryCap(t *testing.T) {
	must.Have(t, "python3")
	b := newBench(t)
	hog := shell(`python3 -c 'import time; x = b"x" * ({seed} << 20); print(1); time.sleep({seed} - 1)'; true`)
	runner := b.runner(&arm{Command: hog, MemoryBytes: 80 << 20})
	b.want(b.run(runner, 1), 0, ok, 1)
	results := b.run(runner, 200)
	b.want(results, 0, failed, none)
	b.says(results, "memory cap of 80 MiB")
}

func TestOnlyTheBestSolutionIsKept(t *testing.T) {
	b := newBench(t)
	runner := b.runner(&arm{Command: shell("head -c 3000000 /dev/zero; echo; echo cost {seed}"), Objective: cost})
	results := b.run(runner, 5, 3, 4)
	if got := b.solution(results); got != strings.Repeat("\x00", 3000000)+"\ncost 3\n" {
		t.Errorf("kept %d bytes that end in %q", len(got), got[max(0, len(got)-10):])
	}
	results.Discard()
	b.best = new(3.0)
	if results = b.run(runner, 3); results.Solution != nil {
		t.Error("kept a solution that only equals the best")
	}
	if left, _ := os.ReadDir(b.task.Scratch); len(left) != 2 {
		t.Errorf("scratch has %v; want the directories of the pull alone", left)
	}
}

func TestRefusalsNameTheProgram(t *testing.T) {
	b := newBench(t, "data", "1", "dos.sh", "#!/bin/sh\r\necho 1\r\n", "odd.sh", "#!/no/interpreter\n")
	for want, arm := range map[string]*arm{
		`"no-such-solver" is not in PATH`: {Command: "no-such-solver"},
		`"no-such-check" is not in PATH`:  {Command: "echo 1", Check: "no-such-check"},
		`"no-resident" is not in PATH`:    {Resident: "no-resident"},
		`"echo" is not in PATH`:           {Command: "echo 1", Env: map[string]string{"PATH": "/nowhere"}},
		"write ./dos.sh":                  {Command: "dos.sh"},
		"only what files lists":           {Command: "./absent"},
		"run bit":                         {Command: "./data"},
		"CRLF":                            {Command: "./dos.sh"},
		"its interpreter":                 {Command: "./odd.sh"},
	} {
		results, err := b.try(b.runner(arm), 1)
		if _, refused := errors.AsType[*pull.Refusal](err); !refused || !strings.Contains(err.Error(), want) || len(results.Report.GetOutcomes()) > 0 {
			t.Errorf("got %v and %v; want a refusal with %q", err, results.Report, want)
		}
	}
}

func TestSolversInheritNoCredentials(t *testing.T) {
	t.Setenv("JACKPOT_ACCESS", "secret")
	t.Setenv("JACKPOT_WORKER_TOKEN", "secret")
	t.Setenv("LICENCE", "kept")
	b := newBench(t)
	results := b.run(b.runner(&arm{Command: shell(`echo cost 1 "$JACKPOT_ACCESS$JACKPOT_WORKER_TOKEN$LICENCE"`), Objective: cost}), 1)
	if got := b.solution(results); got != "cost 1 kept\n" {
		t.Errorf("the solver printed %q", got)
	}
}

func TestInvocationReadsAsAShellLine(t *testing.T) {
	got, err := Invoke(&arm{Command: "solve -b {best} {incumbent} {k}", Params: map[string]string{"k": "a b"}, Env: map[string]string{"A": "{k}"}}, 7, 1655)
	if want := `A="$A" JACKPOT_SEED=7 solve -b 1655 jackpot-incumbent.sol 'a b'`; err != nil || got.String() != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestEachPullHasAnEmptyTemporaryFolder(t *testing.T) {
	b := newBench(t)
	b.want(b.run(b.runner(&arm{Command: shell(`mktemp >&2; ls "$TMPDIR" | wc -l`)}), 1, 2), 1, ok, 1)
}

func TestChosenValuesFillACommand(t *testing.T) {
	b := newBench(t)
	runner := b.runner(&arm{Command: "echo {t}{seconds}", Ranges: []*jackpotv1.Range{{Key: "t", To: 9}}})
	for _, value := range []float64{1, 2} {
		b.chosen = map[string]string{"t": spec.FormatValue(value), "seconds": "5"}
		b.want(b.run(runner, 1), 0, ok, 10*value+5)
	}
}

func TestAnswersUnderSatisfy(t *testing.T) {
	const sat, unsat, neither = jackpotv1.Proof_PROOF_DECLARED, jackpotv1.Proof_PROOF_INFEASIBLE, jackpotv1.Proof_PROOF_UNSPECIFIED
	for name, c := range map[string]struct {
		arm      *arm
		proof    jackpotv1.Proof
		solution string
	}{
		"exit 10":            {&arm{Command: shell("echo v 1; exit 10")}, sat, "v 1\n"},
		"exit 30":            {&arm{Command: shell("echo v 1 > s; exit 30"), Solution: "s"}, sat, "v 1\n"},
		"exit 20":            {&arm{Command: shell("echo no; echo UNSAT > s; exit 20"), Solution: "s", Check: "false"}, unsat, "no\n"},
		"exit 0":             {&arm{Command: "echo 5"}, neither, ""},
		"proved":             {&arm{Command: "echo s SATISFIABLE", Proved: "SATISFIABLE"}, sat, "s SATISFIABLE\n"},
		"proved and 20":      {&arm{Command: shell("echo DONE; exit 20"), Proved: "DONE"}, unsat, "DONE\n"},
		"behind a pipe":      {&arm{Command: "echo s UNSATISFIABLE", Proved: "SATISFIABLE"}, unsat, "s UNSATISFIABLE\n"},
		"a count of clauses": {&arm{Command: "echo found: 0 unsatisfied clauses", Proved: "found"}, sat, "found: 0 unsatisfied clauses\n"},
		"unsatisfied":        {&arm{Command: "echo UNSATISFIED in 3 s", Proved: "SATISFIED"}, unsat, "UNSATISFIED in 3 s\n"},
		"failed check":       {&arm{Command: shell("exit 10"), Check: "false"}, neither, ""},
		"cut before a model": {&arm{Command: shell("echo s SATISFIABLE; exit 124"), Proved: "SATISFIABLE"}, neither, ""},
		"resident, found":    {&arm{Resident: answering(`say '{"solution":"x"}'`)}, sat, "x"},
		"resident, none":     {&arm{Resident: answering(`say '{"proved":true}'`)}, unsat, `{"proved":true}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.task.Goal = jackpotv1.Goal_GOAL_SATISFY
			results := b.run(b.runner(c.arm), 1)
			if results.Report.GetProof() != c.proof || c.proof != neither && b.solution(results) != c.solution {
				t.Fatalf("got %v with the solution %v", results.Report, results.Solution)
			}
			switch c.proof {
			case sat:
				b.want(results, 0, ok, 0)
			case unsat:
				b.want(results, 0, noSolution, none)
			}
		})
	}
}

func TestASolutionFromElsewhereCanBeChecked(t *testing.T) {
	b := newBench(t, "want", "x 5")
	for _, b.task.Arm = range []*arm{
		{Command: "solve", Solution: "out/s", Check: shell(`test "$(cat out/s) $JACKPOT_VALUE" = "$(cat want)"`)},
		{Command: "solve", Check: shell(`test "$(cat) $JACKPOT_VALUE" = "$(cat want)"`)},
	} {
		if right, wrong := b.host.Check(b.ctx, b.task, b.file("x"), 5), b.host.Check(b.ctx, b.task, b.file("x"), 6); right != nil || wrong == nil {
			t.Errorf("got %v for the right value and %v for a wrong one", right, wrong)
		}
	}
}
