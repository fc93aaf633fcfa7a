package faults

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
)

func TestLargeFleetKeepsASmallBudget(t *testing.T) {
	s := newScene(t, "pulls: 10", "answer")
	s.Serve()
	var workers []*harness.Process
	for i := range 32 {
		workers = append(workers, s.startWorker(fmt.Sprint("worker", i), 2))
	}
	for _, worker := range workers {
		worker.AwaitStderr("connected to the coordinator")
	}
	s.finishCleanly(10)
	s.Run("resume")
	s.finishCleanly(10)
	s.checkStarts(10)
}

func TestTimeBudgetInterruptsSolvers(t *testing.T) {
	// The first solver prints a value and ends at SIGINT. The others ignore it, and must be killed.
	s := newScene(t, "time: 5s", `
if mkdir "$SCENE/polite"; then trap 'answer; exit 0' INT; else trap '' INT; fi
sleep 60`)
	run := s.Start("run", "p.yaml", "--slots", "2", "--json")
	s.awaitNotes("started", 1)
	const grace = 2 * time.Second
	within(t, 5*time.Second+grace, time.Now(), "run has ended", run.Ended)

	study := run.Wait().Expect(0).Study()
	if counted := s.audit(); study.EndReason != "time" || counted["interrupted"] != 2 || counted.pulls() != 0 {
		t.Errorf("want two interrupted pulls and an end by time, and got %v and %+v", counted, study)
	}
}
