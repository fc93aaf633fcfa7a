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
