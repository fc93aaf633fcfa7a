package process

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Exit is how a process group ended.
type Exit struct {
	Status syscall.WaitStatus
	// Forced says that a part of the group outlasted the grace after an interrupt.
	Forced bool
	// OverMemory says that the group passed its cap.
	OverMemory bool
	// Escaped says that something left the group and still holds its output.
	Escaped bool
}

// Signal is the signal that ended the leader, also where a shell or a runtime has turned SIGKILL
// or SIGTERM into an exit code. It is zero for none, as for the 130 that handlers of SIGINT exit with.
func (e Exit) Signal() syscall.Signal {
	const bySignal = 128
	if e.Status.Signaled() {
		return e.Status.Signal()
	}
	if signal := syscall.Signal(e.Status.ExitStatus() - bySignal); signal == unix.SIGKILL || signal == unix.SIGTERM {
		return signal
	}
	return 0
}

// Died reports that the group had no chance to finish its files.
func (e Exit) Died() bool { return e.Forced || e.Signal() != 0 }

// String completes a sentence that starts with the program.
func (e Exit) String() string {
	if e.Status.Signaled() {
		return fmt.Sprintf("died of %s (%v)", unix.SignalName(e.Status.Signal()), e.Status.Signal())
	}
	return fmt.Sprintf("exited with code %d", e.Status.ExitStatus())
}

// Interrupt sends SIGINT to the group, gives it the grace to end, and calls Finish.
func (p *Process) Interrupt() Exit {
	p.signal(unix.SIGINT)
	p.signal(unix.SIGCONT) // A solver that read the terminal has been stopped.
	// A wrapper script may die at once while its solver still writes, so the output has to end too.
	ended := func() bool { return p.Exited() && p.drained() }
	for start := time.Now(); !ended() && time.Since(start) < Grace; {
		p.Pump(tick)
	}
	forced := !ended()
	result := p.Finish()
	result.Forced = forced
	return result
}

// Finish kills what is left of the group, reads the rest of its output, and frees the process.
func (p *Process) Finish() Exit {
	const (
		patience   = 250 * time.Millisecond
		pipeChunks = 1 << 20 / chunkBytes // The most that a pipe can be made to hold.
	)
	p.signal(unix.SIGKILL)
	p.memory.watched = false
	for start, rounds := time.Now(), 0; !p.drained() && (rounds < pipeChunks || time.Since(start) < patience); rounds++ {
		p.Pump(patience / pipeChunks)
	}
	escaped := !p.drained()
	p.release()
	status, usage := p.reap()
	return Exit{Status: status, OverMemory: p.memory.passed(usage), Escaped: escaped}
}

func (p *Process) drained() bool {
	return p.polled[stdout].Fd == closed && p.polled[stderr].Fd == closed
}

func (p *Process) signal(signal syscall.Signal) {
	_ = unix.Kill(-p.pid, signal) // The group may be gone.
}

// watchExit gives Pump a descriptor that is ready once the leader has ended.
func (p *Process) watchExit() error {
	// Reaping last keeps the group's number from being reused while it can still be signalled.
	if descriptor, err := exitDescriptor(p.pid); err == nil {
		p.polled[exit].Fd = int32(descriptor)
		p.reap = func() (syscall.WaitStatus, syscall.Rusage) {
			_ = unix.Kill(p.pid, unix.SIGKILL) // It may have left its own group.
			return wait(p.pid)
		}
		return nil
	}
	// macOS and Linux before 5.3 have no such descriptor.
	readEnd, writeEnd, err := pipe()
	if err != nil {
		return fmt.Errorf("make a pipe: %w", err)
	}
	p.polled[exit].Fd = int32(readEnd)
	p.reap = sync.OnceValues(func() (syscall.WaitStatus, syscall.Rusage) {
		defer unix.Close(writeEnd)
		return wait(p.pid)
	})
	go p.reap()
	return nil
}

func wait(pid int) (status syscall.WaitStatus, usage syscall.Rusage) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, &usage); !errors.Is(err, unix.EINTR) {
			return status, usage
		}
	}
}
