package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

// On the worker "long" it confirms 30, then 20, shows 1 without confirming it, and never ends.
const longSolver = `whole() { echo "value $1"; echo whole; }
if [ "$WORKER" = long ]; then
	whole 30; pass second; whole 20; echo "value 1"; note shown; pass never
fi
whole 90`

func TestKillsDuringALongRunLoseNothingConfirmed(t *testing.T) {
	s := newScene(t, "", longSolver)
	s.portfolio("pulls: 2", `
  - {name: solve, command: ./solve.sh, objective: 'value {value}', complete: '^whole$'}`)
	improve := s.gate("second")
	s.gate("never")
	awaitBest := func(value float64) {
		harness.Eventually(t, fmt.Sprint("the best is ", value), func() bool { return s.status().GetBest().GetValue() == value })
	}
	expectSolution := func(want string) {
		t.Helper()
		if got := s.Expect(0, "best", "--out", "-").Stdout; got != want {
			t.Fatalf("the solution is %q, not %q", got, want)
		}
	}
	coordinator := s.Serve()
	worker := s.worker("long", 1)
	s.submit()
	awaitBest(30)

	coordinator.Kill()
	expectSolution("value 30\nwhole\n")
	improve()
	s.awaitNotes("shown", 1)
	coordinator = s.Serve()
	awaitBest(20)
	s.checkStarts(1)

	worker.Kill()
	coordinator.Kill()
	const confirmed = "value 30\nwhole\nvalue 20\nwhole\n"
	expectSolution(confirmed)
	s.Serve()
	s.worker("quick", 1)
	s.Expect(0, "watch")

	expectSolution(confirmed)
	s.checkStarts(3) // The lost pull ran again.
	status, rows := s.status(), s.Expect(0, "export").Rows()
	var improvements []float64
	for _, improvement := range status.GetImprovements() {
		improvements = append(improvements, improvement.GetValue())
	}
	if status.GetPulls() != 2 || len(rows) != 2 || rows[0][1] == rows[1][1] || !slices.Equal(improvements, []float64{30, 20}) {
		t.Errorf("a budget of 2 ended with %d pulls, the history %v and the improvements %v", status.GetPulls(), rows, improvements)
	}
}
