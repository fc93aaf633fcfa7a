// Package process runs a solver as a process group that can be read, limited and stopped, and that
// does not outlive the worker.
//
// The goroutine that starts a process also moves its bytes and sees it exit, in one poll loop, so
// that a run costs little more than fork and exec.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Grace is the time from SIGINT to SIGKILL.
	Grace = 2 * time.Second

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
	// StopSignal is what Interrupt sends. Zero means a signal that the solver catches.
	StopSignal syscall.Signal
	// Grace is the time from that signal to SIGKILL. Nil means as long as the solver is ending.
	Grace *time.Duration
}

// Process is a started process group, for one goroutine at a time. Finish must be called.
type Process struct {
	guard  *Guard
	spec   Spec
	pid    int
	polled [4]unix.PollFd
	unsent []byte
	reap   func() (syscall.WaitStatus, syscall.Rusage)
	memory memoryCap
	began  time.Time
}

// Start starts a process in a group of its own. Its error wraps the system's error number.
func (g *Guard) Start(spec Spec) (_ *Process, err error) {
	p := &Process{guard: g, spec: spec, began: g.Now()}
	for i := range p.polled {
		p.polled[i] = unix.PollFd{Fd: closed, Events: unix.POLLIN}
	}
	defer func() {
		if err != nil {
			p.release()
		}
	}()

	childFiles := []uintptr{g.empty.Fd(), 0, 0}
	if spec.Stdin != nil {
		childFiles[stdin] = spec.Stdin.Fd()
	}
	for stream := range childFiles {
		if stream == stdin && !spec.Talks {
			continue
		}
		childEnd, err := p.connect(stream)
		if err != nil {
			return nil, fmt.Errorf("make a pipe: %w", err)
		}
		defer unix.Close(childEnd)
		childFiles[stream] = uintptr(childEnd)
	}
	if err := g.tell(spec.Dir, starting); err != nil {
		return nil, err
	}
	if p.pid, err = forkExec(spec, childFiles); err != nil {
		return nil, err
	}
	if err = g.tell(spec.Dir, p.pid); err == nil {
		err = p.watchExit()
	}
	if err != nil {
		p.signal(unix.SIGKILL)
		wait(p.pid)
		return nil, err
	}
	return p, nil
}

// connect makes the pipe of a standard stream and returns the child's end.
func (p *Process) connect(stream int) (int, error) {
	readEnd, writeEnd, err := pipe()
	if err != nil {
		return 0, err
	}
	if stream != stdin {
		p.polled[stream].Fd = int32(readEnd)
		return writeEnd, nil
	}
	p.polled[stdin].Fd = int32(writeEnd)
	_ = unix.SetNonblock(writeEnd, true) // It cannot fail on a new pipe.
	return readEnd, nil
}

func forkExec(spec Spec, files []uintptr) (int, error) {
	attributes := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for pause := time.Millisecond; ; pause *= 2 {
		// A program that was just copied is busy while another slot's fork still holds it open.
		pid, err := syscall.ForkExec(spec.Path, spec.Args, attributes)
		if !errors.Is(err, unix.ETXTBSY) || pause > time.Second {
			return pid, err
		}
		time.Sleep(pause)
	}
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
func (p *Process) HasUnread() bool {
	waiting, err := unix.IoctlGetInt(int(p.polled[stdin].Fd), unreadRequest)
	return err == nil && waiting > 0
}

// Elapsed is the time since the start, by the guard's clock.
func (p *Process) Elapsed() time.Duration { return p.guard.Now().Sub(p.began) }

// Exited reports whether Pump has seen the group's leader end.
func (p *Process) Exited() bool { return p.polled[exit].Fd == closed }

// Pump moves the bytes that are ready, waiting for some no longer than patience, or a short tick.
func (p *Process) Pump(patience time.Duration) {
	p.polled[stdin].Events = 0
	if len(p.unsent) > 0 {
		p.polled[stdin].Events = unix.POLLOUT
	}
	milliseconds := (min(max(patience, 0), tick) + time.Millisecond - 1) / time.Millisecond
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
		patience := tick
		if timeout > 0 {
			patience = timeout - p.guard.Now().Sub(start)
		}
		if p.Pump(patience); patience <= 0 {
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
