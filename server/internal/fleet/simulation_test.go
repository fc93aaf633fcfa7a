package fleet_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/policy/catalog"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var schedules = flag.Int("schedules", 2000, "random schedules in TestGuaranteesHoldUnderRandomFaults")

// TestGuaranteesHoldUnderRandomFaults mistreats a study in every way that a fleet can. The audit
// checks each commit; at the end the faults stop, and the study must finish with exactly its budget.
func TestGuaranteesHoldUnderRandomFaults(t *testing.T) {
	batches := 0
	for seed := range uint64(*schedules) {
		schedule := func(t *testing.T) {
			w := newWorld(t, seed)
			runSchedule(t, w)
			batches += w.studies[0].audit.batches
		}
		if !t.Run(fmt.Sprint(seed), schedule) {
			return
		}
	}
	if batches < *schedules/2 {
		t.Errorf("only %d leases had several pulls, so faults hardly met any", batches)
	}
}

func runSchedule(t *testing.T, w *world) {
	const steps = 400
	pullSeconds, drift := pick(w, []float64{1e-5, 1e-3, 1}), 0.0
	w.solve = func(_ *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
		switch seed % 23 {
		case 0:
			return pb.Outcome_OUTCOME_ERROR, math.NaN(), pullSeconds
		case 1, 2:
			return pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), pullSeconds
		}
		drift += 10 * signOf(w.studies[0].record) // The best keeps changing, in the middle of leases too.
		return pb.Outcome_OUTCOME_OK, float64(seed%200-100) + drift, pullSeconds
	}
	s := w.create(&pb.StudySpec{
		Goal:   pick(w, []pb.Goal{pb.Goal_GOAL_MINIMIZE, pb.Goal_GOAL_MAXIMIZE}),
		Budget: w.randomBudget(), Policy: w.randomPolicy(),
		Arms: append(commandArms("a", "b"), &pb.Arm{Name: "improver", Command: "improve {incumbent}"}, &pb.Arm{Name: "wide", Command: "solve", Slots: 2}),
	})
	for i := range 1 + w.random.IntN(4) {
		w.addWorker(fmt.Sprint("worker", i), 1+w.random.Int32N(4))
	}
	for range pick(w, []int{0, 12}) { // Only arms with a history get leases of several pulls.
		w.step(0.05)
	}
	for range steps {
		if w.random.IntN(8) == 0 {
			w.injectFault(s, pick(w, w.workers))
		} else {
			w.progress(pick(w, w.workers))
		}
	}
	w.commit()
	checkReplayAgrees(t, w, s)
	if s.Brief().GetCounts().GetOk() == 0 {
		return // It may have failed, and would then start over.
	}

	budget := s.Pulls() + 20
	w.must(w.update(s, func(spec *pb.StudySpec) { spec.Budget, spec.Policy = &pb.Budget{Pulls: budget}, nil }))
	w.runUntil(1, func() bool {
		w.fleet.Resume(s.id)
		return s.ended()
	})
	if s.Pulls() != budget || s.audit.pulls != budget || s.State() != pb.State_STATE_FINISHED {
		t.Fatalf("a budget of %d ended with %d pulls, %d of them committed: %v", budget, s.Pulls(), s.audit.pulls, s.Brief())
	}
	checkReplayAgrees(t, w, s)
}

func pick[T any](w *world, among []T) T { return among[w.random.IntN(len(among))] }

func (w *world) randomBudget() *pb.Budget {
	return &pb.Budget{Pulls: pick(w, []int64{1, 10, 40, 200, 5000, 1e6, 1e6, 1e6}), TimeSeconds: pick(w, []float64{0, 0, 100}), ComputeSeconds: pick(w, []float64{0, 0, 30})}
}

func (w *world) randomPolicy() *pb.Policy { return &pb.Policy{Name: pick(w, catalog.All()).Name} }

// progress is one ordinary event, though results come in any order and any number of times.
func (w *world) progress(worker *modelWorker) {
	switch w.random.IntN(7) {
	case 0, 1:
		w.commit()
		w.readMessages(worker)
	case 2, 3:
		if len(worker.leases) > 0 {
			w.speak(worker, w.finish(worker, pick(w, worker.leases), pick(w, []int{0, 1, 3, math.MaxInt, math.MaxInt, math.MaxInt})))
		}
	case 4:
		if len(worker.reports) > 0 {
			w.speak(worker, pick(w, worker.reports))
		}
	case 5:
		w.wait(w.random.Float64())
	case 6:
		if worker.stream == nil || worker.stream.evicted {
			w.connect(worker)
		}
	}
}

func (w *world) injectFault(s *tracked, worker *modelWorker) {
	switch w.random.IntN(14) {
	case 0:
		w.must(w.update(s, func(spec *pb.StudySpec) { spec.Budget = w.randomBudget() }))
	case 1:
		w.must(w.update(s, func(spec *pb.StudySpec) { spec.Policy = w.randomPolicy() }))
	case 2:
		w.must(w.update(s, toggleArmB))
	default:
		w.injectFleetFault(s, worker)
	}
}

func (w *world) injectFleetFault(s *tracked, worker *modelWorker) {
	switch w.random.IntN(11) {
	case 0:
		w.crash()
	case 1:
		w.kill(worker)
	case 2:
		w.disconnect(worker, false)
	case 3: // The network goes silent, and the coordinator is not told.
		worker.stream = nil
	case 4:
		w.connect(worker)
	case 5:
		w.disconnect(worker, true)
		w.reboot(worker)
	case 6:
		w.wait(pick(w, []float64{protocol.BreakSeconds, protocol.RestartSeconds, protocol.SilenceSeconds}))
	case 7:
		w.fleet.Stop(s.id, false)
	case 8, 9, 10:
		w.fleet.Resume(s.id)
	}
}

func toggleArmB(spec *pb.StudySpec) {
	if at := slices.IndexFunc(spec.GetArms(), func(arm *pb.Arm) bool { return arm.GetName() == "b" }); at >= 0 {
		spec.Arms = slices.Delete(spec.Arms, at, at+1)
	} else {
		spec.Arms = append(spec.Arms, commandArms("b")...)
	}
}

// checkReplayAgrees compares a study with what a restart would make of its log.
func checkReplayAgrees(t *testing.T, w *world, s *tracked) {
	t.Helper()
	live, replayed := s.Status(), w.replay(s, s.record).Status()
	for _, status := range []*pb.StudyStatus{live, replayed} {
		status.Message, status.Workers, status.ElapsedSeconds, status.Progress = "", 0, 0, nil
	}
	if !proto.Equal(live, replayed) {
		t.Fatalf("live:\n%v\nreplayed:\n%v", live, replayed)
	}
}
