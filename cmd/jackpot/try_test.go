package main

import (
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

func boxWithArms(t *testing.T, arms string) *harness.Box {
	box := harness.New(t)
	box.Write("p.yaml", "goal: minimize\nbudget: {pulls: 10}\nobjective: 'cost {value}'\narms:\n"+arms)
	return box
}

func TestTryShowsEachArmAndGivesImproversTheBest(t *testing.T) {
	box := boxWithArms(t, `
  - {name: better, command: "sh -c 'echo cost $(({best} - 1)) after $(sed s/cost/was/ {incumbent})'"}
  - {name: plain, command: "echo cost {seed} found"}
  - {name: worse, command: "echo cost 9{seed}"}
  - {name: outside}
`)
	box.Expect(0, "try", "p.yaml", "--seed", "7").Prints(
		"plain: value 7 in", "echo cost 7 found", "from: cost 7 found", "outside: skipped", "from: cost 6 after was 7", "The best value is 6, from better")
	if box.Exists(".jackpot") {
		t.Error("try made a store")
	}
	box.Write("start", "mine")
	box.Expect(0, "try", "p.yaml", "--arm", "better", "--best", "41", "--incumbent", "start").Prints("given 41", "from: cost 40 after mine")
	box.Expect(3, "try", "p.yaml", "--arm", "better").Prints("skipped")
	box.Expect(2, "try", "p.yaml", "--arm", "plian").Says("did you mean")
}

func TestTryPointsOutMistakes(t *testing.T) {
	for _, c := range []struct {
		command string
		status  int
		prints  string
	}{
		{"echo price {seed}", 1, "the objective matched nothing"},
		{"sh -c 'echo broken {seed} >&2; exit 4'", 1, "| broken"},
		{"no-such-solver {seed}", 1, `"no-such-solver" is not in PATH`},
		{"echo cost 1e30 {seed}", 3, "stands for no solution"},
		{"echo cost 5 {seed}", 0, "may ignore its seed"},
	} {
		boxWithArms(t, "  - name: a\n    command: "+c.command+"\n").Expect(c.status, "try", "p.yaml").Prints(c.prints)
	}
}

func TestTryGivesMostArmsOfAGridOneLine(t *testing.T) {
	box := boxWithArms(t, `
  - name: grid
    command: sh -c 'echo cost {seed}{a}{b}; test {a} != 3'
    grid: {a: [1, 2, 3, 4], b: [1, 2, 3, 4, 5]}
`)
	result := box.Expect(1, "try", "p.yaml").Prints("Tried 20 arms: 5 to fix", "grid/a=4/b=5: value")
	if commands := strings.Count(result.Stdout, "$ "); commands != 2 || strings.Contains(result.Stdout, "seed") {
		t.Errorf("want the first arm and the first error in full, and no hint:\n%s", result.Stdout)
	}
}

func TestTryPointsOutAPullThatOutlastsTheBudget(t *testing.T) {
	box := newBox(t, "goal: minimize\nbudget: {time: 3s}\narms: [{name: a, resident: sleep 1000}]")
	box.Expect(1, "try", "p.yaml").Prints("stopped before it answered", "the budget ran out")
}

func TestTryBlamesNoArmForAnInfeasibleInstance(t *testing.T) {
	box := newBox(t, oneArm("solver: maxsat, params: {instance: f.wcnf, algorithm: walksat}"))
	box.Write("f.wcnf", "h 1 0\nh -1 0\n")
	box.Expect(3, "try", "p.yaml").Prints("proved that there is none")
}

func TestTryStopsALongRunAndSaysWhatWouldKeepItsWork(t *testing.T) {
	t.Parallel()
	box := boxWithArms(t, `
  - {name: loses, command: "sh -c 'echo cost 5; echo half > x.sol; exec sleep 3600'", solution: x.sol}
  - {name: keeps, command: "sh -c 'echo cost 9; echo done; echo cost 8; echo done; exec sleep 3600'", complete: '^done'}
`)
	box.Expect(0, "try", "p.yaml", "--time", "5s", "--slots", "2", "--out", "best").
		Prints("loses: unconfirmed value 5", "loses its work", "check", "keeps: value 8", "8 after", "The best value is 8").Says("keeps is running, and has reached 8")
	if got := box.Read("best"); !strings.HasSuffix(got, "cost 8\ndone\n") {
		t.Errorf("--out holds %q", got)
	}
}

func TestTryFillsRangesAndSeconds(t *testing.T) {
	box := boxWithArms(t, `
  - name: a
    command: echo cost {seed} {temp} {kick} {seconds}
    timeout: 3s
    ranges: {temp: {from: 0.001, to: 10, scale: log}, kick: {from: 0, to: 5, step: 1}}
`)
	box.Expect(0, "try", "p.yaml", "--seed", "7").Prints("from: cost 7 0.1 2 3")
	box.Expect(0, "try", "p.yaml", "--seed", "7", "--param", "temp=4").Prints("from: cost 7 4 2 3")
	box.Expect(2, "try", "p.yaml", "--param", "tmp=4").Says("--param tmp=4")
}

func TestAStartIsCheckedShownAndNeverOverwritten(t *testing.T) {
	box := newBox(t, `
goal: minimize
budget: {pulls: 2}
start: {solution: known.sol, value: 10}
solution: x.sol
check: grep -q valid x.sol
arms: [{name: a, command: "sh -c 'cp {incumbent} x.sol; echo 12'"}]
`)
	box.Write("known.sol", "broken")
	for _, command := range []string{"try", "run", "submit"} {
		box.Expect(2, command, "p.yaml").Says("p.yaml:4", "does not pass the check")
	}
	box.Write("known.sol", "valid")
	box.Expect(0, "try", "p.yaml").Prints("given 10", "worse than the 10 that it was given")
	box.Expect(0, "run", "p.yaml", "--out", "copy.sol").Prints("best 10, the start solution")
	box.Expect(0, "best", "--json", "--out", "copy.sol").Prints(`"arm":"start","command":""`, `"seed":null`)
	for _, command := range [][]string{{"try", "p.yaml"}, {"run", "p.yaml"}, {"best"}} {
		box.Expect(2, append(command, "--out", "./known.sol")...).Says("name another file")
	}
}
