package process

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/jackpot-search/jackpot/internal/must"
)

func TestParentsComeFirstWhenIDsWrapAround(t *testing.T) {
	at := func(tick uint64, pid, parent int) member {
		return member{ProcStat: procfs.ProcStat{Starttime: tick, PID: pid, PPID: parent}}
	}
	want := []member{at(4, 32760, 9), at(5, 32767, 32760), at(5, 300, 32767), at(5, 301, 300), at(6, 302, 32760)}
	got := slices.SortedFunc(slices.Values(want), func(a, b member) int { return a.PID - b.PID })
	if sortParentsFirst(got); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

const sleeper = "#!/bin/sh\necho $$ > \"${1:-.}/pid\"\nexec sleep 600\n"

// escapes start ./sleeper outside the leader's group.
var escapes = map[string]string{
	"timeout":                          "timeout 600 ./sleeper &",
	"job control":                      "set -m; ./sleeper &",
	"a daemon":                         `d=$PWD; (cd /; setsid $d/sleeper $d >/dev/null 2>&1 &);`,
	"a daemon with no environment":     "(env -i setsid ./sleeper >/dev/null 2>&1 &);",
	"one with no directory either":     `d=$PWD; (cd /; env -i setsid $d/sleeper $d &);`,
	"a child that has shed every mark": `d=$PWD; (cd /; env -i setsid $d/sleeper $d >/dev/null 2>&1; :) &`,
}

func (r *trial) sleeperID() int {
	pid, err := strconv.Atoi(r.awaitFile("pid"))
	must.Succeed(r.t, err)
	return pid
}

func isAlive(pid int) bool {
	m, ok := readMember(pid)
	return ok && !m.isZombie()
}

func TestDescendantsEndWithThePull(t *testing.T) {
	guard := startGuard(t)
	for name, escape := range escapes {
		for _, age := range []time.Duration{0, time.Hour} {
			t.Run(name+" after "+age.String(), func(t *testing.T) {
				r := start(t, guard, bash(escape+" until test -s pid; do sleep 0.01; done"), "sleeper", sleeper)
				pid := r.sleeperID()
				r.forked = time.Now().Add(-age)
				if exit := r.end(); isAlive(pid) || exit != (Exit{}) {
					t.Errorf("alive: %v, exit: %#v", isAlive(pid), exit)
				}
			})
		}
	}
}

func TestDescendantsEndWithTheWorker(t *testing.T) {
	guard := startGuard(t)
	var last *trial
	sleepers := map[string]int{}
	for name, escape := range escapes {
		if name != "one with no directory either" { // The guard process does not know a pull's pipes.
			last = start(t, guard, bash(escape+" sleep 600"), "sleeper", sleeper)
			defer last.Finish()
			sleepers[name] = last.sleeperID()
		}
	}
	_ = guard.orders.Close()
	for name, pid := range sleepers {
		last.until("the end of "+name, func() bool { return !isAlive(pid) })
	}
}

func TestTheGuardFindsALeaderThatWasNeverNamed(t *testing.T) {
	guard := startGuard(t)
	r := start(t, guard, shell("sleep 600"))
	must.Succeed(t, guard.tell(r.spec.Dir, starting))
	_ = guard.orders.Close()
	if exit := r.end(); exit.Signal() != syscall.SIGKILL {
		t.Errorf("the leader %v", exit)
	}
}

func TestAKilledGuardIsReplacedAndToldOfEveryPull(t *testing.T) {
	guard := startGuard(t)
	earlier := start(t, guard, shell("sleep 600"))
	_ = guard.child.Process.Kill()
	_, _ = guard.child.Process.Wait()
	later := start(t, guard, shell("sleep 600"))
	_ = guard.orders.Close()
	if earlier.end().Signal() != syscall.SIGKILL || later.end().Signal() != syscall.SIGKILL {
		t.Error("the guard did not kill both")
	}
}

func TestOtherProcessesAreLeftAlone(t *testing.T) {
	guard := startGuard(t)
	ending := start(t, guard, shell("sleep 600"))
	other := start(t, guard, shell("(setsid ./sleeper &); sleep 600"), "sleeper", sleeper)
	defer other.Finish()
	visitor := exec.Command("sleep", "600")
	visitor.Dir, visitor.SysProcAttr = ending.spec.Dir, &syscall.SysProcAttr{Setsid: true}
	must.Succeed(t, visitor.Start())
	defer func() { _, _ = visitor.Process.Kill(), visitor.Wait() }()

	pid := other.sleeperID()
	ending.Finish()
	if !isAlive(pid) || !isAlive(visitor.Process.Pid) {
		t.Errorf("another pull's daemon lives: %v; a visitor of the directory lives: %v", isAlive(pid), isAlive(visitor.Process.Pid))
	}
}

func TestMemoryCountsInEveryGroup(t *testing.T) {
	// Each dd stays under the cap, and blocks with its buffer full.
	const holder = "(setsid sh -c 'dd if=/dev/zero bs=24M count=1 | sleep 600' &);"
	r := start(t, startGuard(t), shell(holder+holder+"sleep 600"))
	r.CapMemory(40 << 20)
	if exit := r.end(); !exit.OverMemory || exit.Escaped {
		t.Errorf("got %#v", exit)
	}
}

func TestOutputThatAFilterHoldsIsRead(t *testing.T) {
	guard := startGuard(t)
	for _, wrapper := range []string{
		"exec > >(tee log)",
		"exec > >(sleep 0.1; tee log)",
		"exec > >(sleep 0.1; cat | sort -n) 2>&1; setsid sleep 600 &",
		"mkfifo p; (sleep 0.1; cat) < p & exec > p",
	} {
		r := start(t, guard, bash(wrapper+"\nseq 3000"))
		if exit := r.end(); exit != (Exit{}) || strings.Count(r.stdout.String(), "\n") != 3000 {
			t.Errorf("%q: %#v, and %d bytes", wrapper, exit, r.stdout.Len())
		}
	}
}

func TestAFilterThatIsKilledWithUnreadOutputIsADeath(t *testing.T) {
	t.Parallel()
	r := start(t, startGuard(t), bash("exec > >(echo > ready; exec sleep 600); until [ -e ready ]; do sleep 0.05; done; echo solved"))
	if exit := r.end(); exit.Status != 0 || !exit.Forced || exit.Escaped {
		t.Errorf("got %#v", exit)
	}
}

func TestOrphansAreReapedAsTheFirstProcess(t *testing.T) {
	if os.Getpid() != 1 {
		container := []string{"unshare", "-rpf", "--mount-proc"}
		must.BeAbleTo(t, "make a PID namespace", append(container, "true")...)
		if printed, err := exec.Command(container[0], append(container[1:], os.Args[0], "-test.run=^"+t.Name()+"$")...).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, printed)
		}
		return
	}
	guard := startGuard(t)
	own := exec.Command("sh", "-c", "exit 7")
	own.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must.Succeed(t, own.Start())
	leader := start(t, guard, shell("exit 9"))
	leader.until("both exits", func() bool { return leader.Exited() && !isAlive(own.Process.Pid) })

	r := start(t, guard, shell("(setsid sh -c 'echo $$ > pid' &); sleep 600"))
	defer r.Finish()
	orphan := r.sleeperID()
	r.until("the orphan to be reaped", func() bool { _, exists := readMember(orphan); return !exists })
	if _ = own.Wait(); own.ProcessState.ExitCode() != 7 || leader.Finish().Status.ExitStatus() != 9 {
		t.Error("the status of a child that is no orphan was lost")
	}
}
