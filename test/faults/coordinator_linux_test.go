package faults

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// The workers live throughout, so a result that was acknowledged and then lost would cost a further start.
func TestKilledCoordinatorLosesNoResult(t *testing.T) {
	kills := shortOrLong(8, 40)
	budget := 25 * kills
	s := newScene(t, fmt.Sprint("pulls: ", budget), "sleep 0.02; answer")
	coordinator := s.Serve()
	s.worker("a", 2)
	s.worker("b", 2)
	s.submit()
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	for kill := range kills {
		s.awaitNotes("answered", 20*kill+1+random.IntN(20))
		coordinator.Kill()
		coordinator = s.Serve()
	}
	s.finishCleanly(budget)
	s.checkStarts(budget)
}

func TestWorkersOutlastAnOutage(t *testing.T) {
	// The long pull also outlasts the 15 s for which a new coordinator waits for the old workers.
	outage, longPull := shortOrLong(10*time.Second, 30*time.Second), shortOrLong(30*time.Second, time.Minute)
	s := newScene(t, "pulls: 4", `pass "$WORKER"; answer`)
	endQuickPulls, endLongPull := s.gate("quick"), s.gate("slow")
	coordinator := s.Serve()
	s.worker("quick", 3)
	s.worker("slow", 1)
	s.submit()
	s.awaitNotes("started", 4)
	started := time.Now()

	coordinator.Kill()
	endQuickPulls()
	s.awaitNotes("answered", 3)
	time.Sleep(outage)
	restarted := time.Now()
	s.Serve()
	within(t, 5*time.Second, restarted, "what ran during the outage is stored", func() bool { return s.status().GetPulls() == 3 })

	time.Sleep(longPull - time.Since(started))
	endLongPull()
	s.finishCleanly(4)
	s.checkStarts(4)
}
