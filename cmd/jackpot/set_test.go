package main

import (
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/solvers/verify"
)

var setFiles = map[string]string{"=é 1.txt": "11", "a/same.txt": "22", "b/same.txt": "33"}

func newSet(t *testing.T) *harness.Box {
	box := newBox(t, `
goal: minimize
instances: data
each: {pulls: 4}
known: known.csv
policy: round-robin
arms:
  - {name: copy, command: "cat {instance}"}
  - {name: worse, command: "sed s/^[0-9]/9/ {instance}"}
`)
	for name, value := range setFiles {
		box.Write("data/"+name, value+"\n")
	}
	box.Write("known.csv", "name,value\n=é 1.txt,10\n")
	return box
}

func TestASetGivesAFolderATableAndAnExport(t *testing.T) {
	box := newSet(t)
	box.Expect(0, "run", "p.yaml", "--out", "out/new").Prints("3 of 3 instances answered", "=é 1.txt", "10%", "wins").Says("Wrote 3 solutions")
	var set struct {
		Instances []struct {
			Name      string
			EndReason string `json:"end_reason"`
			Best      struct{ Value float64 }
		}
	}
	box.Expect(0, "best", "--json", "--out", "out/new").Decode(&set)
	for _, instance := range set.Instances {
		want := setFiles[strings.TrimPrefix(instance.Name, "data/")]
		if got := box.Read("out/new/" + instance.Name + ".sol"); got != want+"\n" || parseFigure(want) != instance.Best.Value || instance.EndReason != "pulls" {
			t.Errorf("%+v has the solution %q, want %s", instance, got, want)
		}
		box.Expect(0, "best", "--instance", instance.Name).Prints(want + "\n")
	}
	export := box.Expect(0, "export").Prints("instance,arm,seed,", "'=é 1.txt,copy,")
	if len(set.Instances) != 3 || len(export.Rows()) != 12 || len(box.Expect(0, "export", "--instance", "=é 1.txt").Rows()) != 4 {
		t.Errorf("%d instances, and the export\n%s", len(set.Instances), export.Stdout)
	}
	box.Expect(0, "status", "--instance", "=é 1.txt").Prints("p / =é 1.txt finished", "best 11 by copy")
	box.Expect(0, "report", "--out", "-").Prints("3 of 3", "=é 1.txt", "10%")
	box.Write("known.csv", "name,value\nmisspelt,10\n")
	box.Expect(0, "run", "p.yaml").Says("already finished", "misspelt")
	box.Expect(0, "try", "p.yaml", "--instance", "data/b/same.txt").Prints("The best value is 33")
	box.Expect(2, "status", "--instance", "=e 1.txt").Says("did you mean")
}

func TestASetWithAnUnansweredInstanceExits3(t *testing.T) {
	box := newSet(t)
	box.Write("data/none.txt", "no number\n")
	box.Expect(3, "run", "p.yaml", "--out", "out").Says("3 of 4 instances answered", "Wrote 3 solutions")
}

func TestASetsOutNamesTheFilesThatItLeftStale(t *testing.T) {
	box := newSet(t)
	box.Expect(0, "run", "p.yaml", "--out", "out")
	box.Write("data/=é 1.txt", "no number\n")
	box.Expect(3, "run", "p.yaml", "--out", "out").Says("=é 1.txt.sol is an older file", "Wrote 2 solutions")
	if kept := box.Read("out/=é 1.txt.sol"); kept != "11\n" {
		t.Errorf("the old solution is now %q", kept)
	}
}

func TestASetsOutNeverReplacesAnInput(t *testing.T) {
	box := newSet(t)
	box.Expect(2, "run", "p.yaml", "--out", "known.csv").Says("needs a folder")
	// Earlier results among the instances are no instances.
	for range 2 {
		box.Expect(0, "run", "p.yaml", "--out", "data/out").Prints("3 of 3")
	}
	box.Expect(2, "export", "--out", "data/a/same.txt").Says("name another file")
	box.Expect(2, "export", "--out", "known.csv").Says("name another file")
	box.Expect(2, "try", "p.yaml", "--out", "known.csv").Says("name another file")

	box.Write("data/=é 1.txt.sol", "44\n")
	box.Expect(0, "run", "p.yaml", "--fresh", "--out", "data/out")
	box.Expect(2, "run", "p.yaml", "--out", "data").Says("name another file")
	box.Expect(2, "best", "--out", "data").Says("name another file")
}

func TestTheSetExampleFilesEachSolutionUnderItsInstance(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Expect(0, "init", "set")
	box.Write("short.yaml", strings.NewReplacer("budget: {time: 10s}", "policy: round-robin", "stall: 2s", "pulls: 14").Replace(box.Read("portfolio.yaml")))
	var set struct {
		Instances []struct {
			Name  string
			Known float64
			Best  struct{ Value int64 }
		}
	}
	box.Expect(0, "run", "short.yaml", "--out", "solutions", "--json").Decode(&set)
	if len(set.Instances) != 6 {
		t.Fatalf("the instances are %v", set.Instances)
	}
	for _, instance := range set.Instances {
		makespan, err := verify.Schedule(box.Read("projects/"+instance.Name), box.Read("solutions/"+instance.Name+".sol"))
		if err != nil || makespan != instance.Best.Value || instance.Known == 0 {
			t.Errorf("%+v has a solution of makespan %d (%v)", instance, makespan, err)
		}
	}
}
