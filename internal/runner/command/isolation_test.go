package command

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
)

func TestNoPullChangesWhatTheNextOneSees(t *testing.T) {
	const look = `echo "cost 1" $(find . | sort) $(cat d/in {incumbent}) $(./run)`
	for _, deed := range []string{
		"chmod u+w d/in; echo 9 > d/in",
		"chmod u+w {incumbent}; echo 9 > {incumbent}",
		"cp -p d/in old; chmod u+w d/in; echo 9 > d/in; chmod u-w d/in; touch -r old d/in",
		"rm -f d/in run; mkdir run",
		"chmod a-x run",
		"rm -rf d; ln -s .. d",
		"mkdir -p x/y; touch x/y/z d/extra; chmod 0 x/y; chmod 500 x .",
		`rm -rf "$PWD"`,
	} {
		b := newBench(t, "d/in", "1\n", "run", "#!/bin/sh\necho 3\n")
		b.given = &pull.Incumbent{Path: b.file("2\n")}
		runner := b.runner(&arm{Command: shell(look + "; " + deed), Objective: cost})
		for seed := range int32(2) {
			if got := b.solution(b.run(runner, seed+1)); got != "cost 1 . ./d ./d/in ./jackpot-incumbent.sol ./run 1 2 3\n" {
				t.Errorf("after %q a pull saw %q", deed, got)
			}
		}
		if b.read(b.task.Inputs[0].Path)+b.read(b.given.Path) != "1\n2\n" {
			t.Errorf("%q changed the worker's copy", deed)
		}
	}
}

func TestArmsShareOneCopyOfAnInput(t *testing.T) {
	b := newBench(t, "in", "4")
	b.given = &pull.Incumbent{Path: b.file("5")}
	improver := b.runner(&arm{Command: "cat {incumbent}"})
	b.want(b.run(improver, 1), 0, ok, 5)
	b.given = &pull.Incumbent{Path: b.file("6")}
	b.want(b.run(improver, 1), 0, ok, 6)

	// Another copy could not be made now, and the incumbent must be gone.
	if err := os.Remove(b.task.Inputs[0].Path); err != nil {
		t.Fatal(err)
	}
	b.given = nil
	b.want(b.run(b.runner(&arm{Command: shell("cat *")}), 1, 2), 1, ok, 4)
}

func TestADaemonEndsWithThePull(t *testing.T) {
	must.Have(t, "setsid")
	b := newBench(t)
	script := `setsid sh -c 'echo $$ > pid; exec sleep 600' & until test -s pid; do sleep 0.01; done; cat pid`
	results := b.run(b.runner(&arm{Command: shell(script)}), 1)
	if results.Report.GetOutcomes()[0] != ok || !eventually(func() bool { return hasEnded(int(results.Report.GetValues()[0])) }) {
		t.Errorf("it still runs, or the pull failed: %v", results.Report)
	}
}

func TestSIGINTArrivesWhereTheWorkerIgnoresIt(t *testing.T) {
	signal.Ignore(os.Interrupt)
	b := newBench(t)
	script := "trap 'echo 5; exit' INT; : > " + b.interruptAt() + "; while :; do sleep 0.05; done"
	b.want(b.run(b.runner(&arm{Command: shell(script)}), 1), 0, interrupted, 5)
}

// inChild runs the calling test again in a process of its own, with a variable set.
func inChild(t *testing.T, variable string, wrapper ...string) *exec.Cmd {
	words := slices.Concat(wrapper, []string{os.Args[0], "-test.run=^" + strings.Split(t.Name(), "/")[0] + "$"})
	child := exec.Command(words[0], words[1:]...)
	child.Env = append(os.Environ(), variable, "TMPDIR="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return child
}

func TestNothingOutlivesAKilledWorker(t *testing.T) {
	script := shell(`sleep 600 & echo $! > "$PID_FILE.new"; mv "$PID_FILE.new" "$PID_FILE"; wait`)
	arms := map[string]*arm{"command": {Command: script}, "check": {Command: "echo 1", Check: script}, "resident": {Resident: script}}
	if role := os.Getenv("ROLE"); role != "" {
		b := newBench(t)
		b.run(b.runner(arms[role]), 1)
		return
	}
	for role := range arms {
		t.Run(role, func(t *testing.T) {
			pidFile := filepath.Join(t.TempDir(), "pid")
			t.Setenv("PID_FILE", pidFile)
			worker := inChild(t, "ROLE="+role)
			if err := worker.Start(); err != nil {
				t.Fatal(err)
			}
			var grandchild int
			started := eventually(func() bool {
				text, _ := os.ReadFile(pidFile)
				grandchild, _ = strconv.Atoi(strings.TrimSpace(string(text)))
				return grandchild > 0
			})
			_ = syscall.Kill(-worker.Process.Pid, syscall.SIGKILL)
			_ = worker.Wait()
			if !started || !eventually(func() bool { return hasEnded(grandchild) }) {
				t.Errorf("the process %d never started, or still runs", grandchild)
			}
		})
	}
}

func TestAFullDiskIsTheFaultOfWhoeverFilledIt(t *testing.T) {
	if scratch := os.Getenv("SMALL_DISK"); scratch != "" {
		b := newBench(t)
		b.task.Scratch = scratch
		for _, hog := range []*arm{
			{Command: shell("cat /dev/zero > s")},
			{Command: shell("cat /dev/zero > $TMPDIR/t; echo 1; : > s"), Solution: "s"},
			{Command: shell("yes | head -c 2000000; echo cost 1"), Objective: cost},
			{Resident: shell("cat /dev/zero > s")},
		} {
			results := b.run(b.runner(hog), 1)
			b.want(results, 0, failed, none)
			b.says(results, errFilledDisk.Error())
		}
		other := filepath.Join(scratch, "other")
		results, err := b.try(b.runner(&arm{Command: shell("cat /dev/zero > " + other)}), 1)
		if !errors.Is(err, syscall.ENOSPC) || len(results.Report.GetOutcomes()) > 0 {
			t.Errorf("a disk that is full of other files gave %v and %v", err, results.Report)
		}
		must.Succeed(t, os.Remove(other))
		b.want(b.run(b.runner(&arm{Command: "false"}), 1), 0, failed, none)
		return
	}
	disk := t.TempDir()
	onSmallDisk := []string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=512k tmpfs "$0" && exec "$@"`, disk}
	must.BeAbleTo(t, "mount a small disk in a private namespace", append(onSmallDisk, "true")...)
	if printed, err := inChild(t, "SMALL_DISK="+disk, onSmallDisk...).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, printed)
	}
}
