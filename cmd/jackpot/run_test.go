package main

import (
	"fmt"
	ossignal "os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/server"
)

// echoSeeds is a portfolio whose values are its seeds, and whose solutions are its values.
func echoSeeds(budget string) string {
	return "goal: minimize\nbudget: {" + budget + "}\narms:\n  - {name: echo, command: 'echo {seed}'}\n"
}

// oneArm is a portfolio of three pulls with an arm named a.
func oneArm(keys string) string {
	return "goal: minimize\nbudget: {pulls: 3}\narms:\n  - {name: a, " + keys + "}\n"
}

// newBox is a parallel test's directory, with a portfolio in p.yaml.
func newBox(t *testing.T, portfolio string) *harness.Box {
	t.Parallel()
	box := harness.New(t)
	box.Write("p.yaml", portfolio)
	return box
}

func wantBestIn(t *testing.T, box *harness.Box, file string, study harness.Study) {
	t.Helper()
	if got, want := box.Read(file), fmt.Sprintf("%.0f\n", study.Best.Value); got != want {
		t.Errorf("%s holds %q, want %q", file, got, want)
	}
}

func TestRunFindsTheBestOfItsPulls(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 20"))
	result := box.Expect(0, "run", "p.yaml", "--json", "--out", "best.txt")
	study := result.Study()
	if study.Name != "p" || study.State != "finished" || study.Pulls != 20 || study.Arms[0].Pulls != 20 || study.Best.Arm != "echo" {
		t.Errorf("got %s", result)
	}
	wantBestIn(t, box, "best.txt", study)
	result.Says(fmt.Sprintf("best %d by echo", study.Best.Seed))

	rows := box.Expect(0, "export").Prints("arm,seed,value,seconds,outcome\n").Rows()
	if len(rows) != 20 {
		t.Errorf("exported %d rows", len(rows))
	}
	for _, row := range rows {
		if value, _ := strconv.ParseFloat(row[2], 64); row[0] != "echo" || row[1] != row[2] || row[4] != "ok" || value < study.Best.Value {
			t.Errorf("exported %q beside a best of %v", row, study.Best.Value)
		}
	}
}

func TestRunWritesOutIntoItsNewDirectory(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 1"))
	wantBestIn(t, box, "job/best.txt", box.Expect(0, "run", "p.yaml", "--dir", "job/", "--out", "job/best.txt", "--json").Study())
}

func TestRunAgain(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 5"))
	first := box.Expect(0, "run", "p.yaml", "--json").Study()

	box.Expect(0, "run", "p.yaml", "--out", "best.txt").Says("already finished").Prints(fmt.Sprintf("best %d by echo", first.Best.Seed))
	wantBestIn(t, box, "best.txt", first)

	box.Write("p.yaml", echoSeeds("pulls: 8"))
	box.Expect(0, "run", "p.yaml").Says("Resuming study p after 5 pulls").Prints("8 pulls in")

	box.Write("p.yaml", strings.Replace(echoSeeds("pulls: 2"), "minimize", "maximize", 1))
	box.Expect(2, "run", "p.yaml").Says(`p.yaml: study "p" has results`, "goal", "--fresh")
	box.Expect(0, "run", "p.yaml", "--fresh")
	box.Expect(0, "status").Prints("p finished", "2 pulls in")
	box.Expect(0, "status", "p.1").Prints("8 pulls in")
	box.Expect(0, "status", "--list").Prints("p.1")
	box.Expect(2, "delete").Says("name one: p, p.1")
}

func TestRunSaysWhenTheBestIsFromADroppedArm(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 3"))
	box.Expect(0, "run", "p.yaml")
	box.Write("other/p.yaml", oneArm("command: echo 1"))
	box.Expect(2, "run", "other/p.yaml").Says("all its arms were replaced", "a name of its own")

	box.Write("input", "the same problem")
	box.Write("p.yaml", "files: input\n"+echoSeeds("pulls: 3"))
	box.Expect(0, "run", "p.yaml", "--fresh")
	box.Write("p.yaml", "files: input\n"+oneArm("command: echo 1"))
	box.Expect(0, "run", "p.yaml").Says(`arm "echo", which p.yaml does not have`)
}

func TestRunExitStatuses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arm    string
		status int
		says   string
	}{
		"no solution":      {"command: echo nan", 3, "no solution"},
		"missing command":  {"command: no-such-solver", 1, "no-such-solver"},
		"unknown key":      {"comand: echo 1", 2, "p.yaml:4:"},
		"ask and tell":     {"params: {x: 1}", 2, "p.yaml:4: "},
		"unknown solver":   {"solver: maxsta", 2, "did you mean maxsat"},
		"too many slots":   {"command: echo 1, slots: 3", 2, "raise --slots"},
		"a required label": {"command: echo 1, requires: [gpu]", 0, "best 1"},
	} {
		t.Run(name, func(t *testing.T) {
			box := newBox(t, oneArm(c.arm))
			box.Expect(c.status, "run", "p.yaml", "--slots", "2", "--out", "best.txt").Says(c.says)
			if box.Exists("best.txt") != (c.status == 0) || box.Exists(".jackpot") == (c.status == 2) {
				t.Errorf("best.txt exists: %v; the store exists: %v", box.Exists("best.txt"), box.Exists(".jackpot"))
			}
		})
	}
}

func TestRunWritesAProofThatHasNoValue(t *testing.T) {
	box := newBox(t, oneArm("command: echo s UNSAT, objective: 'o {value}', proved: UNSAT"))
	box.Expect(0, "run", "p.yaml", "--json", "--out", "proof.txt").Prints(`"best":null`)
	if got := box.Read("proof.txt") + box.Expect(0, "best", "--out", "-").Stdout; got != "s UNSAT\ns UNSAT\n" {
		t.Errorf("got %q", got)
	}
}

func TestRunShowsAnErrorWithoutItsEscapeCodes(t *testing.T) {
	box := newBox(t, "files: [solve]\n"+oneArm("command: './solve {seed}'"))
	box.Write("solve", "#!/bin/sh\nprintf '\\033[2J\\033]0;title\\007bad option\\n' >&2\nexit 7\n")
	result := box.Run("run", "p.yaml").Says("./solve ", "bad option")
	if result.Exit == 0 || strings.ContainsAny(result.Stdout+result.Stderr, "\x1b\a") {
		t.Errorf("got %q", result)
	}
}

func TestRunNeverShipsTokens(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 1"))
	coordinator := box.Serve()
	box.Write("copy.json", box.Read(coordinator.ClientAccess))
	for _, file := range []string{"copy.json", coordinator.WorkerAccess, filepath.Join(filepath.Dir(coordinator.ClientAccess), server.SecretsFile)} {
		box.Write("p.yaml", fmt.Sprintf("files: [%q]\n", file)+echoSeeds("pulls: 1"))
		box.Expect(2, "try", "p.yaml").Says("p.yaml:1", "tokens")
	}
	box.Write("apache.access", "GET /")
	box.Write("input", "")
	box.Write("p.yaml", "files: [., apache.access]\n"+oneArm(`command: "sh -c 'test ! -e copy.json && wc -c <apache.access'"`))
	box.Expect(0, "try", "p.yaml").Prints("value 5")
}

func TestRunProtectsItsInputsFromOut(t *testing.T) {
	box := newBox(t, "files: [data, named.txt]\n"+echoSeeds("pulls: 2"))
	box.Write("data/graph", "input")
	box.Write("data/weights", "input")
	box.Write("named.txt", "input")
	for out, cause := range map[string]string{
		"p.yaml": "is a portfolio", "./named.txt": "input files", "data/graph": "input files", "data": "directory", "none/best": "no directory",
	} {
		box.Expect(2, "run", "p.yaml", "--out", out).Says(cause)
	}

	box.Expect(0, "run", "p.yaml", "--out", "data/best.txt")
	box.Write("p.yaml", "files: [data, named.txt]\n"+echoSeeds("pulls: 4"))
	wantBestIn(t, box, "data/best.txt", box.Expect(0, "run", "p.yaml", "--out", "data/best.txt", "--json").Study())

	box.Expect(2, "run", "p.yaml", "--out", "data/graph", "--fresh").Says("input files")
	box.Expect(2, "best", "--out", ".jackpot/client.access").Says("belongs to the coordinator")
	if box.Read("data/graph")+box.Read("named.txt") != "inputinput" {
		t.Error("an input was overwritten")
	}
}

func TestInterruptKeepsWhatASolverPrintsOnItsWayOut(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			if signal == syscall.SIGHUP && ossignal.Ignored(signal) {
				t.Skip("the tests run under nohup")
			}
			box := newBox(t, "files: [solve]\n"+oneArm("command: ./solve"))
			box.Env = append(box.Env, "STARTED="+box.Path("started"))
			box.Write("solve", `#!/bin/sh
[ -e "$STARTED" ] && exec echo 50
trap 'echo 42; exit 0' INT
touch "$STARTED"
while :; do sleep 0.05; done
`)
			run := box.Start("run", "p.yaml", "--slots", "1", "--json", "--out", "best.txt")
			run.Await("the solver starts", func() bool { return box.Exists("started") })
			run.Signal(signal)
			run.Wait().Expect(130).Prints(`"state":"stopped"`, `"value":42`).Says("same command resumes")

			resumed := box.Expect(0, "run", "p.yaml", "--json").Study()
			if resumed.Pulls != 3 || resumed.Best.Value != 42 || box.Read("best.txt") != "42\n" {
				t.Errorf("resumed to %+v with %q", resumed, box.Read("best.txt"))
			}
		})
	}
}

func TestRunOutlivesTheReaderOfItsOutput(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 5"))
	box.StartProgram("sh", "-c", `mkfifo pipe; : <pipe & exec 3>pipe; wait; jackpot run p.yaml --out best.txt >/dev/null 2>&3`).Wait().Expect(0)
	wantBestIn(t, box, "best.txt", box.Expect(0, "status", "--json").Study())
}

func TestASecondInterruptExitsAtOnce(t *testing.T) {
	box := newBox(t, echoSeeds("time: 1h"))
	// Nobody reads this pipe, so an orderly exit would never end.
	if err := syscall.Mkfifo(box.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	run := box.Start("run", "p.yaml", "--slots", "1", "--out", "pipe")
	run.AwaitStderr("best ")
	harness.Eventually(t, "it exits", func() bool {
		run.Signal(syscall.SIGINT)
		return run.Ended()
	})
	run.Wait().Expect(130)
}

func TestStopEndsARun(t *testing.T) {
	box := newBox(t, echoSeeds("time: 1h"))
	run := box.Start("run", "p.yaml", "--slots", "1", "--json", "--out", "best.txt")
	run.AwaitStderr("best ")
	box.Expect(0, "stop").Prints("p is stopped")
	wantBestIn(t, box, "best.txt", run.Wait().Expect(130).Study())
}

func TestRunAsACoordinatorOnly(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 4"))
	run := box.Start("run", "p.yaml", "--slots", "0", "--listen", "127.0.0.1:0")
	run.AwaitStderr("jackpot worker --access .jackpot/worker.access")
	watch := box.Start("watch")
	watch.AwaitStderr("waiting")
	box.Expect(1, "run", "p.yaml").Says("--dir")

	box.Start("worker", "--access", ".jackpot/worker.access")
	run.Wait().Expect(0).Prints("4 pulls in")
	watch.Wait().Expect(0).Prints("4 pulls in")
}

func TestRunSaysThatAnInstanceIsInfeasible(t *testing.T) {
	box := newBox(t, oneArm("solver: rcpspmax, params: {instance: cycle.sch}"))
	// Activity 2 must start at least 5 after activity 1, and at most 2.
	box.Write("cycle.sch", `2 1 0 0
0 1 2 1 2 [0] [0]
1 1 2 2 3 [5] [1]
2 1 2 1 3 [-2] [1]
3 1 0
0 1 0 0
1 1 1 1
2 1 1 1
3 1 0 0
1
`)
	box.Expect(3, "run", "p.yaml", "--json").Prints(`"best":null`, `"end_reason":"infeasible"`).Says("is infeasible")
	box.Expect(3, "best").Says("is infeasible")
}
