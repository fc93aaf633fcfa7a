package process

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Start starts a process in a group of its own. Its error wraps the system's error number.
func (g *Guard) Start(spec Spec) (_ *Process, err error) {
	p := &Process{guard: g, spec: spec, began: g.Now(), forked: time.Now()}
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
	p.tree = tree{dirs: []string{spec.Dir}, groups: []int{p.pid}, oldest: p.pid, owner: p}
	if err = g.tell(spec.Dir, p.pid); err == nil {
		err = p.watchExit()
	}
	if err != nil {
		p.tree.kill()
		reap(p.pid)
		leaders.Delete(p.pid)
		return nil, err
	}
	return p, nil
}

// connect makes the pipe of a standard stream and returns the child's end.
func (p *Process) connect(stream int) (int, error) {
	open := pipe
	if stream == stdout && p.spec.Live && needsTerminal(p.spec) {
		open = terminalOrPipe
	}
	readEnd, writeEnd, err := open()
	if err != nil {
		return 0, err
	}
	if stream != stdin {
		p.polled[stream].Fd = int32(readEnd)
		return writeEnd, nil
	}
	p.polled[stdin].Fd, p.input = int32(writeEnd), fileAt(os.Getpid(), writeEnd)
	_ = unix.SetNonblock(writeEnd, true) // It cannot fail on a new pipe.
	return readEnd, nil
}

func forkExec(spec Spec, files []uintptr) (int, error) {
	// A worker that is itself part of a pull passes on that pull's mark.
	env := slices.DeleteFunc(slices.Clone(spec.Env), func(variable string) bool { return strings.HasPrefix(variable, markVariable+"=") })
	env = append(env, markVariable+"="+spec.Dir)
	if spec.Live {
		env = withLiveOutput(env)
	}
	forking.RLock()
	defer forking.RUnlock()
	attributes := &syscall.ProcAttr{Dir: spec.Dir, Env: env, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for pause := time.Millisecond; ; pause *= 2 {
		// A program that was just copied is busy while another slot's fork still holds it open.
		pid, err := syscall.ForkExec(spec.Path, spec.Args, attributes)
		if err == nil {
			leaders.Store(pid, true)
		}
		if !errors.Is(err, unix.ETXTBSY) || pause > time.Second {
			return pid, err
		}
		time.Sleep(pause)
	}
}

// watchExit gives Pump a descriptor that is ready once the leader has ended.
func (p *Process) watchExit() error {
	// Reaping last keeps the group's number from being reused while it can still be signalled.
	if descriptor, err := exitDescriptor(p.pid); err == nil {
		p.polled[exit].Fd = int32(descriptor)
		p.reap = func() (syscall.WaitStatus, syscall.Rusage) {
			_ = unix.Kill(p.pid, unix.SIGKILL) // It may have left its own group.
			return reap(p.pid)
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
		return reap(p.pid)
	})
	go p.reap()
	return nil
}

func reap(pid int) (status syscall.WaitStatus, usage syscall.Rusage) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, &usage); !errors.Is(err, unix.EINTR) {
			return status, usage
		}
	}
}
