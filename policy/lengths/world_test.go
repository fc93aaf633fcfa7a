package lengths_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/ladder"
	"github.com/jackpot-search/jackpot/policy/lengths"
)

// Every study here lasts this many seconds.
const span = 1000.0

var never = math.Inf(1)

// script is what one run would do if nobody stopped it.
type script struct {
	curve, bounds []policy.Point
	end           float64
	fragile       bool
	// resultAtEnd moves its one payoff to the end of the length that it is told.
	resultAtEnd bool
}

// solver is an arm with the source of its runs.
type solver struct {
	policy.Arm
	draw func(w *world) script
}

func timed(draw func(w *world) script) solver {
	return solver{Arm: policy.Arm{Timed: true}, draw: draw}
}

// curveOf samples a payoff as a function of age, at every tenth more of it.
func curveOf(from float64, payoff func(age float64) float64) (curve []policy.Point) {
	for age := from; age < span; age *= 1.1 {
		if len(curve) == 0 || payoff(age) > curve[len(curve)-1].Payoff {
			curve = append(curve, policy.Point{Seconds: age, Payoff: payoff(age)})
		}
	}
	return curve
}

// climbing never ends, and gains ten times its noise each time that its age grows by e.
func climbing(level float64) solver {
	return timed(func(w *world) script {
		luck := w.random.NormFloat64()
		return script{curve: curveOf(0.1, func(age float64) float64 { return level + luck + 10*math.Log(age) }), end: never}
	})
}

// stuck never ends, and gains nothing after its second second.
func stuck(level float64) solver {
	return timed(func(w *world) script {
		luck := w.random.NormFloat64()
		return script{curve: curveOf(0.1, func(age float64) float64 { return level + luck + 3*math.Log(min(age, 2)/2) }), end: never}
	})
}

// silent shows its value as it ends.
func silent(level, seconds float64) solver {
	return timed(func(w *world) script {
		return script{curve: []policy.Point{{Seconds: seconds * 0.999, Payoff: level + w.random.NormFloat64()}}, end: seconds}
	})
}

// pull is a run that has started.
type pull struct {
	script
	arm            int
	number         int64
	start, seconds float64
	given          float64
	stopped, ended bool
}

func upTo(curve []policy.Point, age float64) []policy.Point {
	if after := slices.IndexFunc(curve, func(p policy.Point) bool { return p.Seconds > age }); after >= 0 {
		return curve[:after]
	}
	return curve
}

func (p *pull) payoff() float64 {
	if curve := upTo(p.curve, p.seconds); len(curve) > 0 {
		return curve[len(curve)-1].Payoff
	}
	return policy.NoSolution
}

// world drives a policy through one study on a simulated clock.
type world struct {
	solvers []solver
	slots   int
	satisfy bool
	// plain leaves the ladder unwrapped.
	plain bool
	// delay is how late a running pull's payoffs are heard of.
	delay float64

	policy         policy.Policy
	random         *rand.Rand
	now, best      float64
	pulls, running []*pull
}

func (w world) play(t *testing.T, seed uint64) *world {
	t.Helper()
	setup := policy.Setup{Rand: rand.New(rand.NewPCG(seed, 1)), Satisfy: w.satisfy}
	for i, s := range w.solvers {
		s.Family = strconv.Itoa(i)
		setup.Arms = append(setup.Arms, s.Arm)
	}
	w.slots, w.best, w.random = max(1, w.slots), policy.NoSolution, rand.New(rand.NewPCG(seed, 2))
	if w.policy = ladder.New(setup); !w.plain {
		w.policy = lengths.New(setup, w.policy)
	}
	w.policy.SetHorizon(policy.Horizon{Cost: span * float64(w.slots)})
	for w.now < span {
		w.fill(t)
		w.step()
	}
	return &w
}

func (w *world) plan() (timer policy.Timer, isTimer bool) {
	if timer, isTimer = w.policy.(policy.Timer); !isTimer {
		return nil, false
	}
	slots := float64(w.slots)
	now := policy.Situation{Spent: w.now * slots, Left: (span - w.now) * slots, SecondsLeft: span - w.now, Slots: w.slots, Kept: w.best}
	for _, p := range w.running {
		unheard := min(w.delay, p.seconds*0.9)
		now.Running = append(now.Running, policy.Run{
			Arm: p.arm, Seconds: p.seconds, Unheard: unheard, Curve: upTo(p.curve, p.seconds-unheard), Bounds: upTo(p.bounds, p.seconds),
			Stoppable: w.solvers[p.arm].Timed && !w.solvers[p.arm].Told, Fragile: p.fragile,
		})
	}
	timer.Plan(now)
	return timer, true
}

func (w *world) fill(t *testing.T) {
	t.Helper()
	ready := func(arm int) bool { return !w.solvers[arm].Improver || w.best > policy.NoSolution }
	for arm := range w.solvers {
		w.policy.SetAside(arm, !ready(arm))
	}
	for len(w.running) < w.slots {
		timer, _ := w.plan()
		choice, found := w.policy.Choose(ready)
		if !found || !ready(choice.Arm) {
			t.Fatalf("at %g s it chose %+v, %v", w.now, choice, found)
		}
		p := &pull{script: w.solvers[choice.Arm].draw(w), arm: choice.Arm, number: int64(len(w.pulls)), start: w.now, given: w.best}
		if w.solvers[p.arm].Told {
			length := timer.Length(p.arm)
			if !(length > 0) || !w.satisfy && length > span-w.now+1e-9 {
				t.Fatalf("at %g s it told a pull %g s", w.now, length)
			}
			if p.end = max(length, 0.1); p.resultAtEnd {
				p.curve[0].Seconds = 0.999 * p.end
			}
		}
		w.policy.Issue(policy.Span{Arm: p.arm, First: p.number, Count: 1})
		w.pulls, w.running = append(w.pulls, p), append(w.running, p)
	}
}

// step goes on to the next end or review.
func (w *world) step() {
	next := span
	for _, p := range w.running {
		next = min(next, p.start+p.end, w.now+max(0.25, p.seconds/20))
	}
	w.now = next
	for _, p := range w.running {
		p.seconds, p.ended = w.now-p.start, w.now >= p.start+p.end
	}
	w.finish()
	if timer, isTimer := w.plan(); isTimer && w.now < span {
		for _, i := range timer.Review() {
			w.running[i].stopped = true
		}
		w.finish()
	}
}

func (w *world) finish() {
	w.running = slices.DeleteFunc(w.running, func(p *pull) bool {
		if !p.ended && !p.stopped {
			return false
		}
		payoff, arm := p.payoff(), w.solvers[p.arm]
		if timer, isTimer := w.policy.(policy.Timer); isTimer {
			timer.ObserveRun(policy.Run{Arm: p.arm, Seconds: p.seconds, Curve: upTo(p.curve, p.seconds), Cut: p.stopped || arm.Told})
		}
		if p.ended || !p.fragile {
			w.best = max(w.best, payoff)
		}
		if arm.Improver && payoff <= p.given {
			payoff = policy.NoSolution
		}
		w.policy.Observe(policy.Span{Arm: p.arm, First: p.number, Count: 1}, []float64{payoff}, []float64{max(p.seconds, 1e-9)})
		return true
	})
}

func (w *world) count(is func(p *pull) bool) (pulls int) {
	for _, p := range w.pulls {
		if is(p) {
			pulls++
		}
	}
	return pulls
}

func wasStopped(p *pull) bool { return p.stopped }

func hasEnded(p *pull) bool { return p.ended }

// share is an arm's part of the cost.
func (w *world) share(arm int) (share float64) {
	for _, p := range w.pulls {
		if p.arm == arm {
			share += p.seconds / span / float64(w.slots)
		}
	}
	return share
}

// longest is an arm's longest run, as a part of the study's time.
func (w *world) longest(arm int) (longest float64) {
	for _, p := range w.pulls {
		if p.arm == arm {
			longest = max(longest, p.seconds/span)
		}
	}
	return longest
}

// String lists the first pulls, for a failing test.
func (w *world) String() (text string) {
	for _, p := range w.pulls[:min(len(w.pulls), 40)] {
		text += " " + strconv.Itoa(p.arm) + ":" + strconv.FormatFloat(p.seconds, 'g', 3, 64) + "s"
	}
	return text
}

// always checks a study under several seeds.
func (w world) always(t *testing.T, claim string, holds func(w *world) bool) {
	t.Helper()
	for seed := range uint64(4) {
		if played := w.play(t, seed); !holds(played) {
			t.Errorf("%d slots, seed %d: not true that %s:%v", played.slots, seed, claim, played)
			return
		}
	}
}
