package fleet_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func TestASetForgetsTheClaimsOfADroppedArm(t *testing.T) {
	for name, test := range map[string]struct {
		claim     func(*pb.Report)
		setsPulls int64
		pulls     int64
	}{
		"a proof":        {func(r *pb.Report) { r.Proof = pb.Proof_PROOF_DECLARED }, 100, 4},
		"a bound":        {func(r *pb.Report) { r.Bound = new(r.GetValues()[0]) }, 100, 4},
		"a gap":          {func(r *pb.Report) { r.Bound = new(r.GetValues()[0] - 1) }, 100, 4},
		"a spent budget": {func(r *pb.Report) { r.Bound = new(r.GetValues()[0]) }, 3, 1},
	} {
		w := newWorld(t, 1)
		w.solve = func(*modelWorker, string, int32) (pb.Outcome, float64, float64) { return pb.Outcome_OUTCOME_OK, 100, 1 }
		w.amend = func(arm string, report *pb.Report) {
			if arm == "wronged:liar" || arm == "sound:honest" {
				test.claim(report)
			}
		}
		w.addWorker("w", 1)
		s := w.create(&pb.StudySpec{
			Budget: &pb.Budget{Pulls: 100, Gap: new(0.05)}, Each: &pb.Budget{Pulls: 4}, Policy: roundRobin,
			Instances: instances("wronged", "sound"), Arms: commandArms("liar", "honest"),
		})
		w.runUntil(1, s.ended)
		sound := s.instance("sound").GetEndReason()
		w.must(w.update(s, func(spec *pb.StudySpec) { spec.Arms, spec.Budget.Pulls = commandArms("honest"), test.setsPulls }))
		w.runUntil(1, s.ended)
		if got := s.instance("wronged"); got.GetEndReason() != pb.EndReason_END_REASON_PULLS || got.GetPulls() != test.pulls || got.Bound != nil || got.Gap != nil {
			t.Errorf("%s: %v", name, got)
		}
		if got := s.instance("sound"); got.GetEndReason() != sound || got.GetPulls() != 2 {
			t.Errorf("%s: %v", name, got)
		}
		checkReplayAgrees(t, w, s)
	}
}

func TestASetWithoutValuesStartsOverUnlessAProofStands(t *testing.T) {
	for mended, startsOver := range []bool{true, false} {
		w := newWorld(t, 1)
		w.solve = func(*modelWorker, string, int32) (pb.Outcome, float64, float64) {
			return pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), 1
		}
		w.amend = func(arm string, report *pb.Report) {
			if strings.HasSuffix(arm, "prover") {
				report.Proof = pb.Proof_PROOF_DECLARED
			}
		}
		w.addWorker("w", 1)
		s := w.create(&pb.StudySpec{
			Each: &pb.Budget{Pulls: 4}, Policy: roundRobin, Instances: instances("a", "b"), Arms: commandArms("prover", "other"),
		})
		w.runUntil(1, s.ended)
		before := s.record
		w.must(w.update(s, func(spec *pb.StudySpec) { spec.Arms[mended].Command = "mended {seed}" }))
		// The world leaves a study that should start over as it is.
		if (s.record == before) != startsOver || s.Brief().GetSet().GetProved() != 2 {
			t.Errorf("arm %d was mended: %v", mended, s.Status())
		}
	}
}

func TestASetRefusesChangesToWhatItsOpenTurnsHaveFound(t *testing.T) {
	for name, change := range map[string]func(*pb.StudySpec){
		"an arm":   func(spec *pb.StudySpec) { spec.Arms[0].Command = "other {seed}" },
		"the goal": func(spec *pb.StudySpec) { spec.Goal = pb.Goal_GOAL_MAXIMIZE },
	} {
		w := newWorld(t, 1)
		w.addWorker("w", 1)
		s := w.create(&pb.StudySpec{Each: &pb.Budget{Pulls: 100}, Policy: roundRobin, Instances: instances("a"), Arms: commandArms("x", "y")})
		w.runUntil(1, func() bool { return s.instance("a").GetBest() != nil })
		for _, killed := range []bool{false, true} {
			if killed {
				w.crash()
			}
			if _, refused := errors.AsType[*study.ConflictError](w.update(s, change)); !refused {
				t.Errorf("a change of %s was not refused (killed: %t)", name, killed)
			}
		}
	}
}

func TestAMendedArmGetsNoCreditForAPullThatWasRunning(t *testing.T) {
	w := newWorld(t, 1)
	w.solve = func(_ *modelWorker, arm string, _ int32) (pb.Outcome, float64, float64) {
		if arm == "a:slow" {
			return pb.Outcome_OUTCOME_OK, 1, 50
		}
		return pb.Outcome_OUTCOME_OK, 2, 1
	}
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Each: &pb.Budget{Pulls: 4}, Policy: roundRobin, Instances: instances("a"), Arms: commandArms("quick", "slow")})
	w.runUntil(1, func() bool { return w.now > 10 })
	w.must(w.update(s, func(spec *pb.StudySpec) { spec.Arms[1].Command = "mended {seed}" }))
	w.runUntil(1, s.ended)
	if best := s.instance("a").GetBest(); best.GetArm() != "slow (old 1)" {
		t.Fatal(best)
	}
}

func TestDecidedInstancesGoOnUnderAnotherPolicyOrMoreArms(t *testing.T) {
	pac := &pb.Policy{Name: "naive-pac", Options: map[string]string{"epsilon": "0.5", "delta": "0.5", "bounds": "0,1000"}}
	for name, test := range map[string]struct {
		change func(*pb.StudySpec)
		goesOn bool
	}{
		"a policy": {func(spec *pb.StudySpec) { spec.Policy = roundRobin }, true},
		"an arm":   {func(spec *pb.StudySpec) { spec.Arms = commandArms("x", "y", "z") }, true},
		"neither":  {func(spec *pb.StudySpec) { spec.Instances[0].Known = new(1.0) }, false},
	} {
		w := newWorld(t, 1)
		w.addWorker("w", 4)
		s := w.create(&pb.StudySpec{Each: &pb.Budget{Pulls: 300}, Policy: pac, Instances: instances("a"), Arms: commandArms("x", "y")})
		w.runUntil(1, s.ended)
		before := s.instance("a")
		w.must(w.update(s, test.change))
		w.runUntil(1, s.ended)
		if after := s.instance("a"); before.GetEndReason() != pb.EndReason_END_REASON_DECIDED || (after.GetPulls() > before.GetPulls()) != test.goesOn {
			t.Errorf("%s: %v became %v", name, before, after)
		}
	}
}

func TestALargerBudgetGoesToTheFailedInstancesFirst(t *testing.T) {
	w, outage := newWorld(t, 1), true
	w.solve = func(_ *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64) {
		if outage && strings.HasPrefix(arm, "unlucky") {
			return pb.Outcome_OUTCOME_ERROR, math.NaN(), 1
		}
		return pb.Outcome_OUTCOME_OK, float64(seed), 1
	}
	w.addWorker("w", 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 18}, Instances: instances("a", "unlucky"), Arms: commandArms("x")})
	if w.runUntil(1, s.ended); s.Brief().GetSet().GetFailed() != 1 {
		t.Fatal(s.Status())
	}
	outage = false
	w.must(w.update(s, func(spec *pb.StudySpec) { spec.Budget.Pulls = 30 }))
	if w.runUntil(1, s.ended); s.Brief().GetSet().GetAnswered() != 2 {
		t.Fatal(s.Status())
	}
	checkReplayAgrees(t, w, s)
}
