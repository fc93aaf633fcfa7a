package main

import (
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

func TestAnUnconfirmedValueIsNoSolution(t *testing.T) {
	box := newBox(t, `
goal: minimize
budget: {pulls: 1}
arms: [{name: a, command: "sh -c 'echo half > x.sol; echo 5; exit 124' {seed}", solution: x.sol}]
`)
	box.Expect(3, "run", "p.yaml", "--out", "best").Prints("no confirmed solution").Says("Unconfirmed: 5 by a", "`complete`", "best was not written")
	box.Expect(3, "best").Says("--unconfirmed")
	box.Expect(0, "status", "--json").Prints(`"best":null`, `"unconfirmed":{"advice":"the`)
	box.Expect(0, "export").Prints("outcome,confirmed\n", ",ok,false\n")
	box.Expect(0, "report", "--out", "-").Prints("Unconfirmed: 5 by a")
	if result := box.Expect(0, "best", "--unconfirmed", "--out", "-").Says("may be incomplete"); result.Stdout != "half\n" || box.Exists("best") {
		t.Error(result)
	}
}

func TestSatisfyShowsNoValue(t *testing.T) {
	box := newBox(t, `
goal: satisfy
arms: [{name: a, command: "sh -c 'echo v 1 -2 0; exit 10' {seed}"}]
`)
	box.Expect(0, "try", "p.yaml").Prints("a: satisfiable in")
	box.Expect(0, "run", "p.yaml", "--slots", "1").Prints("satisfiable by a")
	box.Expect(0, "best").Prints("satisfiable\nsh -c").Says("arm a with seed")
	box.Expect(0, "best", "--json").Prints(`"value":null`)
	if row := box.Expect(0, "export").Rows()[0]; row[2] != "" || row[4] != "ok" {
		t.Errorf("the export has %q", row)
	}
	if page := box.Expect(0, "report", "--out", "-").Prints(">satisfiable<").Stdout; strings.Contains(page, ">median<") {
		t.Error("the page has a column of values")
	}
	box.Write("p.yaml", strings.Replace(box.Read("p.yaml"), "exit 10", "exit 20", 1))
	box.Expect(3, "run", "p.yaml", "--fresh").Says("unsatisfiable")
}

func TestARunningPullIsShownAndExported(t *testing.T) {
	box := newBox(t, `
goal: minimize
budget: {time: 1h}
objective: 'cost {value}'
bound: 'bound {value}'
arms: [{name: a, command: "sh -c 'echo bound 6; echo cost 8; echo end; exec sleep 3600' {seed}", complete: end, env: {KEY: secret}}]
`)
	run := box.Start("run", "p.yaml", "--slots", "1")
	run.AwaitStderr("best 8")
	harness.Eventually(t, "status has the bound", func() bool { return strings.Contains(box.Run("status").Stdout, "bound 6, gap 25%") })
	box.Expect(0, "status", "--json").Prints(`"running":[{"arm":"a"`, `"values":[8]`, `"gap":0.25`)
	page := box.Expect(0, "report", "--out", "-").Prints("Running at that time", "A record of 2", "Repeat the best pull", "KEY=").Stdout
	if strings.Contains(page, "</b> left") || strings.Contains(page, "secret") {
		t.Error("the report has the time left, or a value of env")
	}
	box.Expect(0, "stop")
	run.Wait()
	if rows := box.Expect(0, "export", "--progress").Rows(); len(rows) != 2 || rows[0][3] != "8" || rows[1][3] != "" {
		t.Errorf("the trace is %q", rows)
	}
}

func TestThePageShowsTodaysErrors(t *testing.T) {
	const portfolio = `
goal: minimize
budget: {pulls: PULLS}
policy: round-robin
files: [solve]
arms: [{name: good, command: "echo {seed}"}, {name: a, command: "sh solve {seed} FLAGS"}]
`
	box := newBox(t, "")
	box.Write("solve", `[ -z "$2" ] && exec echo $1; echo "unknown option $2" >&2; seq -f '  --option-%g' 900 >&2; exit 1`)
	for _, step := range []struct{ pulls, flags, says, lacks string }{
		{"4", "--one --two", `class="warn">unknown option --one`, "option --two"},
		{"8", "--two", `class="warn">unknown option --two`, "option --one"},
		{"12", "", "No errors now", "unknown option"},
	} {
		box.Write("p.yaml", strings.NewReplacer("PULLS", step.pulls, "FLAGS", step.flags).Replace(portfolio))
		box.Expect(0, "run", "p.yaml", "--slots", "1")
		if page := box.Expect(0, "report", "--out", "-").Stdout; !strings.Contains(page, step.says) || strings.Contains(page, step.lacks) {
			t.Errorf("with the flags %q, the page should have %q and not %q", step.flags, step.says, step.lacks)
		}
	}
}
