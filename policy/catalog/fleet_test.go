package catalog_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
	"github.com/jackpot-search/jackpot/policy/memory"
)

var fleetArms = append(policytest.Coins(0.3), policytest.Normal(0, 1), policytest.Normal(0.2, 1), policytest.Constant(1), policytest.Normal(-1, 2),
	func(random *rand.Rand) float64 {
		return []float64{policy.NoSolution, 2 * random.NormFloat64()}[random.IntN(2)]
	})

// fleetSetup describes fleetArms in one of five ways: as plain arms, as a grid, with improvers,
// as a grid beside an improver, and with a prior.
func fleetSetup(way uint64) policy.Setup {
	setup := policytest.Setup(len(fleetArms), 1)
	grid := func(arms int) {
		for arm := range arms {
			setup.Arms[arm] = policy.Arm{Family: "grid", Options: []policy.Option{{Key: "a", Value: strconv.Itoa(arm % 2)}, {Key: "b", Value: strconv.Itoa(arm / 2)}}}
		}
	}
	switch way % 5 {
	case 1:
		grid(6)
	case 2:
		setup.Arms[4].Improver, setup.Arms[5].Improver = true, true
	case 3:
		grid(4)
		setup.Arms[5].Improver = true
	case 4:
		var learned memory.Memory
		keys := []string{"a", "b", "c", "d", "e", "f"}
		learned.Add(keys, memory.Evidence{"a": {Pulls: 9, Solved: 9, Cost: 9}, "b": {Pulls: 9, Solved: 9, Cost: 9, Credit: 5}})
		setup.Prior = learned.Prior(keys)
	}
	return setup
}

// runUnrulyFleet has workers that can run only some arms, report parts of their leases in any order,
// lose others, and come and go. Some pulls are still pending at its end, and no arm is set aside.
func runUnrulyFleet(t *testing.T, study *policytest.Study, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 3))
	var pending []policy.Span
	for range 3000 {
		switch event := random.IntN(100); {
		case event < 2:
			study.SetAside(random.IntN(len(fleetArms)), random.IntN(3) == 0)
		case event < 35 || len(pending) == 0:
			if choice, ok := askForSomeArms(t, study, random); ok {
				pending = append(pending, study.Issue(choice.Arm, 1+random.IntN(min(choice.Pulls, 20))))
			}
		default:
			var part policy.Span
			if part, pending = takePart(pending, random); event < 42 {
				study.Abandon(part)
			} else {
				study.Finish(part, fleetArms[part.Arm])
			}
		}
	}
	for arm := range fleetArms {
		study.SetAside(arm, false)
	}
}

func askForSomeArms(t *testing.T, study *policytest.Study, random *rand.Rand) (policy.Choice, bool) {
	t.Helper()
	ready := make([]bool, len(fleetArms))
	for arm := range ready {
		ready[arm] = study.Ready(arm) && random.IntN(4) > 0
	}
	choice, ok := study.Policy.Choose(func(arm int) bool { return ready[arm] })
	recommender, recommends := study.Policy.(policy.Recommender)
	mayWait := recommends && recommender.PullsNeeded() > 0
	if !ok && slices.Contains(ready, true) && !mayWait || ok && (!ready[choice.Arm] || choice.Pulls < 1) {
		t.Fatalf("among %v it chose %+v, %v", ready, choice, ok)
	}
	return choice, ok
}

// takePart removes any stretch of any span.
func takePart(pending []policy.Span, random *rand.Rand) (part policy.Span, rest []policy.Span) {
	at := random.IntN(len(pending))
	whole := pending[at]
	skipped := random.IntN(whole.Count)
	part = policy.Span{Arm: whole.Arm, First: whole.First + int64(skipped), Count: 1 + random.IntN(whole.Count-skipped)}
	rest = slices.Replace(pending, at, at+1,
		policy.Span{Arm: whole.Arm, First: whole.First, Count: skipped},
		policy.Span{Arm: whole.Arm, First: part.First + int64(part.Count), Count: whole.Count - skipped - part.Count})
	return part, slices.DeleteFunc(rest, func(span policy.Span) bool { return span.Count == 0 })
}

// mirror lets its first policy choose, and tells the second all that a replay would.
type mirror [2]policy.Policy

func (m mirror) Choose(ready func(int) bool) (policy.Choice, bool) { return m[0].Choose(ready) }

func (m mirror) Issue(pulls policy.Span) { m.each(func(p policy.Policy) { p.Issue(pulls) }) }

func (m mirror) Abandon(pulls policy.Span) { m.each(func(p policy.Policy) { p.Abandon(pulls) }) }

func (m mirror) Observe(pulls policy.Span, payoffs, costs []float64) {
	m.each(func(p policy.Policy) { p.Observe(pulls, payoffs, costs) })
}

func (m mirror) SetAside(arm int, aside bool) {
	m.each(func(p policy.Policy) { p.SetAside(arm, aside) })
}

func (m mirror) SetHorizon(horizon policy.Horizon) {
	m.each(func(p policy.Policy) { p.SetHorizon(horizon) })
}

func (m mirror) each(call func(policy.Policy)) {
	call(m[0])
	call(m[1])
}
