package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/server"
)

func TestAStudyFromSubmitToDelete(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 6"))
	serve := box.Serve("--dir", "store", "--log-format", "json")
	box.Env = append(box.Env, "JACKPOT_ACCESS="+serve.ClientAccess)

	box.Expect(0, "status", "--json").Prints(`{"studies":[]}`)
	box.Expect(0, "submit", "p.yaml", "--json").Prints(`"state":"running"`, `"best":null`)
	box.Expect(1, "best").Says("no solution yet")
	box.Expect(0, "stop").Prints("p is stopped")
	box.Expect(0, "status", "p", "--json").Prints(`"state":"stopped"`)
	box.Expect(0, "resume", "p").Prints("p is running")

	serve.Worker("--slots", "2", "--label", "big")
	wantBestIn(t, box, "best.txt", box.Expect(0, "watch", "--json", "--out", "best.txt").Study())
	box.Expect(0, "workers").Prints("0/2", "big")
	box.Expect(0, "workers", "--json").Prints(`"pulls":6`)
	box.Expect(0, "submit", "p.yaml", "--wait").Says("already finished").Prints("6 pulls in")
	box.Expect(0, "__complete", "status", "").Prints("p\n")

	box.Write("other.yaml", echoSeeds("pulls: 1"))
	box.Expect(0, "submit", "other.yaml", "--wait")
	box.Expect(0, "status").Prints("\nother ", "\np ")
	box.Expect(2, "export").Says("name one: other, p")
	box.Expect(0, "delete", "p")
	if result := box.Expect(1, "status", "p"); strings.Contains(result.Stderr, "rpc error") {
		t.Errorf("got %s", result)
	}

	serve.Signal(syscall.SIGTERM)
	serve.Wait().Expect(0).Says(`"msg":"serving"`)
}

func TestSubmitWaitOutlastsARestart(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 6"))
	serve := box.Serve()
	submit := box.Start("submit", "p.yaml", "--wait", "--json", "--out", "best.txt")
	submit.AwaitStderr("waiting")
	serve.Kill()
	submit.AwaitStderr("lost the coordinator")
	box.Serve().Worker()
	wantBestIn(t, box, "best.txt", submit.Wait().Expect(0).Study())
}

func TestInterruptedSubmitLeavesTheStudyRunning(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 6"))
	box.Serve()
	submit := box.Start("submit", "p.yaml", "--wait")
	submit.AwaitStderr("waiting")
	submit.Signal(os.Interrupt)
	submit.Wait().Expect(130).Says("still running")
	box.Expect(0, "status", "--json").Prints(`"state":"running"`)
}

func TestWithoutACoordinator(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 2"))
	box.Expect(1, "status").Says("no store")
	box.Expect(1, "submit", "p.yaml").Says("no coordinator is running")
	if box.Exists(".jackpot") {
		t.Error("a client command made a store")
	}

	serve := box.Serve()
	serve.Kill()
	unreachable, waiting := box.Start("status", "--access", serve.ClientAccess), box.Start("submit", "p.yaml", "--wait")
	unreachable.Wait().Expect(1).Says("cannot reach the coordinator at 127.0.0.1:")
	waiting.Wait().Expect(1).Says("no coordinator is running")
	box.Expect(0, "submit", "p.yaml").Says("No coordinator is running")
	box.Expect(1, "watch").Says("no coordinator is running")

	var together []*harness.Process
	for range 4 {
		together = append(together, box.Start("status"))
	}
	for _, status := range together {
		status.Wait().Expect(0).Prints("p running")
	}
}

func TestRotatedTokensAreRefused(t *testing.T) {
	box := newBox(t, "")
	box.Serve().Kill()
	box.Write("old.access", box.Read(".jackpot/client.access"))
	serve := box.Serve("--rotate-tokens")
	box.Expect(1, "status", "--access", "old.access")
	box.Expect(1, "status", "--access", serve.WorkerAccess).Says("client.access")
	box.Expect(0, "status", "--access", serve.ClientAccess)
}

func TestABackupOpensAsAStore(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 9"))
	box.Expect(0, "run", "p.yaml")
	box.Serve()
	box.Write("copy/note", "")
	box.Expect(0, "backup", "--out", "copy/"+server.StoreFile)
	for _, command := range []string{"export", "best"} {
		if original, restored := box.Expect(0, command).Stdout, box.Expect(0, command, "--dir", "copy").Stdout; original != restored {
			t.Errorf("%s gives %q, and from the backup %q", command, original, restored)
		}
	}
}

func TestStatusForecastsAFurtherBudget(t *testing.T) {
	box := newBox(t, "seed: 1\n"+echoSeeds("pulls: 100"))
	box.Expect(0, "run", "p.yaml").Prints("Another 100 pulls")
	chance := func(further string) float64 {
		var status struct{ Forecast struct{ Chance float64 } }
		box.Expect(0, "status", "--json", "--forecast", further).Decode(&status)
		return status.Forecast.Chance
	}
	if few, many := chance("10"), chance("pulls=1e3"); few <= 0 || few >= many {
		t.Errorf("the chance is %v for 10 pulls and %v for 1,000", few, many)
	}
	box.Expect(0, "status", "--forecast", "compute=1m").Prints("chance of a better value")
}

func TestBestPrintsCommandsThatGiveItAgain(t *testing.T) {
	t.Parallel()
	for name, arms := range map[string]string{
		"params":        `[{name: a, command: "sh -c 'echo $(($1 + $2))' 'it''s' {seed} {n}", grid: {n: [1, 2]}}]`,
		"seed variable": `[{name: a, command: "sh -c 'echo $JACKPOT_SEED'"}]`,
		"env":           `[{name: a, command: printenv V, env: {V: "{seed}", KEY: "secret"}}]`,
		"templates":     `[{name: a, command: sh in/x.par, templates: {in/x.par: "# 100% 'quoted'\necho {seed}\n"}}]`,
		"incumbent":     `[{name: a, command: echo 99}, {name: b, command: "sh -c 'echo $(($(cat $0) - 1))' {incumbent}"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			box := newBox(t, "goal: minimize\nbudget: {pulls: 8}\narms: "+arms)
			study := box.Expect(0, "run", "p.yaml", "--json", "--slots", "1").Study()
			value, script, _ := strings.Cut(box.Expect(0, "best", "--incumbent").Stdout, "\n")
			if strings.Contains(script, "secret") || name == "env" && !strings.Contains(script, "KEY") {
				t.Errorf("want the names of env without its values: %s", script)
			}
			again := box.StartProgram("sh", "-c", "KEY=\n"+script).Wait().Expect(0).Stdout
			if value != fmt.Sprintf("%.0f", study.Best.Value) || again != value+"\n" {
				t.Errorf("the best is %v, and best printed %s with %q, which gives %q", study.Best.Value, value, script, again)
			}
		})
	}
}
