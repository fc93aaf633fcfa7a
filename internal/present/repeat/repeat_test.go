package repeat

import (
	"testing"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAVariableShowsTheSlotsThatThePullHad(t *testing.T) {
	written := &jackpotv1.Arm{Name: "a", Command: "solve {seed}", Slots: 2, Env: map[string]string{"THREADS": "{slots}"}}
	study := &jackpotv1.Study{
		Spec:   &jackpotv1.StudySpec{Arms: []*jackpotv1.Arm{written}},
		Status: &jackpotv1.StudyStatus{Arms: []*jackpotv1.ArmStatus{{Name: "a", Family: "a"}}},
	}
	if got, err := Commands(study, &jackpotv1.Best{Arm: "a", Seed: 7, Definition: written}); err != nil || got != "THREADS=2 solve 7" {
		t.Errorf("got %q, %v", got, err)
	}
}
