package summary

import (
	"math"
	"strings"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// statusAt is the status of a study that maximizes, and has the given best.
func statusAt(s *subject, best float64) *pb.StudyStatus {
	status, outlook := &pb.StudyStatus{Arms: s.statuses}, open
	outlook.Best = best
	s.Fill(status, outlook)
	return status
}

func TestTheForecastDoesNotCountOnADroppedArm(t *testing.T) {
	for offset, chance := range map[float64]float64{1e6: 0, -1e6: 2.0 / 3} { // The arm that is left gets twice its cost.
		arms := plainArms(2)
		arms[0].Dropped = true
		s := newSummary(arms, pb.Goal_GOAL_MAXIMIZE)
		for _, value := range shuffled(100) {
			add(s, 0, offset+value)
		}
		if got := statusAt(s, offset+100).GetForecast(); !strings.Contains(got.GetUnknown(), "dropped") {
			t.Errorf("with only the dropped arm's pulls: %v", got)
		}
		add(s, 1, shuffled(100)...)
		status := statusAt(s, max(offset, 0)+100)
		if got := status.GetForecast(); got.GetUnknown() != "" || math.Abs(got.GetChance()-chance) > 0.01 || status.GetArms()[0].GetExpectedBest() != nil {
			t.Errorf("with the dropped arm at %v: %v", offset, status)
		}
	}
}

func TestTheEvenSplitFactorIsOnlyForABestThatThePullsGave(t *testing.T) {
	s := newSummary(plainArms(2), pb.Goal_GOAL_MAXIMIZE)
	add(s, 0, shuffled(100)...)
	add(s, 1, shuffled(50)...)
	for best, want := range map[float64]bool{100: true, 100 + 1e-10: true, 500: false, 50: false} {
		if got := statusAt(s, best).EvenSplitFactor != nil; got != want {
			t.Errorf("with the best %v, there is a factor: %t", best, got)
		}
	}
}
