package faults

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
)

func TestKilledWorkerLeavesNothingBehind(t *testing.T) {
	s := newScene(t, "pulls: 2", `
if [ "$WORKER" = doomed ]; then
	trap '' HUP INT TERM
	note directories "$PWD"
	note processes $$
	sh -c 'setsid sleep 600 & echo $! >> "$SCENE/processes.log"; wait' &
	note processes $!
	wait
fi
answer`)
	s.Serve()
	doomed := s.worker("doomed", 2)
	s.submit()
	s.awaitNotes("processes", 6)
	anyAlive := func() bool {
		return slices.ContainsFunc(s.journal("processes"), func(pid string) bool { return alive(number(t, pid)) })
	}
	if !anyAlive() {
		t.Fatal("the solvers have ended by themselves")
	}

	killed := time.Now()
	doomed.Kill()
	within(t, 5*time.Second, killed, "solvers, children and grandchildren are gone", func() bool { return !anyAlive() })
	s.worker("heir", 2)
	within(t, 6*time.Second, killed, "its pulls run elsewhere", func() bool { return s.startsOn("heir") == 2 })
	s.finishCleanly(2)
	for _, directory := range s.journal("directories") {
		harness.Eventually(t, "its scratch files are cleared", func() bool { return !s.Exists(filepath.Dir(directory)) })
	}
}

func TestASuspendIsNotChargedToAPull(t *testing.T) {
	const timeout = 10 * time.Second
	s := newScene(t, "pulls: 1", "kill -STOP $PPID; note suspended yes; pass all; answer")
	s.portfolio("pulls: 1", fmt.Sprintf(`
  - {name: solve, command: ./solve.sh, objective: 'value {value}', solution: solution.txt, timeout: %v}`, timeout))
	open := s.gate("all")
	s.Serve()
	worker := s.worker("suspended", 1)
	s.submit()
	s.awaitNotes("suspended", 1)
	time.Sleep(timeout) // The suspend itself.
	worker.Signal(syscall.SIGCONT)
	time.Sleep(100 * time.Millisecond) // The worker would now stop the pull.
	open()
	s.finishCleanly(1)
}

func TestPausedWorkersPullsGoToOthersAndCountOnce(t *testing.T) {
	s := newScene(t, "pulls: 4", `pass "$WORKER"; answer`)
	endSleepersPulls, endOthersPulls := s.gate("sleeper"), s.gate("other")
	s.Serve()
	sleeper := s.worker("sleeper", 2)
	s.submit()
	s.awaitNotes("started", 2)

	paused := time.Now()
	sleeper.Signal(syscall.SIGSTOP)
	harness.Eventually(t, "it has stopped", func() bool { return procField(sleeper.Pid(), "State") == "T" })
	endSleepersPulls()
	s.worker("other", 4)
	within(t, time.Minute, paused, "its pulls run elsewhere", func() bool { return s.startsOn("other") == 4 })

	// It comes back with two results, for pulls that are running a second time.
	sleeper.Signal(syscall.SIGCONT)
	harness.Eventually(t, "it is attached again", func() bool { return s.status().GetWorkers() == 2 })
	endOthersPulls()
	s.finishCleanly(4)
	s.checkStarts(6)
}

func TestTerminatedWorkerHandsInWhatItHas(t *testing.T) {
	// On the leaving worker one pull finishes; the others have a value only when they are interrupted.
	s := newScene(t, "pulls: 5", `
if [ "$WORKER" = leaving ] && ! mkdir "$SCENE/first"; then
	trap 'answer -$JACKPOT_SEED; exit 0' INT
	sh -c 'echo >> "$SCENE/waiting.log"; exec sleep 600'
fi
answer`)
	s.Serve()
	leaving := s.worker("leaving", 2)
	s.submit()
	s.awaitNotes("waiting", 2)

	leaving.Signal(syscall.SIGTERM)
	leaving.Wait().Expect(0)
	status := s.status()
	if status.GetPulls() != 1 || status.GetPendingPulls() != 0 || status.GetBest().GetValue() >= 0 {
		t.Errorf("want one pull, none pending, and the best from an interrupted one: %v", status)
	}
	s.worker("heir", 2)
	if counted := s.finish(5); counted["ok"] != 5 || counted["interrupted"] != 2 {
		t.Errorf("want 5 values and 2 interrupted pulls, and got %v", counted)
	}
}

func TestOrderlyPreemptionsAreNotTries(t *testing.T) {
	s := newScene(t, "pulls: 1", `[ "$WORKER" = last ] || sleep 600; answer`)
	s.Serve()
	s.submit()
	for preempted := range 4 {
		worker := s.worker("preempted", 1)
		s.awaitNotes("started", preempted+1)
		worker.Signal(syscall.SIGTERM)
		worker.Wait().Expect(0)
	}
	s.worker("last", 1)
	s.finishCleanly(1)
}

func TestWorkerWithoutTheSolverIsSetAside(t *testing.T) {
	s := newScene(t, "pulls: 20", "pass all; answer")
	s.portfolio("pulls: 20", `
  - {name: solve, command: installed-solver, objective: 'value {value}', solution: solution.txt}`)
	s.Write("bin/installed-solver", s.Read("solve.sh"))
	open := s.gate("all")
	s.Serve()
	s.worker("equipped", 1, "PATH=/usr/bin:/bin:"+s.Path("bin"))
	s.worker("bare", 4)
	s.submit()
	s.awaitNotice("bare", "installed-solver")
	open()
	s.finishCleanly(20)
}

func TestWorkerThatFailsEveryPullIsSetAside(t *testing.T) {
	s := newScene(t, "pulls: 20", `[ "$WORKER" = sound ] || exit 1; pass all; answer`)
	open := s.gate("all")
	s.Serve()
	s.worker("sound", 1)
	s.worker("broken", 4)
	s.submit()
	s.awaitNotice("broken", "set aside")
	open()
	// The third error in a row shows that the fault is the worker's.
	if counted := s.finish(20); counted["error"] > 2 {
		t.Errorf("the broken worker ate the budget: %v", counted)
	}
}

func TestDeadlyPullBecomesAnErrorAfterThreeTries(t *testing.T) {
	s := newScene(t, "pulls: 20", `
ln -s "$JACKPOT_SEED" "$SCENE/deadly"
if [ "$(readlink "$SCENE/deadly")" = "$JACKPOT_SEED" ]; then kill -KILL $PPID; exit; fi
answer`)
	s.Serve()
	var workers []*harness.Process
	for i := range 5 {
		workers = append(workers, s.worker(fmt.Sprint("worker", i), 1))
	}
	counted := s.finish(20)
	if survivors := slices.DeleteFunc(workers, (*harness.Process).Ended); counted["error"] != 1 || len(survivors) != 2 {
		t.Errorf("want one error and two of five workers left, and got %v and %d", counted, len(survivors))
	}
	s.Expect(0, "status", "p", "--json").Prints("lost with its worker 3 times")
}
