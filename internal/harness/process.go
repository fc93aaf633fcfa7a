package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/must"
)

// exitGrace is how long a process that is still running at the end of a test has to end in order.
const exitGrace = 20 * time.Second

// Process is a program that a test has started. It is ended with the test.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	// logs holds its output in files, which unlike pipes no grandchild can keep Wait waiting for.
	logs  string
	ended chan struct{}
}

// Start starts jackpot in the box.
func (b *Box) Start(args ...string) *Process {
	b.t.Helper()
	return b.StartProgram(Binary(b.t), args...)
}

// StartProgram starts another program in the box, with jackpot first on its PATH.
func (b *Box) StartProgram(program string, args ...string) *Process {
	b.t.Helper()
	p := &Process{t: b.t, command: exec.Command(program, args...), logs: b.t.TempDir(), ended: make(chan struct{})}
	p.command.Dir = b.Dir
	path := "PATH=" + filepath.Dir(Binary(b.t)) + string(filepath.ListSeparator) + os.Getenv("PATH")
	p.command.Env = append(append(p.command.Environ(), path), b.Env...)

	stdout, err := os.Create(filepath.Join(p.logs, "stdout"))
	must.Succeed(b.t, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(p.logs, "stderr"))
	must.Succeed(b.t, err)
	defer stderr.Close()
	p.command.Stdout, p.command.Stderr = stdout, stderr

	must.Succeed(b.t, p.command.Start())
	go func() {
		_ = p.command.Wait() // The status is in ProcessState.
		close(p.ended)
	}()
	b.t.Cleanup(p.end)
	return p
}

func (p *Process) end() {
	if p.Ended() {
		return
	}
	p.Signal(syscall.SIGCONT)
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.ended:
	case <-time.After(exitGrace):
		p.Kill()
	}
	if p.t.Failed() {
		p.t.Log(p.result())
	}
}

// Pid is the process's id.
func (p *Process) Pid() int { return p.command.Process.Pid }

// Ended reports whether the process has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Signal sends a signal to the process alone, unless it has exited.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.command.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		must.Succeed(p.t, err)
	}
}

// Kill sends SIGKILL, and returns once the process is gone.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	<-p.ended
}

// Wait returns once the process has exited.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(time.Until(giveUpAt(p.t))):
		p.t.Fatalf("%s did not exit", p.command)
	}
	return p.result()
}

// Stdout is what the process has printed there so far.
func (p *Process) Stdout() string { return p.read("stdout") }

// Stderr is what the process has printed there so far.
func (p *Process) Stderr() string { return p.read("stderr") }

// AwaitStderr returns once the process has printed a text, and ends the test if it exits without.
func (p *Process) AwaitStderr(text string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("it prints %q", text), func() bool { return strings.Contains(p.Stderr(), text) })
}

// Await is Eventually for a condition that this process brings about: it gives up once that has exited.
func (p *Process) Await(what string, holds func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		p.t.Helper()
		ended := p.Ended()
		if holds() {
			return true
		}
		if ended {
			p.t.Fatalf("while waiting until %s: %s", what, p.result())
		}
		return false
	})
}

func (p *Process) read(name string) string {
	content, err := os.ReadFile(filepath.Join(p.logs, name))
	must.Succeed(p.t, err)
	return string(content)
}

func (p *Process) result() Result {
	return Result{t: p.t, command: p.command.String(), Exit: p.command.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr()}
}
