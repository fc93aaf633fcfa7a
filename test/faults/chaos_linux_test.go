package faults

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
)

// The improver keeps the best changing, so that kills fall between a value and its solution too.
// It checks its incumbent, and the resident's pulls are quick enough to come in batches.
const (
	improvingArm = `
  - {name: improve, command: './solve.sh {best} {incumbent}', objective: 'value {value}', solution: solution.txt}`
	chaosArms = oneArm + improvingArm + `
  - {name: resident, resident: ./resident.sh}`
	improvingSolver = `
sleep 0.03
if [ $# = 0 ]; then answer; exit; fi
read -r _ given < "$2"
[ "$given" = "$1" ] || note wrong "the incumbent has $given, and the best is $1"
answer $(($1 - 1 - JACKPOT_SEED % 5))`
	chaosResident = `#!/bin/sh
while read -r request; do
	seed=${request#*\"seed\":}; seed=${seed%%[,\}]*}; value=$((seed % 1000003))
	sleep 0.002
	echo "$seed $value" >> "$SCENE/answered.log"
	echo "{\"value\":$value,\"solution\":\"$seed $value\"}"
done
`
)

// chaos is a study under random faults, with all that its coordinators have told of it so far.
type chaos struct {
	*scene
	random *rand.Rand
	budget int
	faults map[string]int
	kills  int

	toldPulls int64
	toldBest  float64
	toldRows  [][]string
}

func newChaos(t *testing.T) *chaos {
	c := &chaos{scene: newScene(t, "pulls: 1", improvingSolver), random: rand.New(rand.NewPCG(*chaosSeed, 1)), faults: map[string]int{}, toldBest: math.Inf(1)}
	c.Write("resident.sh", chaosResident)
	c.topUp()
	return c
}

// topUp raises a budget that is nearly spent, so that faults meet a busy study.
func (c *chaos) topUp() (raised bool) {
	const reserve = 150
	if len(setOf(c.journal("answered")))+reserve/2 < c.budget {
		return false
	}
	c.budget = max(c.budget, int(c.toldPulls)) + reserve
	c.portfolio(fmt.Sprint("pulls: ", c.budget), chaosArms+"\npolicy: round-robin", "resident.sh")
	return true
}

func (c *chaos) moment(longest time.Duration) time.Duration {
	return time.Duration(c.random.Int64N(int64(longest)))
}

func (c *chaos) kill(what string, process *harness.Process) {
	if process.Ended() {
		return
	}
	process.Kill()
	c.faults["SIGKILL of "+what]++
	c.kills++
}

func (c *chaos) pause(what string, process *harness.Process) {
	process.Signal(syscall.SIGSTOP)
	time.Sleep(c.moment(1500 * time.Millisecond))
	process.Signal(syscall.SIGCONT)
	c.faults["SIGSTOP of "+what]++
}

// listen hears from a running coordinator, which must take back nothing that an earlier one told.
func (c *chaos) listen() {
	c.t.Helper()
	status := c.status()
	if status == nil {
		return
	}
	best := math.Inf(1)
	if status.GetBest() != nil {
		best = status.GetBest().GetValue()
	}
	if status.GetPulls() < c.toldPulls || best > c.toldBest || status.GetPulls() > int64(c.budget) {
		c.t.Fatalf("after %d pulls and a best of %v there are %d of %d and %v", c.toldPulls, c.toldBest, status.GetPulls(), c.budget, best)
	}
	c.toldPulls, c.toldBest = status.GetPulls(), best
}

// checkHistory makes sure that the store opens, and that its history only grows.
func (c *chaos) checkHistory() {
	c.t.Helper()
	rows := c.Expect(0, "export").Rows()
	if len(rows) < max(len(c.toldRows), int(c.toldPulls)) || !slices.EqualFunc(rows[:len(c.toldRows)], c.toldRows, slices.Equal) {
		c.t.Fatalf("the %d exported pulls do not continue the %d of the last export and the %d announced", len(rows), len(c.toldRows), c.toldPulls)
	}
	c.toldRows = rows
}

func (c *chaos) conclude(counted outcomes) {
	c.t.Helper()
	c.checkHistory()
	if wrong := c.journal("wrong"); len(wrong) > 0 {
		c.t.Error(strings.Join(wrong, "\n"))
	}
	if final := c.Expect(0, "status", "p", "--json").Study(); final.Best.Value > c.toldBest {
		c.t.Errorf("the best is %v, after %v was announced", final.Best.Value, c.toldBest)
	}
	c.t.Logf("seed %d: %d kills; faults %v; budget %d; outcomes %v; solvers answered %d times",
		*chaosSeed, c.kills, c.faults, c.budget, counted, len(c.journal("answered")))
}

func TestChaosOfRun(t *testing.T) {
	c := newChaos(t)
	arguments := []string{"run", "p.yaml", "--slots", "3", "--json", "--out", "out.txt"}
	for c.kills < shortOrLong(12, 100) {
		c.topUp()
		answers := len(c.journal("answered"))
		run := c.Start(arguments...)
		if c.random.IntN(4) == 0 {
			time.Sleep(c.moment(60 * time.Millisecond))
			c.kill("run as it starts", run)
			continue
		}
		run.Await("a solver answers", func() bool { return len(c.journal("answered")) > answers })
		if c.random.IntN(6) == 0 {
			c.pause("run", run)
		}
		c.listen()
		time.Sleep(c.moment(100 * time.Millisecond))
		c.kill("run", run)
		if c.random.IntN(2) == 0 {
			c.checkHistory()
		}
	}

	study := c.Expect(0, arguments...).Study()
	counted := c.audit()
	if study.Pulls != int64(c.budget) || counted["ok"] != c.budget || c.Read("out.txt") != c.Read("best.txt") {
		t.Errorf("a budget of %d ended with %d pulls, %v and the solution %q", c.budget, study.Pulls, counted, c.Read("out.txt"))
	}
	c.conclude(counted)
}

// fleetChaos replaces each process that it ends.
type fleetChaos struct {
	*chaos
	coordinator *harness.Process
	workers     [3]*harness.Process
}

func (f *fleetChaos) strike() {
	at := f.random.IntN(len(f.workers))
	worker := f.workers[at]
	if worker.Ended() {
		f.t.Fatalf("a worker gave up: %s", worker.Wait())
	}
	switch f.random.IntN(10) {
	case 0:
		f.kill("the coordinator", f.coordinator)
		starting := f.Start("serve")
		time.Sleep(f.moment(40 * time.Millisecond))
		f.kill("the coordinator as it starts", starting)
		f.checkHistory()
		f.coordinator = f.Serve().Process
	case 1, 2, 3:
		f.kill("the coordinator", f.coordinator)
		f.coordinator = f.Serve().Process
	case 4, 5, 6:
		f.kill("a worker", worker)
		f.workers[at] = f.worker("worker", 2)
	case 7:
		worker.Signal(syscall.SIGTERM)
		f.faults["SIGTERM of a worker"]++
		f.workers[at] = f.worker("worker", 2)
		worker.Wait().Expect(0)
	case 8:
		f.pause("the coordinator", f.coordinator)
	case 9:
		f.pause("a worker", worker)
	}
}

// outsleepLease pauses a worker until its pulls have gone to others.
func (f *fleetChaos) outsleepLease() {
	sleeper := f.workers[0]
	sleeper.Signal(syscall.SIGSTOP)
	harness.Eventually(f.t, "the paused worker is given up", func() bool { return int(f.status().GetWorkers()) < len(f.workers) })
	sleeper.Signal(syscall.SIGCONT)
	f.faults["SIGSTOP of a worker past its lease"]++
}

func TestChaosOfAFleet(t *testing.T) {
	const killsPerRound = 15
	f := &fleetChaos{chaos: newChaos(t)}
	f.coordinator = f.Serve().Process
	for i := range f.workers {
		f.workers[i] = f.worker("worker", 2)
	}
	f.submit()
	f.awaitPulls(20)

	var counted outcomes
	for round := range shortOrLong(1, 10) {
		for f.kills < (round+1)*killsPerRound {
			if f.topUp() {
				f.submit()
			}
			f.listen()
			time.Sleep(f.moment(300 * time.Millisecond))
			f.strike()
		}
		if round%3 == 1 {
			f.outsleepLease()
		}
		counted = f.finish(f.budget)
	}
	f.conclude(counted)
}
