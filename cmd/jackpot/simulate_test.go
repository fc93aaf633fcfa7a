package main

import (
	"encoding/json"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

func TestSimulateReadsAnExport(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 30"))
	best := box.Expect(0, "run", "p.yaml", "--json").Study().Best.Value
	box.Write("pulls.csv", box.Expect(0, "export").Stdout)

	var output struct {
		Cells []struct {
			Trace, Policy string
			Rounds        float64
			MeanBest      float64 `json:"mean_best"`
			LeftOut       bool    `json:"left_out"`
		}
	}
	printed := box.Expect(0, "simulate", "./pulls.csv", "--policy", "round-robin", "--rounds", "2000,1", "--reps", "2", "--json").Stdout
	if err := json.Unmarshal([]byte(printed), &output); err != nil || len(output.Cells) != 2 {
		t.Fatalf("%v in %s", err, printed)
	}
	if long := output.Cells[1]; long.Trace != "./pulls.csv" || long.Policy != "round-robin" || long.Rounds != 2000 || long.MeanBest != best || !long.LeftOut {
		t.Errorf("got %+v, want the study's best of %v", long, best)
	}
}

func TestSimulatePrintsTablesAndRefusesMistakes(t *testing.T) {
	box := harness.New(t)
	box.Write("t.csv", "arm,value,seconds\na,1,1\na,2,1\na,3,1\na,4,1\nb,9,1\n")
	box.Expect(0, "simulate", "t.csv", "--rounds", "2,50", "--policy", "ladder,ucb:bounds=[0,10]:c=2").
		Prints("clairvoyant", "pseudo-regret", "ucb:bounds=[0,10]:c=2", "geometric mean", "Left out, in parentheses: 1 cell")
	box.Expect(0, "simulate", "t.csv", "--rounds", "2", "--goal", "maximize", "--json").Prints(`"mean_best":9`)

	box.Expect(2, "simulate").Says("at least one trace")
	box.Expect(2, "simulate", "none.csv").Says("none.csv")
	for flag, says := range map[string]string{
		"--policy=ucb:d=1": "its options are", "--policy=ladder,": "no name", "--policy=best": "the policies are", "--goal=up": "minimize or maximize",
		"--rounds=0": "positive", "--rounds=NaN": "positive", "--rounds=1e12": "ask for fewer", "--reps=0": "from 1 to", "--slots=0": "from 1 to",
	} {
		box.Expect(2, "simulate", "t.csv", flag).Says(says)
	}
}
