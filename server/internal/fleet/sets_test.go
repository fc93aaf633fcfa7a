package fleet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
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

func TestEveryInstanceGetsASlotBeforeAnyGetsTwo(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(90)
	w.addWorker("w", 8)
	arms := []*pb.Arm{{Name: "a", Command: "solve {seed}", TimeoutSeconds: 90}}
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 100}, Instances: instances(numbered("i", 5)...), Arms: arms})
	w.runUntil(0.5, func() bool { return w.now > 95 })
	if status := s.Brief(); status.GetSet().GetAnswered() != 5 || status.GetPulls() != 8 {
		t.Fatal(status)
	}
}

// toldArms has an arm that is told its length, and makes the world's pulls last that long.
func (w *world) toldArms() []*pb.Arm {
	told := map[int32]float64{}
	w.solve = func(worker *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
		for _, lease := range worker.leases {
			told[lease.GetSeeds()[0]], _ = strconv.ParseFloat(lease.GetChosen()["seconds"], 64)
		}
		return pb.Outcome_OUTCOME_OK, float64(seed), told[seed]
	}
	return []*pb.Arm{{Name: "a", Command: "solve {seed} {seconds}"}}
}

func TestAnInstanceAddedToANearlySpentSetGetsAShare(t *testing.T) {
	w := newWorld(t, 1)
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{ComputeSeconds: 200}, Instances: instances("a", "b"), Arms: w.toldArms()})
	w.runUntil(0.5, s.ended)
	before := s.instance("a").GetPulls() + s.instance("b").GetPulls()
	w.must(w.update(s, func(spec *pb.StudySpec) { spec.Instances = instances("a", "b", "c") }))
	w.runUntil(0.5, s.ended)
	if s.instance("c").GetComputeSeconds() < 90 || s.instance("a").GetPulls()+s.instance("b").GetPulls() != before {
		t.Fatal(s.Status().GetInstances())
	}
}

func TestALostPullWithNoTimeLeftForItHoldsNothingUp(t *testing.T) {
	for _, set := range [][]*pb.Instance{nil, instances("only")} {
		w := newWorld(t, 1)
		doomed := w.addWorker("doomed", 1)
		w.addWorker("w", 1)
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{ComputeSeconds: 100}, Instances: set, Arms: w.toldArms()})
		w.runUntil(0.5, func() bool { return len(doomed.leases) > 0 && len(w.workers[1].leases) > 0 })
		w.kill(doomed)
		w.workers = w.workers[1:]
		// The other pull overruns, and leaves half a second.
		w.takeAlways(99.5)
		w.workers[0].busyUntil[w.workers[0].leases[0]] = w.now + 10
		w.runUntil(0.5, func() bool { return s.ended() || w.now > 100 })
		if !s.ended() {
			t.Errorf("%d instances: %v", len(set), s.Brief())
		}
	}
}

func TestASetEndsOnlyOnceItsOpeningsAreAnswered(t *testing.T) {
	w := newWorld(t, 1)
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 10}, Instances: instances("a"), Arms: commandArms("a")})
	w.runUntil(1, func() bool { return len(w.openings) > 0 })
	if w.fleet.Stop(s.id, false); s.ended() {
		t.Fatal("the set may now be unloaded and resumed, and would then open its instance twice")
	}
	w.runUntil(1, s.ended)
}

func TestAnAskExpiresThoughItsRequestIDHadTheSameLeaseNumberElsewhere(t *testing.T) {
	w := newWorld(t, 1)
	s := w.create(&pb.StudySpec{Each: &pb.Budget{Pulls: 5, TimeSeconds: 1}, Instances: instances("a", "b"), Arms: []*pb.Arm{{Name: "asked"}}})
	ask := func() (lease *study.Lease) {
		for ; lease == nil; w.commit() {
			lease = w.fleet.Ask(s.id, "again", 1, 0.1)
		}
		return lease
	}
	first := ask()
	w.byID[first.Study].Stop(w.now) // As when its time is up.
	second := ask()
	if w.wait(0.5); second.Study == first.Study || second.Number != first.Number || !second.Lost() {
		t.Fatalf("%+v followed %+v", second, first)
	}
}

func TestMeanBanditPoliciesRunInASet(t *testing.T) {
	for _, name := range []string{"follow-the-leader", "explore-then-exploit", "successive-elimination", "ucb", "naive-pac", "median-elimination"} {
		w := newWorld(t, 1)
		w.addWorker("w", 2)
		s := w.create(&pb.StudySpec{
			Budget: &pb.Budget{Pulls: 600}, Instances: instances("x", "y", "z"), Arms: commandArms("a", "b"), Policy: &pb.Policy{Name: name},
		})
		w.runUntil(1, s.ended)
		if status := s.Brief(); status.GetPulls() != 600 {
			t.Errorf("%s: %v", name, s.Status().GetInstances())
		}
	}
}

func TestWhatAnInstanceLeavesGoesToThoseWhoseLastTurnWasTooShort(t *testing.T) {
	w := newWorld(t, 1)
	w.addWorker("early", 1)
	arms := w.toldArms()
	told := w.solve
	w.solve = func(worker *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
		if strings.HasPrefix(arm, "easy") {
			return pb.Outcome_OUTCOME_OK, 0, 20
		}
		return told(worker, arm, seed)
	}
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{ComputeSeconds: 300, Target: new(0.0)}, Instances: instances("a", "b", "easy"), Arms: arms})
	w.runUntil(0.5, func() bool { return w.now >= 10 })
	w.addWorker("late", 1)
	w.runUntil(0.5, s.ended)
	if s.Brief().GetComputeSeconds() < 290 {
		t.Fatal(s.Brief())
	}
}

func TestAnInstancesOnlyValueIsNotLostAtItsTurnsEnd(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(60) // The solver shows a value at once, and writes its solution only at its own end.
	worker := w.addWorker("w", 1)
	arms := commandArms("a")
	arms[0].Solution = "out.sol"
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 100}, Instances: instances("a", "b"), Arms: arms})
	w.runUntil(1, func() bool {
		for lease, until := range worker.busyUntil {
			curve := &pb.Curve{Seconds: []float32{0}, Values: []float64{5}}
			progress := &pb.Progress{Pull: &pb.PullID{Lease: lease.GetId()}, Seconds: w.now - until + 60, Curve: curve, Fragile: true}
			w.must(w.fleet.Progress(worker.stream.session, progress, ""))
		}
		if len(worker.stopped) > 0 {
			t.Fatalf("the pull was stopped after %v s", w.now)
		}
		return s.instance("a").GetBest() != nil
	})
}

func TestSecondsAreWholeUnderASetsLargeBudget(t *testing.T) {
	w := newWorld(t, 1)
	worker := w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 60}, Instances: instances(numbered("i", 12)...), Arms: w.toldArms()})
	w.runUntil(0.05, func() bool {
		for _, lease := range worker.leases {
			if seconds := lease.GetChosen()["seconds"]; strings.Contains(seconds, ".") {
				t.Fatalf("a pull was told %s seconds", seconds)
			}
		}
		return s.ended()
	})
	if status := s.Brief(); status.GetSet().GetAnswered() != 12 || status.GetComputeSeconds() < 50 {
		t.Fatal(status)
	}
}

func TestResumingASetTriesItsFailedInstancesAgain(t *testing.T) {
	w, outage := newWorld(t, 1), true
	w.solve = func(_ *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
		if outage && strings.HasPrefix(arm, "late") {
			return pb.Outcome_OUTCOME_ERROR, math.NaN(), 0.1
		}
		return pb.Outcome_OUTCOME_OK, float64(seed), 1
	}
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Each: &pb.Budget{Pulls: 30}, Instances: instances("early", "late"), Arms: commandArms("a")})
	if w.runUntil(1, s.ended); s.Brief().GetSet().GetFailed() != 1 {
		t.Fatal(s.Brief())
	}
	outage = false
	w.fleet.Resume(s.id)
	if w.runUntil(1, s.ended); s.Brief().GetSet().GetAnswered() != 2 || s.instance("early").GetPulls() != 30 {
		t.Fatal(s.Status())
	}
}

func TestShortPullsOutlastATurn(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(2)
	worker := w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 601}, Instances: instances("a", "b", "c"), Arms: commandArms("a")})
	w.runUntil(0.25, func() bool {
		for lease, until := range worker.busyUntil {
			w.must(w.fleet.Progress(worker.stream.session, &pb.Progress{Pull: &pb.PullID{Lease: lease.GetId()}, Seconds: max(0, w.now-until+2)}, ""))
		}
		if len(worker.stopped) > 0 {
			t.Fatalf("a pull was stopped after %v s", w.now)
		}
		return s.ended()
	})
}

func TestWithoutALimitAHardInstanceLetsTheOthersStart(t *testing.T) {
	w := newWorld(t, 1)
	w.solve = func(_ *modelWorker, arm string, _ int32) (pb.Outcome, float64, float64) {
		return pb.Outcome_OUTCOME_OK, float64(strings.Count(arm, "hard")), 1
	}
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Target: new(0.0)}, Instances: instances("hard", "simple"), Arms: commandArms("a")})
	w.runUntil(1, func() bool { return w.now > 60 })
	if s.instance("simple").GetEndReason() != pb.EndReason_END_REASON_TARGET {
		t.Fatal(s.Status())
	}
}

func TestUnreadableInstancesKeepNoOtherWaiting(t *testing.T) {
	for _, sameCause := range []bool{false, true} {
		w := newWorld(t, 1)
		w.solve = func(_ *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
			if strings.HasPrefix(arm, "junk") {
				return pb.Outcome_OUTCOME_ERROR, math.NaN(), 0
			}
			return pb.Outcome_OUTCOME_OK, float64(seed), 0.1
		}
		w.amend = func(arm string, report *pb.Report) {
			if strings.HasPrefix(arm, "junk") {
				report.Outcomes, report.Values, report.Seconds, report.Refusal = nil, nil, nil, "cannot read it"
				if !sameCause {
					report.Refusal += arm
				}
			}
		}
		w.addWorker("w", 1)
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 4}, Instances: instances(append(numbered("junk", 9), "good")...), Arms: commandArms("a")})
		w.runUntil(1.0/64, s.ended)
		if status := s.Brief(); status.GetPulls() < 20 || status.GetSet().GetFailed() != 9 || status.GetState() != pb.State_STATE_FINISHED {
			t.Error(status)
		}
	}
}
