package fleet_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAWorkerWithoutValuesIsSetAsideAndItsPullsReturned(t *testing.T) {
	for name, blankSeconds := range map[string]float64{"no solver": 0.003, "another version": 2} {
		w := newWorld(t, 1)
		w.solve = func(worker *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
			if worker.name == "blank" {
				return pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), blankSeconds
			}
			return pb.Outcome_OUTCOME_OK, float64(seed), 2
		}
		w.addWorker("good", 4)
		w.addWorker("blank", 2)
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 200}, Arms: commandArms("a")})
		w.runUntil(0.1, s.ended)
		if counts := s.Brief().GetCounts(); counts.GetOk() != 200 || counts.GetInterrupted() > 30 || !hasNotice(s, "blank", "set aside") {
			t.Errorf("%s: %v, and the notices %v", name, counts, s.Status().GetNotices())
		}
		checkReplayAgrees(t, w, s)
	}
}

func TestSoundWorkersOnAHardProblemAreNotSetAside(t *testing.T) {
	for seed := range uint64(30) {
		w, rarity := newWorld(t, seed), []int32{2, 10, 100}[seed%3]
		w.solve = func(_ *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
			if arm == "hopeless" || seed%rarity != 0 {
				return pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), 0.5
			}
			return pb.Outcome_OUTCOME_OK, float64(seed), 1
		}
		for i := range 8 {
			w.addWorker(fmt.Sprint(i), 1)
		}
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1000}, Arms: commandArms("a", "hopeless")})
		w.runUntil(0.5, s.ended)
		if status := s.Status(); status.GetCounts().GetInterrupted() > 0 || w.now > 130 {
			t.Fatalf("after %v s: %v %v", w.now, status.GetCounts(), status.GetNotices())
		}
	}
}

func TestAMissingProgramIsRefusedOnceForItsGrid(t *testing.T) {
	w := newWorld(t, 1)
	worker := w.addWorker("w", 1)
	grid := []*pb.Axis{{Key: "program", Values: []string{"missing", "there"}}, {Key: "x", Values: strings.Fields("1 2 3 4 5 6 7 8 9")}}
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 30}, Policy: roundRobin, Arms: []*pb.Arm{{Name: "a", Command: "{program} {x}", Grid: grid}}})
	refusals := 0
	w.runUntil(0.5, func() bool {
		if len(worker.leases) > 0 && strings.Contains(worker.armOf(worker.leases[0]), "missing") {
			w.refuseAll(worker)
			refusals++
		}
		return s.ended()
	})
	if refusals != 1 || s.Brief().GetCounts().GetOk() != 30 || s.arm("a/program=there/x=9").GetPulls() == 0 {
		t.Fatalf("%d refusals, and %v", refusals, s.Status())
	}
}

func TestAStudyBehindAnotherSaysSoAndKeepsItsTime(t *testing.T) {
	w := newWorld(t, 1)
	w.takeSeconds(func(_ *modelWorker, arm string) float64 { return map[string]float64{"long": 100, "short": 1}[arm] })
	w.addWorker("w", 1)
	w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1}, Arms: commandArms("long")})
	w.step(0)
	late := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 10}, Arms: commandArms("short")})
	w.runUntil(0.25, func() bool { return w.now >= 50 })
	if status := late.Brief(); !strings.Contains(status.GetMessage(), "other studies") || status.GetElapsedSeconds() > 1 {
		t.Fatal(status)
	}
	if w.runUntil(0.25, late.ended); late.Pulls() < 9 || w.now > 111 {
		t.Fatalf("%d pulls by %v s", late.Pulls(), w.now)
	}
}
