package fleet_test

import (
	"strings"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAThriceExpiredAskIsOneError(t *testing.T) {
	w := newWorld(t, 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 10}, Arms: []*pb.Arm{{Name: "asked"}}})
	for range 3 {
		w.fleet.Ask(s.id, "slow", 1, 0.1)
		w.wait(1)
	}
	w.wait(1)
	got := s.Status()
	if got.GetCounts().GetError() != 1 || !strings.Contains(got.GetNotices()[0].GetText(), "expired 3 times") || w.fleet.Ask(s.id, "next", 1, 1) == nil {
		t.Fatal(got)
	}
}

func TestALateAskKeepsItsAge(t *testing.T) {
	w := newWorld(t, 1)
	s := w.create(&pb.StudySpec{Budget: &pb.Budget{Pulls: 10}, Arms: []*pb.Arm{{Name: "asked"}}})
	lease := w.fleet.Ask(s.id, "late", 1, 1)
	for _, want := range []float64{4, 8} {
		w.wait(2)
		w.wait(2)
		if _, age := w.fleet.Asked(&pb.LeaseID{Study: s.id, Number: lease.Number}, lease.Holder); age != want || !lease.Lost() {
			t.Errorf("after %v seconds, %+v has the age %v", want, lease, age)
		}
		w.fleet.Renew(lease)
	}
}
