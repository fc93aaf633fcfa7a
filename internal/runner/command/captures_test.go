package command

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestCapturedOutputs replays what real solvers printed. SOLVER_OUTPUTS names a folder of captures
// with an EXPECTED.tsv, whose columns are file, exit code, objective, reject, and value or "none".
func TestCapturedOutputs(t *testing.T) {
	folder := os.Getenv("SOLVER_OUTPUTS")
	if folder == "" {
		t.Skip("SOLVER_OUTPUTS is not set")
	}
	rows := strings.Split(strings.TrimSpace(newBench(t).read(filepath.Join(folder, "EXPECTED.tsv"))), "\n")
	for _, row := range rows[1:] {
		columns := strings.Split(row, "\t")
		file, exit := columns[0], columns[1]
		t.Run(file, func(t *testing.T) {
			b := newBench(t)
			b.task.Inputs = newBench(t, "capture", b.read(filepath.Join(folder, file))).task.Inputs
			script := "cat capture; exit " + exit
			if strings.Contains(file, "sigint") || strings.Contains(file, "killed") {
				script = "cat capture; trap 'exit " + exit + "' INT; : > " + b.interruptAt() + "; while :; do sleep 0.05; done"
			}
			report := b.run(b.runner(&arm{Command: shell(script), Objective: columns[2], Reject: columns[3]}), 1).Report
			want := strings.Replace(columns[4], "none", "NaN", 1)
			if got := strconv.FormatFloat(report.GetValues()[0], 'f', -1, 64); got != want {
				t.Errorf("want %s; got %v", want, report)
			}
		})
	}
}
