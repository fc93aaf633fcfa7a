package policy_test

import (
	"maps"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// notebook is a rule that writes down what it is told, and prefers the highest arm number.
type notebook struct {
	slots     map[int64]float64
	decisions int
}

func (n *notebook) Learn(_ int, firstSlot int64, payoffs []float64) {
	for i, payoff := range payoffs {
		n.slots[firstSlot+int64(i)] = payoff
	}
}

func (n *notebook) Decide() { n.decisions++ }

func (*notebook) Preference(arm int) float64 { return float64(arm) }

func TestPhasedFillsSlotsInTheOrderOfIssue(t *testing.T) {
	rule := &notebook{slots: map[int64]float64{}}
	phased := policy.NewPhased(policytest.Setup(2, 1), rule)
	phased.Plan(0, 5)
	study := policytest.NewStudy(phased, 2, 100, 1)
	study.WantChoice(t, 0)
	study.Issue(0, 7)
	study.WantChoice(t, 1)

	study.Observe(policy.Span{First: 4, Count: 3}, 14, 98, 99)
	study.Abandon(policy.Span{First: 1, Count: 2})
	study.WantChoice(t, 0)
	study.Observe(study.Issue(0, 1), 11)
	study.Observe(study.Issue(0, 2), 12, 97)
	study.Observe(policy.Span{First: 3, Count: 1}, 13)
	if rule.decisions != 0 {
		t.Error("decided while a planned pull was pending")
	}
	study.Observe(policy.Span{First: 0, Count: 1}, 10)
	study.Observe(study.Issue(1, 1), 96)
	if want := map[int64]float64{0: 10, 1: 11, 2: 12, 3: 13, 4: 14}; !maps.Equal(rule.slots, want) || rule.decisions != 1 {
		t.Errorf("slots are %v after %d decisions", rule.slots, rule.decisions)
	}
}
