package study_test

import (
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// certifying needs 17 pulls of each of two arms, and has the budget for no more.
func certifying(s *pb.StudySpec) {
	s.Policy = &pb.Policy{Name: "naive-pac", Options: map[string]string{"epsilon": "0.5", "delta": "0.5", "bounds": "0,10"}}
	s.Budget.Pulls = 34
}

// drain runs all that a worker is given.
func (s subject) drain(w *study.Worker, answer func(lease *study.Lease) *pb.Report) {
	for {
		lease := s.Grant(0, study.Offer{Worker: w, FleetSlots: 1, MaxPulls: 1})
		if lease == nil {
			return
		}
		_, err := s.Report(0, w, lease, answer(lease), "solution")
		must.Succeed(s.t, err)
	}
}

func laterArmsAreBetter(lease *study.Lease) *pb.Report { return ok(float64(7 - 3*lease.Arm)) }

func (s subject) wantAnswer(arm string, certified bool) {
	s.t.Helper()
	if got := s.Recommendation(); s.Open() || got.GetArm() != arm || got.GetCertified() != certified {
		s.t.Fatalf("open: %v, recommends %v", s.Open(), got)
	}
}

func TestCertificateWaitsForALateWorker(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { certifying(s); s.Arms[1].Requires = []string{"gpu"} })
	s.drain(worker, laterArmsAreBetter)
	if s.Review(0, []*study.Worker{worker}); !s.Open() || s.Pulls() != 17 {
		t.Fatalf("without the second worker: %v", s.Brief())
	}
	gpu := &study.Worker{ID: 2, Slots: 1, Labels: []string{"gpu"}}
	s.Review(0, []*study.Worker{worker, gpu})
	s.drain(gpu, laterArmsAreBetter)
	s.wantAnswer("b", true)
}

func TestInterruptedSlowPullsAreNotCertifiedAway(t *testing.T) {
	s, slow := start(t, certifying), false
	s.drain(worker, func(lease *study.Lease) *pb.Report {
		if lease.Arm == 1 {
			return ok(2)
		}
		if slow = !slow; slow { // It would have given 10.
			return &pb.Report{}
		}
		return ok(0)
	})
	s.wantAnswer("a", false)
}

func TestCertificateLeavesADroppedArmOut(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { certifying(s); s.Arms = append(s.Arms, &pb.Arm{Name: "c", Command: "c {seed}"}) })
	for range 3 {
		lease := s.grant()
		_, err := s.Report(0, worker, lease, laterArmsAreBetter(lease), "solution")
		must.Succeed(t, err)
	}
	next := baseSpec()
	certifying(next)
	next.Budget.Pulls++
	record, err := s.revise(next)
	must.Succeed(t, err)
	s = open(t, record, s.TakeEvents())
	s.drain(worker, laterArmsAreBetter)
	s.wantAnswer("b", true)
}

func TestCertificateDoesNotWaitForAnArmThatItsOwnWorkerRefuses(t *testing.T) {
	s, local := start(t, certifying), &study.Worker{ID: 2, Slots: 1, Local: true}
	s.Review(0, []*study.Worker{local})
	s.drain(local, func(lease *study.Lease) *pb.Report {
		if lease.Arm == 1 {
			return &pb.Report{Refusal: "no such program"}
		}
		return ok(7)
	})
	s.Review(0, []*study.Worker{local})
	if s.wantAnswer("a", false); !strings.Contains(s.Brief().String(), "no such program") {
		t.Fatal(s.Brief())
	}
}
