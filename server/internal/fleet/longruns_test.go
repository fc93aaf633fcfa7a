package fleet_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// longRuns is a world whose pulls never end by themselves, and confirm a better solution every second.
type longRuns struct {
	*world
	study *tracked
	began map[*pb.Lease]float64
	// sent is every Progress so far, any of which may come again.
	sent []*pb.Progress
	// heard is the best solution that the coordinator has taken, and stored that as of the last commit.
	heard, stored float64
	// steady makes all runs of an arm alike, and gain at one pace, so that no restart pays.
	steady bool
}

func (w *longRuns) valueAt(lease *pb.Lease, seconds float64) float64 {
	if w.steady {
		return 1000*float64(lease.GetArm()) - seconds
	}
	return 100*float64(lease.GetArm()) + float64(lease.GetSeeds()[0]%50) + 1000/math.Floor(1+seconds)
}

func (w *longRuns) curveOf(lease *pb.Lease, seconds float64) *pb.Curve {
	curve := &pb.Curve{}
	for age := 0.0; age <= seconds; age += 0.5 {
		curve.Seconds, curve.Values = append(curve.Seconds, float32(age)), append(curve.Values, w.valueAt(lease, age))
	}
	return curve
}

func (w *longRuns) send(worker *modelWorker, progress *pb.Progress) {
	if w.speak(worker); worker.stream == nil {
		return
	}
	solution := fmt.Sprint("running at ", progress.GetSolutionValue())
	awaited := w.fleet.Awaiting(worker.stream.session, progress.GetPull().GetLease()) != nil
	w.must(w.fleet.Progress(worker.stream.session, proto.CloneOf(progress), solution))
	if awaited {
		w.heard, w.study.audit.shown[solution] = min(w.heard, progress.GetSolutionValue()), true
		w.pendingFiles[solution] = w.pendingFiles[solution] || w.study.Keeps(solution)
	}
}

// work lets a worker's pulls run on, loses some of their progress, and ends those that must end.
func (w *longRuns) work(worker *modelWorker) {
	w.startLeases(worker)
	for _, lease := range slices.Clone(worker.leases) {
		if _, started := worker.busyUntil[lease]; !started && !worker.cancelled[keyOf(lease.GetId())] {
			continue
		}
		if _, running := w.began[lease]; !running {
			w.began[lease] = w.now
		}
		seconds := w.now - w.began[lease]
		value, key := w.valueAt(lease, seconds), keyOf(lease.GetId())
		if worker.stopped[key] || worker.cancelled[key] {
			w.solve = func(*modelWorker, string, int32) (pb.Outcome, float64, float64) {
				return pb.Outcome_OUTCOME_STOPPED, value, seconds
			}
			if report := w.finish(worker, lease, 1); w.steady {
				report.Curve = w.curveOf(lease, seconds)
			}
			continue
		}
		progress := &pb.Progress{
			Pull: &pb.PullID{Lease: lease.GetId()}, Seconds: seconds, SolutionValue: value,
			Curve: &pb.Curve{Seconds: []float32{0, float32(seconds)}, Values: []float64{w.valueAt(lease, 0), value}},
		}
		if w.steady {
			progress.Curve = w.curveOf(lease, seconds)
		}
		if w.study.record.GetSpec().GetGoal() == pb.Goal_GOAL_SATISFY {
			w.must(w.fleet.Progress(worker.stream.session, &pb.Progress{Pull: progress.GetPull(), Seconds: seconds}, ""))
		} else if w.sent = append(w.sent, progress); w.random.IntN(4) > 0 {
			w.send(worker, progress)
		}
	}
	w.speak(worker, worker.reports...)
}

func TestLongRunsUnderRandomFaults(t *testing.T) {
	const budget = 200.0
	var stopped int64
	for seed := range uint64(*schedules / 20) {
		w := &longRuns{world: newWorld(t, seed), began: map[*pb.Lease]float64{}, heard: math.Inf(1), stored: math.Inf(1)}
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: budget}, Arms: commandArms("a", "b", "c", "d")})
		w.study = s
		w.addWorker("one", 1)
		w.addWorker("two", 2)
		for step := 0; !s.ended(); step++ {
			w.wait(0.5)
			for _, worker := range w.workers {
				if worker.stream == nil {
					w.connect(worker)
				}
				w.work(worker)
				w.injectLongRunFault(worker)
			}
			w.commit()
			w.stored = min(w.stored, w.heard)
			for _, worker := range w.workers {
				w.readMessages(worker)
			}
			if best := s.audit.best; !math.IsInf(w.stored, 1) && (best == nil || best.GetValue() > w.stored) || step > 10*budget {
				t.Fatalf("seed %d, step %d: %v was confirmed, and the best is %v", seed, step, w.stored, best)
			}
		}
		if status := s.Brief(); status.GetElapsedSeconds() > budget+1 || status.GetPulls() != s.audit.pulls {
			t.Fatalf("seed %d: %d pulls are committed: %v", seed, s.audit.pulls, status)
		}
		checkReplayAgrees(t, w.world, s)
		stopped += s.Brief().GetCounts().GetStopped()
	}
	if stopped == 0 {
		t.Error("the policy stopped no pull")
	}
}

func (w *longRuns) injectLongRunFault(worker *modelWorker) {
	switch w.random.IntN(100) {
	case 0:
		w.crash()
		w.heard = w.stored
	case 1:
		w.kill(worker)
	case 2, 3, 4, 5: // Stops that were on their way are lost with the stream.
		w.commit()
		w.stored = min(w.stored, w.heard)
		w.disconnect(worker, false)
	case 6, 7, 8, 9, 10, 11, 12, 13, 14, 15:
		if len(w.sent) > 0 {
			w.send(worker, pick(w.world, w.sent))
		}
	}
}

func TestAStopReachesItsWorkerAfterARestart(t *testing.T) {
	w := &longRuns{world: newWorld(t, 1), began: map[*pb.Lease]float64{}}
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 100}, Arms: commandArms("a", "b")})
	w.study = s
	worker := w.addWorker("w", 1)
	for s.LeaseCount() == 0 || s.Leases()[0].Stopped() == nil {
		w.readMessages(worker)
		w.work(worker)
		if w.wait(0.5); s.ended() {
			t.Fatal("the first arm took the whole budget")
		}
		w.commit()
	}
	w.crash()
	w.connect(worker)
	w.commit()
	if w.readMessages(worker); !worker.stopped[keyOf(worker.leases[0].GetId())] {
		t.Fatal("the worker was not told to stop")
	}
}

func TestAToldPullThatWaitsForSlotsStillEndsInTime(t *testing.T) {
	const budget = 100
	for _, slots := range [][]int32{{2}, {2, 1}, {3, 1}} {
		w, arms := newWorld(t, 1), commandArms("a", "b")[:len(slots)]
		for i, arm := range arms {
			arm.Command, arm.Slots = "solve {seed} {seconds}", slots[i]
		}
		s, worker := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: budget}, Arms: arms}), w.addWorker("w", 3)
		told := map[int32]float64{}
		w.solve = func(_ *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
			for _, lease := range worker.leases {
				told[lease.GetSeeds()[0]], _ = strconv.ParseFloat(lease.GetChosen()["seconds"], 64)
			}
			return pb.Outcome_OUTCOME_OK, -told[seed], told[seed]
		}
		last := 0.0
		w.runUntil(0.5, func() bool {
			for _, end := range worker.busyUntil {
				last = max(last, end)
			}
			return s.ended()
		})
		if last > budget || last < 0.9*budget || s.arm("a").GetPulls() == 0 {
			t.Errorf("with arms of %v slots, the last pull ends at %v s: %v", slots, last, s.Brief())
		}
		checkReplayAgrees(t, w, s)
	}
}

// playLongRuns runs a study of 100 s without faults, on workers of so many slots, until a condition holds.
func playLongRuns(t *testing.T, goal pb.Goal, arms []*pb.Arm, workers []int32, done func(*tracked) bool) *tracked {
	t.Helper()
	w := &longRuns{world: newWorld(t, 1), began: map[*pb.Lease]float64{}, steady: true}
	w.study = w.create(&pb.StudySpec{Goal: goal, Budget: &pb.Budget{TimeSeconds: 100}, Arms: arms})
	for _, slots := range workers {
		w.addWorker(fmt.Sprint(len(w.workers)), slots)
	}
	for !done(w.study) && !w.study.ended() {
		w.wait(0.5)
		for _, worker := range w.workers {
			w.work(worker)
		}
		w.commit()
		for _, worker := range w.workers {
			w.readMessages(worker)
		}
	}
	return w.study
}

func TestLongRunsMakeWayForAWideArm(t *testing.T) {
	for _, goal := range []pb.Goal{pb.Goal_GOAL_MINIMIZE, pb.Goal_GOAL_SATISFY} {
		for wide := range 3 {
			arms := commandArms("a", "b", "c")
			arms[wide].Slots = 4
			s := playLongRuns(t, goal, arms, []int32{4}, func(s *tracked) bool {
				return slices.ContainsFunc(s.Leases(), func(lease *study.Lease) bool { return lease.Arm == wide && lease.Started() })
			})
			if elapsed := s.Brief().GetElapsedSeconds(); elapsed > 40 {
				t.Errorf("%v: wide arm %d had not started after %v s", goal, wide, elapsed)
			}
		}
	}
}

func TestRunsAreNotStoppedForAnArmThatCannotUseTheirSlots(t *testing.T) {
	arms := commandArms("wide", "worse")
	arms[0].Slots = 4
	s := playLongRuns(t, pb.Goal_GOAL_MINIMIZE, arms, []int32{4, 3}, (*tracked).ended)
	if stopped := s.arm("worse").GetCounts().GetStopped(); stopped > 2 {
		t.Errorf("%d runs were stopped", stopped)
	}
}
