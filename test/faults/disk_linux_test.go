package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

const noSpace = "no space left on device"

// smallDisk is a file system of 16 MiB that only one jackpot process has mounted.
type smallDisk struct {
	*harness.Process
	t *testing.T
	// path leads there from outside.
	path string
}

// startOnSmallDisk runs jackpot in a mount namespace in which the directory "disk" is a smallDisk.
func (s *scene) startOnSmallDisk(args ...string) *smallDisk {
	must.BeAbleTo(s.t, "mount a small disk", "unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", s.t.TempDir())
	script := `mkdir disk && mount -t tmpfs -o size=16m tmpfs disk && exec jackpot "$@"`
	process := s.StartProgram("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh"}, args...)...)
	return &smallDisk{Process: process, t: s.t, path: fmt.Sprintf("/proc/%d/root%s", process.Pid(), s.Path("disk"))}
}

// serveOnSmallDisk lets the scene's commands find the coordinator as usual.
func (s *scene) serveOnSmallDisk() *smallDisk {
	disk := s.startOnSmallDisk("serve", "--dir", "disk")
	disk.AwaitStderr("add_workers_with")
	for _, name := range []string{"client.access", "worker.access"} {
		s.Write(filepath.Join(".jackpot", name), s.Read(filepath.Join(disk.path, name)))
	}
	s.Env = append(s.Env, "JACKPOT_ACCESS=.jackpot/client.access")
	return disk
}

// fill takes all of the disk but so many bytes, until the result is called.
func (d *smallDisk) fill(leave int64) (makeRoom func()) {
	ballast := filepath.Join(d.path, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("the disk is not full: %v", err)
	}
	info, err := os.Stat(ballast)
	must.Succeed(d.t, err)
	must.Succeed(d.t, os.Truncate(ballast, info.Size()-leave))
	return func() { must.Succeed(d.t, os.Remove(ballast)) }
}

func TestCoordinatorWaitsOutAFullDisk(t *testing.T) {
	// Each solution is too large for the store's free pages.
	s := newScene(t, "pulls: 20", `pass all; answer; printf '%500000s' '' >> solution.txt`)
	open := s.gate("all")
	disk := s.serveOnSmallDisk()
	s.worker("a", 2)
	watch := s.Start("submit", "p.yaml", "--wait")
	s.awaitNotes("started", 2)

	makeRoom := disk.fill(0)
	open()
	disk.AwaitStderr(noSpace)
	watch.AwaitStderr(noSpace)
	s.Expect(0, "status").Prints("not saved", noSpace)
	// A coordinator that took the results as stored would hand out further pulls.
	time.Sleep(time.Second)
	s.checkStarts(2)

	makeRoom()
	watch.Wait().Expect(0)
	s.finishCleanly(20)
	s.checkStarts(20)
}

func TestRunOnAFullDiskAnswersAndEndsAtASignal(t *testing.T) {
	s := newScene(t, "time: 1h", `pass all; answer; printf '%500000s' '' >> solution.txt`)
	open := s.gate("all")
	run := s.startOnSmallDisk("run", "p.yaml", "--dir", "disk", "--slots", "1", "--out", "best.txt")
	s.awaitNotes("started", 1)
	s.Write("client.access", s.Read(filepath.Join(run.path, "client.access")))
	run.fill(0)
	open()
	run.AwaitStderr(noSpace)

	s.Expect(0, "best", "--access", "client.access", "--out", "live.txt").Says("not saved")
	s.checkSolution("live.txt")
	s.Expect(0, "export", "--access", "client.access")
	s.Expect(0, "backup", "--access", "client.access", "--out", "copy.db")
	run.Signal(syscall.SIGTERM)
	run.Wait().Expect(1).Says("not saved")
	s.checkSolution("best.txt")
}

func TestSolutionWaitsForRoomOnTheCoordinator(t *testing.T) {
	s := newScene(t, "pulls: 1", `answer; printf '%3000000s' '' >> solution.txt`)
	disk := s.serveOnSmallDisk()
	makeRoom := disk.fill(1 << 20)
	worker := s.worker("a", 1)
	s.submit()
	disk.AwaitStderr(noSpace)
	worker.AwaitStderr(noSpace)
	if best := s.status().GetBest(); best != nil {
		t.Errorf("the best has no solution: %v", best)
	}

	makeRoom()
	s.finishCleanly(1)
	s.checkStarts(1)
}

func TestWorkerWaitsOutAFullDisk(t *testing.T) {
	for name, startsBefore := range map[string]int{"before the inputs arrive": 0, "while solvers run": 2} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "pulls: 10", "pass all; answer")
			open := s.gate("all")
			s.Serve()
			disk := s.startOnSmallDisk(append(workerArgs("cramped", 2), "--scratch", "disk")...)
			disk.AwaitStderr("connected to the coordinator")
			if startsBefore > 0 {
				s.submit()
				s.awaitNotes("started", startsBefore)
			}
			makeRoom := disk.fill(0)
			open()
			s.submit()
			s.awaitNotice("cramped", noSpace)
			if !strings.Contains(disk.Stderr(), noSpace) {
				t.Errorf("the worker's log does not name the cause: %s", disk.Stderr())
			}
			harness.Eventually(t, "each running pull is given back", func() bool {
				return strings.Count(disk.Stderr(), "cannot run pulls just now") >= startsBefore
			})

			makeRoom()
			s.finishCleanly(10)
		})
	}
}
