package fleet_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/protocol"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var roundRobin = &pb.Policy{Name: "round-robin"}

func (w *world) takeSeconds(seconds func(worker *modelWorker, arm string) float64) {
	w.solve = func(worker *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
		return pb.Outcome_OUTCOME_OK, float64(seed), seconds(worker, arm)
	}
}

func (w *world) takeAlways(seconds float64) {
	w.takeSeconds(func(*modelWorker, string) float64 { return seconds })
}

func wantEnd(t *testing.T, s *tracked, state pb.State, reason pb.EndReason) {
	t.Helper()
	if status := s.Brief(); status.GetState() != state || status.GetEndReason() != reason {
		t.Fatalf("want %v for %v, got %v", state, reason, status)
	}
}

func hasNotice(s *tracked, worker, text string) bool {
	return slices.ContainsFunc(s.Status().GetNotices(), func(notice *pb.Notice) bool {
		return notice.GetWorker() == worker && strings.Contains(notice.GetText(), text)
	})
}

func TestSmallBudgetIsSpreadOverLargeFleet(t *testing.T) {
	w := newWorld(t, 1)
	for i := range 32 {
		w.addWorker(fmt.Sprint(i), 4)
	}
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 10}, Arms: commandArms("a", "b")})
	w.step(0)
	if slices.ContainsFunc(w.workers, func(worker *modelWorker) bool { return len(worker.leases) > 1 }) {
		t.Error("one worker has two pulls while others have none")
	}
	w.runUntil(1, s.ended)
	w.crash()
	w.fleet.Resume(s.id)
	w.step(1)
	w.step(1)
	if s.Pulls() != 10 || s.LeaseCount() != 0 {
		t.Fatalf("%d pulls and %d leases", s.Pulls(), s.LeaseCount())
	}
}

func TestEachBudgetEndsTheStudy(t *testing.T) {
	for name, test := range map[string]struct {
		budget      *pb.Budget
		reason      pb.EndReason
		pullSeconds float64
		endsAt      float64
	}{
		"time cuts a long pull":    {&pb.Budget{TimeSeconds: 5}, pb.EndReason_END_REASON_TIME, 60, 5},
		"compute cuts a long pull": {&pb.Budget{ComputeSeconds: 10}, pb.EndReason_END_REASON_COMPUTE, 60, 5},
		"compute of short pulls":   {&pb.Budget{ComputeSeconds: 20}, pb.EndReason_END_REASON_COMPUTE, 2, 10},
		"stall":                    {&pb.Budget{StallSeconds: 7}, pb.EndReason_END_REASON_STALL, 2, 9},
		"target":                   {&pb.Budget{Target: new(5.0)}, pb.EndReason_END_REASON_TARGET, 2, 2},
		"the first limit reached":  {&pb.Budget{Pulls: 4, TimeSeconds: 100}, pb.EndReason_END_REASON_PULLS, 2, 4},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.solve = func(*modelWorker, string, int32) (pb.Outcome, float64, float64) {
				return pb.Outcome_OUTCOME_OK, 5, test.pullSeconds
			}
			w.addWorker("w", 2)
			s := w.create(&pb.StudySpec{Budget: test.budget, Arms: commandArms("a")})
			w.runUntil(0.0625, s.ended)
			wantEnd(t, s, pb.State_STATE_FINISHED, test.reason)
			if w.now < test.endsAt || w.now > test.endsAt+0.5 || s.Best().GetValue() != 5 {
				t.Errorf("it ended at %v s with %v, want %v s and the value 5", w.now, s.Best(), test.endsAt)
			}
		})
	}
}

func TestWaitingStudySaysWhyAndSpendsNoTime(t *testing.T) {
	w := newWorld(t, 1)
	s := w.create(&pb.StudySpec{
		Budget: &pb.Budget{TimeSeconds: 5},
		Arms:   []*pb.Arm{{Name: "a", Command: "solve", Requires: []string{"gpu"}, Slots: 4, TimeoutSeconds: 600}},
	})
	shortLived := func() {
		worker := w.addWorker("short-lived", 4, "gpu")
		worker.hello.SecondsLeft = new(300.0)
		w.connect(worker)
	}
	for _, stage := range []struct {
		join func()
		want string
	}{
		{func() {}, "no worker is attached"},
		{func() { w.addWorker("plain", 8) }, "no worker has the label gpu"},
		{func() { w.addWorker("narrow", 2, "gpu") }, "no worker has the 4 slots"},
		{shortLived, "timeout of 10m0s does not fit"},
	} {
		stage.join()
		w.step(10)
		w.step(10)
		if status := s.Brief(); !strings.Contains(status.GetMessage(), stage.want) || status.GetElapsedSeconds() != 0 || status.GetPendingPulls() != 0 {
			t.Fatalf("want %q, got %v", stage.want, status)
		}
	}
	w.addWorker("right", 4, "gpu")
	w.runUntil(1, s.ended)
	if s.Best().GetWorker() != "right" {
		t.Fatalf("the best is %v", s.Best())
	}
}

func TestLongPullSpansARestart(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(60)
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1}, Arms: commandArms("a")})
	w.step(0)
	w.now += 30
	w.crash()
	w.runUntil(1, s.ended)
	if w.now != 60 || s.Pulls() != 1 {
		t.Fatalf("%d pulls by %v s: the pull ran again", s.Pulls(), w.now)
	}
}

func TestLeasesFromAfterABackupAreNotTakenForNewOnes(t *testing.T) {
	w := newWorld(t, 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 10}, Arms: commandArms("a", "b")})
	w.commit()
	backup := len(s.log)
	worker := w.addWorker("worker", 2)
	w.step(0.1)

	s.log, s.audit = s.log[:backup], audit{}
	w.crash()
	w.connect(worker)
	w.commit()
	w.speak(worker, w.finish(worker, worker.leases[0], 1), w.finish(worker, worker.leases[0], 1))
	if s.Pulls() != 0 || s.LeaseCount() != 2 {
		t.Fatalf("the old leases' results count for %d new pulls", s.Pulls())
	}
	worker.reports = nil
	w.runUntil(1, s.ended)
	checkReplayAgrees(t, w, s)
}

func TestPullsOfASilentWorkerGoToOthersAndCountOnce(t *testing.T) {
	w := newWorld(t, 1)
	silent := w.addWorker("silent", 2)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 2}, Arms: commandArms("a")})
	w.step(0)
	w.workers = nil
	w.addWorker("other", 2)
	w.runUntil(1, s.ended)
	if w.now < protocol.SilenceSeconds || w.now > 60 || !silent.stream.evicted {
		t.Fatalf("the study ended after %v s", w.now)
	}
	w.workers = append(w.workers, silent)
	w.step(1)
	if s.Pulls() != 2 || len(silent.leases)+len(silent.reports) != 0 {
		t.Fatalf("%d pulls, and the returned worker still holds %v %v", s.Pulls(), silent.leases, silent.reports)
	}
}

// Its results would land on the seeds that are left, one place too far.
func TestLostBatchIsNotTakenFromItsOldWorkerOnceAPullOfItHasMoved(t *testing.T) {
	w := newWorld(t, 1)
	w.takeSeconds(func(*modelWorker, string) float64 { return 0.002 })
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1e6}, Policy: roundRobin, Arms: commandArms("a")})
	old := w.addWorker("old", 1)
	w.runUntil(0.05, func() bool { return len(old.leases) > 0 && len(old.leases[0].GetSeeds()) > 2 })
	report := w.finish(old, old.leases[0], 1)
	w.disconnect(old, false)
	w.wait(protocol.BreakSeconds + 1)
	w.addWorker("heir", 1)
	w.commit()

	pulls := s.Pulls()
	w.connect(old)
	w.speak(old, report)
	if s.Pulls() != pulls {
		t.Error("the old worker's result counts")
	}
}

func TestSoleWorkerGetsItsLostPullBack(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(100)
	w.addWorker("sleeper", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1}, Arms: commandArms("a")})
	w.step(0)
	w.wait(3 * protocol.SilenceSeconds)
	w.runUntil(1, s.ended)
	if w.now != 100 {
		t.Fatalf("the study ended after %v s: the pull ran again", w.now)
	}
}

func TestBrokenWorkerNeitherEatsTheBudgetNorCondemnsTheArm(t *testing.T) {
	w := newWorld(t, 1)
	w.solve = func(worker *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
		if worker.name == "broken" {
			return pb.Outcome_OUTCOME_ERROR, math.NaN(), 0.001
		}
		return pb.Outcome_OUTCOME_OK, float64(seed), 30
	}
	w.addWorker("broken", 32)
	w.addWorker("good", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 50}, Arms: commandArms("a")})
	w.runUntil(1, s.ended)
	wantEnd(t, s, pb.State_STATE_FINISHED, pb.EndReason_END_REASON_PULLS)
	if errors := s.Brief().GetCounts().GetError(); errors > 2 || !hasNotice(s, "broken", "set aside") {
		t.Fatalf("%d errors, and the notices %v", errors, s.Status().GetNotices())
	}
}

func TestArmThatFailsEverywhereFailsTheStudy(t *testing.T) {
	w := newWorld(t, 1)
	w.solve = func(*modelWorker, string, int32) (pb.Outcome, float64, float64) {
		return pb.Outcome_OUTCOME_ERROR, math.NaN(), 0.001
	}
	w.addWorker("one", 2)
	w.addWorker("two", 2)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 3600}, Arms: commandArms("a", "b")})
	w.runUntil(0.01, s.ended)
	wantEnd(t, s, pb.State_STATE_FAILED, pb.EndReason_END_REASON_FAILED)
	if w.now > 1 || s.arm("a").GetCounts().GetError() < 10 || s.arm("b").GetCounts().GetError() < 10 {
		t.Fatalf("it failed after %v s with %v", w.now, s.Status().GetArms())
	}
}

// refuseAll makes a worker refuse what it holds.
func (w *world) refuseAll(worker *modelWorker) {
	for _, lease := range slices.Clone(worker.leases) {
		w.finish(worker, lease, 0).Refusal = "solve: not found"
	}
}

func TestRefusals(t *testing.T) {
	for name, others := range map[string]int{"by the only worker": 0, "by one of two": 1} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			lacking := w.addWorker("lacking", 2)
			s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 20}, Arms: commandArms("a")})
			w.runUntil(0.25, func() bool {
				w.refuseAll(lacking)
				if w.now == 1 && others > 0 {
					w.addWorker("able", 1)
				}
				return s.ended()
			})
			if !hasNotice(s, "lacking", "solve: not found") {
				t.Errorf("the worker is not named in %v", s.Status().GetNotices())
			}
			if status := s.Brief(); others == 0 && (!s.NeverWorked() || w.now > 5 || !strings.Contains(status.GetMessage(), "solve: not found")) {
				t.Errorf("after %v s: %v", w.now, status)
			} else if others > 0 && status.GetCounts().GetOk() != 20 {
				t.Errorf("want 20 good pulls: %v", status)
			}
		})
	}
}

func TestDeadlyPullBecomesAnErrorAfterThreeTries(t *testing.T) {
	for seed := range uint64(20) {
		w := newWorld(t, seed)
		w.takeAlways(3)
		w.addWorker("one", 4)
		w.addWorker("two", 4)
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 60}, Policy: roundRobin, Arms: commandArms("a", "b")})
		deadly, kills := s.Seeds().Of(11), 0
		w.runUntil(1, func() bool {
			for _, worker := range w.workers {
				if slices.ContainsFunc(worker.leases, func(lease *pb.Lease) bool { return slices.Contains(lease.GetSeeds(), deadly) }) {
					w.kill(worker)
					kills++
				}
			}
			return s.ended()
		})
		if counts := s.Brief().GetCounts(); kills != 3 || counts.GetError() != 1 || counts.GetOk() != 59 || !math.IsNaN(s.audit.seeds[deadly]) {
			t.Fatalf("%d kills and %v", kills, counts)
		}
	}
}

func TestDeadlyArmIsSetAside(t *testing.T) {
	w := newWorld(t, 1)
	worker := w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 100}, Policy: roundRobin, Arms: commandArms("deadly", "good")})
	kills := 0
	w.runUntil(1, func() bool {
		if len(worker.leases) > 0 && worker.armOf(worker.leases[0]) == "deadly" {
			w.kill(worker)
			kills++
		}
		return s.ended()
	})
	if deadly := s.arm("deadly"); kills > 9 || deadly.GetSetAside() == "" || s.arm("good").GetCounts().GetError() != 0 {
		t.Fatalf("%d kills, and %v", kills, s.Status().GetArms())
	}
}

func TestOrderlyPreemptionsAreNotTries(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(10)
	worker := w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1}, Arms: commandArms("a")})
	for range 5 {
		w.runUntil(1, func() bool { return len(worker.leases) > 0 })
		w.fleet.Heartbeat(worker.stream.session, &pb.WorkRequest{Leaving: true})
		w.kill(worker) // The scheduler's patience ran out.
	}
	w.runUntil(1, s.ended)
	if counts := s.Brief().GetCounts(); counts.GetOk() != 1 {
		t.Fatal(counts)
	}
}

func TestStudiesShareAFleetByCompute(t *testing.T) {
	w := newWorld(t, 1)
	w.takeSeconds(func(_ *modelWorker, arm string) float64 {
		return map[string]float64{"quick": 1, "slow": 40, "late": 5}[arm]
	})
	w.addWorker("one", 4)
	w.addWorker("two", 2)
	endless := func(arm string) *tracked {
		return w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 1e6}, Arms: commandArms(arm)})
	}
	quick, slow := endless("quick"), endless("slow")
	w.runUntil(1, func() bool { return w.now >= 1000 })
	late := endless("late")
	w.runUntil(1, func() bool { return w.now >= 2000 })
	for s, want := range map[*tracked]float64{quick: 5000, slow: 5000, late: 2000} {
		if got := s.Brief().GetComputeSeconds(); math.Abs(got-want) > 0.05*want {
			t.Errorf("%s got %v s of compute, want about %v", s.Definition(0).GetName(), got, want)
		}
	}
}

func TestWideArmIsChargedAndNotStarved(t *testing.T) {
	w := newWorld(t, 1)
	w.solve = func(_ *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
		return pb.Outcome_OUTCOME_OK, float64(seed), float64(1 + seed%5)
	}
	w.addWorker("w", 4)
	w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 1e6}, Arms: commandArms("small")})
	w.step(1)
	wide := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 50}, Arms: []*pb.Arm{{Name: "wide", Command: "solve", Slots: 4}}})
	w.runUntil(1, wide.ended)
	seconds := 0.0
	for seed := range wide.audit.seeds {
		seconds += float64(1 + seed%5)
	}
	if got := wide.Brief().GetComputeSeconds(); got != 4*seconds || w.now > 4*seconds {
		t.Fatalf("%v s of pulls were charged %v s and took until %v s", seconds, got, w.now)
	}
}

func TestArmOnASlowMachineCostsWhatItWouldElsewhere(t *testing.T) {
	w := newWorld(t, 1)
	w.takeSeconds(func(worker *modelWorker, arm string) float64 {
		return map[string]float64{"quick": 1, "slow": 2}[arm] * map[string]float64{"fast": 1, "sluggish": 3}[worker.name]
	})
	w.addWorker("sluggish", 8, "licence")
	w.addWorker("fast", 1)
	arms := commandArms("quick", "slow")
	arms[0].Requires = []string{"licence"}
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 300}, Policy: roundRobin, Arms: arms})
	w.runUntil(1, s.ended)
	quick, slow := s.arm("quick"), s.arm("slow")
	if ratio := (slow.GetShare() / float64(slow.GetPulls())) / (quick.GetShare() / float64(quick.GetPulls())); math.Abs(ratio-2) > 0.15 {
		t.Errorf("a slow pull costs %.2f quick ones, want 2: %v %v", ratio, quick, slow)
	}
}

// quickerArmsWins counts the studies in which the quicker of two arms with the same bell-shaped values
// gets most of the budget, where one of two workers takes so many times as long as the other.
func quickerArmsWins(t *testing.T, studies uint64, slowness float64) (wins int) {
	for seed := range studies {
		w := newWorld(t, seed)
		w.solve = func(worker *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
			seconds := map[string]float64{"quick": 1, "slow": 2}[arm] * map[string]float64{"fast": 1, "other": slowness}[worker.name]
			return pb.Outcome_OUTCOME_OK, math.Erfinv(float64(seed)/(1<<30) - 1), seconds
		}
		w.addWorker("other", 1)
		w.addWorker("fast", 1)
		s := w.create(&pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 600}, Arms: commandArms("quick", "slow")})
		w.runUntil(1, s.ended)
		if s.arm("quick").GetShare() > s.arm("slow").GetShare() {
			wins++
		}
	}
	return wins
}

func TestSlowMachineDoesNotChangeTheWinner(t *testing.T) {
	const studies = 100
	even, uneven := quickerArmsWins(t, studies, 1), quickerArmsWins(t, studies, 3)
	if uneven < studies*2/3 || uneven < even-studies/10 {
		t.Errorf("the quicker arm won %d of %d studies on even workers, and %d with a slow one", even, studies, uneven)
	}
}

func TestQuickPullsComeInBatchesAndAhead(t *testing.T) {
	w := newWorld(t, 1)
	w.takeAlways(1e-4)
	worker := w.addWorker("w", 2)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 1e6}, Arms: commandArms("a", "b")})
	w.runUntil(0.005, func() bool { return s.Pulls() > 50_000 })
	if len(worker.leases) <= 2 || len(worker.leases[0].GetSeeds()) < 100 || len(worker.leases[0].GetSeeds()) > 201 {
		t.Fatalf("two slots hold %d leases, the first of %d pulls", len(worker.leases), len(worker.leases[0].GetSeeds()))
	}
}
