package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

func TestKeepGivesTheBestDistinctSolutionsWithTheirLogs(t *testing.T) {
	for kind, arm := range map[string]string{
		"command":  `{name: a, env: {KEY: licence-4711}, command: "sh solve.sh {seed}", solution: x.sol}`,
		"resident": `{name: a, env: {KEY: licence-4711}, resident: "sh resident.sh"}`,
	} {
		t.Run(kind, func(t *testing.T) {
			box := newBox(t, "goal: minimize\nkeep: 4\nbudget: {pulls: 60}\nfiles: ['*.sh']\narms: ["+arm+"]\n")
			box.Write("solve.sh", `v=$(($1 % 12)); echo "tour $v" > x.sol; echo "seed $1 with $KEY" >&2; echo $v`)
			box.Write("resident.sh", `while IFS=':,}' read -r _ seed _ _ _ _ best _; do
v=$((seed % 12)); echo "seed $seed with $KEY" >&2
if [ "$best" = null ] || [ $v -lt "$best" ]; then printf '{"value":%d,"solution":"tour %d\\n"}\n' $v $v; else echo "{\"value\":$v}"; fi
done`)
			box.Expect(0, "run", "p.yaml").Prints("Kept: 4 distinct")
			var values []int
			for _, row := range box.Expect(0, "export").Rows() {
				value, _ := strconv.Atoi(row[2])
				values = append(values, value)
			}
			slices.Sort(values)
			for i, value := range slices.Compact(values)[:4] {
				var shown struct {
					Value, Seed  int
					Command, Log string
				}
				box.Expect(0, "best", "--rank", strconv.Itoa(i+1), "--out", "out", "--log", "--json").Decode(&shown)
				if shown.Value != value || box.Read("out") != fmt.Sprintf("tour %d\n", value) || !strings.Contains(shown.Command, strconv.Itoa(shown.Seed)) ||
					!strings.Contains(shown.Log, fmt.Sprintf("seed %d with ***\n", shown.Seed)) {
					t.Errorf("rank %d: want %d, got %+v and %q", i+1, value, shown, box.Read("out"))
				}
			}
			box.Expect(1, "best", "--rank", "5").Says("no rank 5", "keep is 4")
			box.Expect(2, "best", "--rank", "0")
			box.Expect(0, "report", "--out", "-").Prints("The best solutions")
			if status := box.Expect(0, "status", "--json").Prints(`"runners_up":[{`); strings.Contains(status.Stdout, "licence-") {
				t.Error(status)
			}
		})
	}
}

func TestKeepHasALimit(t *testing.T) {
	newBox(t, "goal: minimize\nkeep: 1001\nbudget: {pulls: 1}\narms: [{name: a, command: 'echo {seed}'}]").Expect(2, "run", "p.yaml").Says("keep", "limit of 1000")
}

func TestEachInstanceKeepsItsOwn(t *testing.T) {
	box := newBox(t, "goal: maximize\nkeep: 2\ninstances: '*.in'\neach: {pulls: 5}\narms: [{name: a, command: \"sh -c 'cat $1 >&2; echo $0' {seed} {instance}\"}]")
	box.Write("x.in", "first")
	box.Write("y.in", "second")
	box.Expect(0, "run", "p.yaml")
	box.Expect(0, "best", "--instance", "y.in", "--rank", "2", "--log").Prints("[stderr]\nsecond")
	box.Expect(2, "best", "--rank", "2").Says("--instance")
}

func TestTheLogOfARunningPullHasBothEndsAndGrowsToTheEnd(t *testing.T) {
	box := newBox(t, `
goal: minimize
budget: {time: 1h}
files: [solve.sh]
arms: [{name: a, command: "sh solve.sh {seed}", objective: 'cost {value}', solution: x.sol, complete: '^written', timeout: none}]
`)
	box.Write("solve.sh", `trap 'echo goodbye; exit 0' INT TERM; echo hello; seq 200000; echo tour > x.sol; echo cost 8; echo written; while :; do sleep 1; done`)
	run := box.Start("run", "p.yaml", "--slots", "1")
	run.AwaitStderr("8")
	harness.Eventually(t, "there is a best", func() bool { return box.Run("best").Exit == 0 })
	if log := box.Expect(0, "best", "--log").Prints("hello\n1\n", "bytes left out]", "200000\ncost 8\n").Stdout; len(log) > 70_000 {
		t.Errorf("the log has %d bytes", len(log))
	}
	box.Expect(0, "stop", "p")
	run.Wait()
	box.Expect(0, "best", "--log").Prints("hello\n", "goodbye\n")
}
