package process

import (
	"io"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func startGuard(t *testing.T) *Guard {
	guard, err := StartGuard()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = guard.Close() })
	return guard
}

func startSleeper(t *testing.T, guard *Guard) *Process {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	sleeper, err := guard.Start(Spec{Path: "/bin/sleep", Args: []string{"sleep", "600"}, Dir: dir, Stdout: io.Discard, Stderr: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	return sleeper
}

func wantKilled(t *testing.T, p *Process) {
	t.Helper()
	if exited, exit := p.Await(t.Context(), time.Minute), p.Finish(); !exited || exit.Signal() != syscall.SIGKILL {
		t.Error("the guard did not kill the group")
	}
}

func TestGuardFindsAGroupThatWasNeverNamed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it takes /proc")
	}
	guard := startGuard(t)
	sleeper := startSleeper(t, guard)
	if err := guard.tell(sleeper.spec.Dir, starting); err != nil {
		t.Fatal(err)
	}
	_ = guard.orders.Close()
	wantKilled(t, sleeper)
}

func TestAKilledGuardIsReplacedAndToldOfEveryGroup(t *testing.T) {
	guard := startGuard(t)
	earlier := startSleeper(t, guard)
	_ = guard.watcher.Process.Kill()
	_, _ = guard.watcher.Process.Wait()
	later := startSleeper(t, guard)
	_ = guard.orders.Close()
	wantKilled(t, earlier)
	wantKilled(t, later)
}
