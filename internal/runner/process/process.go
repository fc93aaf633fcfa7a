// Package process runs a solver so that it can be read, limited and stopped with all its
// descendants, and so that none of them outlives the worker. The first process is the leader.
//
// The goroutine that starts a process also moves its bytes and sees it exit, in one poll loop, so
// that a run costs little more than fork and exec.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tick is the longest that Pump waits, and so how soon its caller sees a context end.
	tick = 50 * time.Millisecond

	chunkBytes = 64 << 10
	closed     = -1 // poll skips a negative descriptor.
)

// The places in Process.polled.
const (
	stdin = iota
	stdout
	stderr
	exit
)

var chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// Spec says what to start.
type Spec struct {
	// Path is the program. A relative one starts from Dir.
	Path      string
	Args, Env []string
	// Dir is absolute, has no symbolic links, and is no other running process's.
	Dir string
	// Stdin is empty by default. With Talks it is a pipe, which Send feeds.
	Stdin *os.File
	Talks bool
	// Stdout and Stderr are written by Pump. They must not fail.
	Stdout, Stderr io.Writer
	// Live has the program write each line of stdout at once, where it would fill a buffer first.
	// That slows its start and its printing a little.
	Live bool
	// ExitCodes are those with which a solver behind a pipe may end after Interrupt, beside 0.
	ExitCodes []int32
	// StopSignal is what Interrupt sends. Zero means a signal that the solver catches.
	StopSignal syscall.Signal
	// Grace is the time from that signal to SIGKILL. Nil means as long as the solver is ending.
	Grace *time.Duration
}

// Process is a started program with its descendants, for one goroutine at a time. Finish must be called.
type Process struct {
	guard  *Guard
	spec   Spec
	pid    int
	polled [4]unix.PollFd
	unsent []byte
	reap   func() (syscall.WaitStatus, syscall.Rusage)
	memory memoryCap
	tree   tree
	// input names the pipe on the stdin of a process that talks.
	input string
	// began is the start by the guard's clock, and forked by the system's.
	began, forked time.Time
}

// Send queues bytes for the stdin of a process that talks.
func (p *Process) Send(data []byte) {
	p.unsent = append(p.unsent, data...)
	p.feed()
}

// CloseStdin drops what is not yet sent and ends the process's input.
func (p *Process) CloseStdin() {
	p.unsent = nil
	p.close(stdin)
}

// HasUnread reports whether input that was sent is still waiting in the pipe. Only Linux can tell.
func (p *Process) HasUnread() bool { return hasUnread(int(p.polled[stdin].Fd)) }

func hasUnread(pipe int) bool {
	waiting, err := unix.IoctlGetInt(pipe, unreadRequest)
	return err == nil && waiting > 0
}

// Elapsed is the time since the start, by the guard's clock.
func (p *Process) Elapsed() time.Duration { return p.guard.Now().Sub(p.began) }

// Exited reports whether Pump has seen the leader end.
func (p *Process) Exited() bool { return p.polled[exit].Fd == closed }

// Pump moves the bytes that are ready, waiting for some no longer than wait, or a short tick.
func (p *Process) Pump(wait time.Duration) {
	p.polled[stdin].Events = 0
	if len(p.unsent) > 0 {
		p.polled[stdin].Events = unix.POLLOUT
	}
	milliseconds := (min(max(wait, 0), tick) + time.Millisecond - 1) / time.Millisecond
	if ready, _ := unix.Poll(p.polled[:], int(milliseconds)); ready > 0 { // After EINTR the caller comes again.
		if p.polled[stdin].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			p.CloseStdin()
		}
		p.feed()
		p.read(stdout, p.spec.Stdout)
		p.read(stderr, p.spec.Stderr)
		if p.polled[exit].Revents != 0 {
			p.close(exit)
		}
	}
	p.enforceMemory()
}

// Doze waits for the leader to exit, or a millisecond, and lets output gather meanwhile. That
// spares both sides a wake-up for each write.
func (p *Process) Doze() {
	_, _ = unix.Poll(p.polled[exit:], 1) // Pump takes in whatever has happened.
}

func (p *Process) feed() {
	if len(p.unsent) == 0 {
		return
	}
	// A full pipe is tried again, and a broken one shows in the next poll.
	if sent, err := unix.Write(int(p.polled[stdin].Fd), p.unsent); err == nil {
		p.unsent = p.unsent[:copy(p.unsent, p.unsent[sent:])]
	}
}

func (p *Process) read(stream int, into io.Writer) {
	events := p.polled[stream].Revents
	if events == 0 {
		return
	}
	if events == unix.POLLHUP {
		p.close(stream)
		return
	}
	chunk := chunks.Get().(*[chunkBytes]byte)
	defer chunks.Put(chunk)
	switch size, err := unix.Read(int(p.polled[stream].Fd), chunk[:]); {
	case size > 0:
		_, _ = into.Write(chunk[:size])
	case !errors.Is(err, unix.EINTR):
		p.close(stream)
	}
}

// Await pumps until the leader exits, and reports whether it did so before ctx ended and within
// the timeout. A timeout of zero means none.
func (p *Process) Await(ctx context.Context, timeout time.Duration) bool {
	for start := p.guard.Now(); !p.Exited() && ctx.Err() == nil; {
		wait := tick
		if timeout > 0 {
			wait = timeout - p.guard.Now().Sub(start)
		}
		if p.Pump(wait); wait <= 0 {
			break
		}
	}
	return p.Exited()
}

func (p *Process) close(place int) {
	if p.polled[place].Fd != closed {
		_ = unix.Close(int(p.polled[place].Fd))
		p.polled[place].Fd = closed
	}
}

func (p *Process) release() {
	for place := range p.polled {
		p.close(place)
	}
	_ = p.guard.tell(p.spec.Dir, gone) // A guard that cannot be told kills nothing either.
}
