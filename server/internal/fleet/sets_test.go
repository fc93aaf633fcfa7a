package fleet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func instances(names ...string) (list []*pb.Instance) {
	for _, name := range names {
		list = append(list, &pb.Instance{Name: name + ":", File: &pb.File{Path: name, Sha256: name}})
	}
	return list
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func (s *tracked) instance(name string) *pb.InstanceStatus {
	all := s.Status().GetInstances()
	return all[slices.IndexFunc(all, func(instance *pb.InstanceStatus) bool { return instance.GetName() == name+":" })]
}

// committedPulls counts from the logs of a set's instances.
func (w *world) committedPulls() (pulls int64) {
	for _, s := range w.byID {
		pulls += s.audit.pulls
	}
	return pulls
}

func TestASetSpendsExactlyItsPullsUnderRandomFaults(t *testing.T) {
	for seed := range uint64(*schedules / 8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, seed)
			w.takeAlways(pick(w, []float64{1e-3, 1}))
			budget := pick(w, []int64{3, 40, 300})
			s := w.create(&pb.StudySpec{
				Budget: &pb.Budget{Pulls: budget}, Instances: instances(numbered("i", 1+w.random.IntN(8))...),
				Arms: append(commandArms("a", "b"), &pb.Arm{Name: "improver", Command: "improve {incumbent}"}),
			})
			for i := range 1 + w.random.IntN(4) {
				w.addWorker(fmt.Sprint("worker", i), 1+w.random.Int32N(4))
			}
			for range 400 {
				switch worker := pick(w, w.workers); w.random.IntN(80) {
				case 0, 1, 2, 3, 4, 5, 6, 7:
					w.injectFleetFault(s, worker)
				case 8:
					w.must(w.update(s, toggleArmB))
				default:
					w.progress(worker)
				}
				if w.committedPulls() > budget {
					t.Fatalf("%d pulls of %d are committed", w.committedPulls(), budget)
				}
			}
			w.runUntil(1, func() bool {
				w.fleet.Resume(s.id)
				return s.ended()
			})
			if status := s.Brief(); status.GetPulls() != budget || w.committedPulls() != budget || status.GetEndReason() != pb.EndReason_END_REASON_PULLS {
				t.Fatalf("%d pulls are committed: %v", w.committedPulls(), status)
			}
			checkReplayAgrees(t, w, s)
		})
	}
}

// meanGap runs a set in which every fourth instance is hard, and the others reach their optimum of
// 1000 within a few pulls.
func meanGap(t *testing.T, seed uint64, limit func(*pb.StudySpec)) (gap float64) {
	w := newWorld(t, seed)
	w.solve = func(_ *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
		luck := rand.New(rand.NewPCG(uint64(seed), 0)).Float64()
		if strings.HasPrefix(arm, "hard") {
			return pb.Outcome_OUTCOME_OK, 1000 + math.Floor(300*math.Sqrt(luck)), 1
		}
		return pb.Outcome_OUTCOME_OK, 1000 + math.Floor(4*luck), 1
	}
	w.addWorker("w", 4)
	set := &pb.StudySpec{Instances: instances(append(numbered("easy", 9), numbered("hard", 3)...)...), Arms: commandArms("a")}
	limit(set)
	s := w.create(set)
	w.runUntil(1, s.ended)
	for _, instance := range s.Status().GetInstances() {
		gap += (instance.GetBest().GetValue() - 1000) / 12
	}
	return gap
}

func TestASetMovesItsBudgetToTheInstancesThatImprove(t *testing.T) {
	shared, equal := 0.0, 0.0
	for seed := range uint64(30) {
		shared += meanGap(t, seed, func(s *pb.StudySpec) { s.Budget = &pb.Budget{Pulls: 12 * 100} })
		equal += meanGap(t, seed, func(s *pb.StudySpec) { s.Each = &pb.Budget{Pulls: 150} })
	}
	if shared > equal {
		t.Errorf("sharing left gaps of %.1f, and equal shares of half as much again %.1f", shared, equal)
	}
}

func TestASetsTimeIsUsedAndEveryInstanceStarts(t *testing.T) {
	for _, count := range []int{2, 5, 40} {
		w := newWorld(t, 1)
		w.addWorker("one", 3)
		w.addWorker("two", 1)
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 200}, Instances: instances(numbered("i", count)...), Arms: commandArms("a", "b")})
		w.runUntil(0.125, s.ended)
		if status := s.Brief(); int(status.GetSet().GetAnswered()) != count || status.GetPulls() < 4*200*0.9 || w.now > 202 {
			t.Errorf("after %v s: %v", w.now, status)
		}
	}
}

func TestAnInstanceFailsOrEndsAloneAndOneCanBeAdded(t *testing.T) {
	w := newWorld(t, 1)
	w.solve = func(_ *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
		switch {
		case strings.HasPrefix(arm, "broken"):
			return pb.Outcome_OUTCOME_ERROR, math.NaN(), 0.001
		case strings.HasPrefix(arm, "trivial"):
			return pb.Outcome_OUTCOME_OK, 0, 1
		}
		return pb.Outcome_OUTCOME_OK, float64(seed), 1
	}
	for i := range 5 {
		w.addWorker(fmt.Sprint(i), 1)
	}
	s := w.create(&pb.StudySpec{
		Budget: &pb.Budget{Pulls: 300}, Each: &pb.Budget{Target: new(0.0)}, Instances: instances("broken", "trivial", "usual"), Arms: commandArms("a", "b"),
	})
	w.runUntil(0.25, s.ended)
	usual := s.instance("usual")
	if s.instance("broken").GetEndReason() != pb.EndReason_END_REASON_FAILED || s.instance("trivial").GetEndReason() != pb.EndReason_END_REASON_TARGET ||
		usual.GetEndReason() != pb.EndReason_END_REASON_PULLS || usual.GetPulls() < 250 {
		t.Fatal(s.Status().GetInstances())
	}
	w.must(w.update(s, func(spec *pb.StudySpec) { spec.Instances = instances("added", "broken", "trivial", "usual") }))
	w.runUntil(0.25, s.ended)
	if s.instance("added").GetPulls() != 100 || s.instance("usual").GetPulls() != usual.GetPulls() {
		t.Fatal(s.Status().GetInstances())
	}
	checkReplayAgrees(t, w, s)
}

func TestABrokenWorkerDoesNotEatASet(t *testing.T) {
	for _, outcome := range []pb.Outcome{pb.Outcome_OUTCOME_NO_SOLUTION, pb.Outcome_OUTCOME_ERROR} {
		w := newWorld(t, 1)
		w.solve = func(worker *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
			if worker.name == "broken" {
				return outcome, math.NaN(), 0.003
			}
			return pb.Outcome_OUTCOME_OK, float64(seed), 1
		}
		w.addWorker("good", 2)
		w.addWorker("broken", 1)
		s := w.create(&pb.StudySpec{Each: &pb.Budget{Pulls: 10}, Instances: instances(numbered("i", 30)...), Arms: commandArms("a")})
		w.runUntil(0.125, s.ended)
		if status := s.Brief(); status.GetSet().GetAnswered() != 30 || status.GetCounts().GetOk() < 285 || !hasNotice(s, "broken", "set aside") {
			t.Errorf("%v: %v %v", outcome, status, s.Status().GetNotices())
		}
	}
}

func TestASetGetsOneStudysShareOfAFleet(t *testing.T) {
	w := newWorld(t, 1)
	w.addWorker("w", 8)
	endless := &pb.Budget{TimeSeconds: 1e4}
	set := w.create(&pb.StudySpec{Budget: endless, Instances: instances(numbered("i", 500)...), Arms: commandArms("a")})
	single := w.create(&pb.StudySpec{Budget: endless, Arms: commandArms("a")})
	w.runUntil(0.5, func() bool { return w.now >= 300 })
	if ofSet, alone := set.Brief().GetPulls(), single.Pulls(); math.Abs(float64(ofSet-alone)) > 0.1*float64(alone) {
		t.Errorf("the set had %d pulls, and the other study %d", ofSet, alone)
	}
}
