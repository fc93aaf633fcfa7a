package process

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// interpreters catch SIGINT whether or not their script has asked for it.
var interpreters = regexp.MustCompile(`^(python|pypy|busybox|(a|ba|da|k|mk|z)?sh$)`)

// target is a member with the signal that suits it.
type target struct {
	member
	signal          syscall.Signal
	caught, ignored signalSet
	isScript        bool
	// feedsFilter says that its output goes through a pipe, which hides its exit status.
	feedsFilter bool
	command     string
}

func (t target) catches() bool { return t.caught.has(t.signal) }

// hasOwnHandler tells a handler that somebody wrote from an interpreter's for SIGINT, and from one
// for every fatal signal, even the rare SIGVTALRM, as Go sets it, or bash for a trap on EXIT.
func (t target) hasOwnHandler() bool {
	return t.catches() && !t.caught.has(unix.SIGVTALRM) && (!t.isScript || t.signal != unix.SIGINT)
}

// newTarget picks SIGINT, unless the process shows that it waits for SIGTERM, or a signal is given.
func newTarget(m member, given syscall.Signal) target {
	t := target{member: m, signal: unix.SIGTERM, command: m.command()}
	// In this order, a shell that is replaced by its command meanwhile does not lend that its handlers.
	program, _ := m.proc.Executable()
	t.caught, t.ignored = m.signals()
	t.isScript = interpreters.MatchString(filepath.Base(program))
	prefersTerm := t.isScript && t.hasOwnHandler() || t.catches() && !t.caught.has(unix.SIGINT) || t.ignored.has(unix.SIGINT)
	if !prefersTerm {
		t.signal = unix.SIGINT
	}
	t.signal = cmp.Or(given, t.signal)
	return t
}

// targets leaves out the filters, such as the tee of "solve | tee log", which end when their input does.
func targets(members []member, given syscall.Signal) (found []target) {
	var pipes []string
	filters := withDescendants(members, func(m member) bool {
		input := m.inputPipe()
		pipes = append(pipes, input)
		return slices.ContainsFunc(members, func(writer member) bool { return writer.writesTo(input) })
	})
	for _, m := range without(members, filters) {
		t := newTarget(m, given)
		t.feedsFilter = slices.ContainsFunc(pipes, m.writesTo)
		found = append(found, t)
	}
	return found
}

// solvers returns the innermost programs that catch their signal, with their descendants. The
// wrappers around them, such as a shell, timeout or mpirun, are left to go on with their next step.
// Where nothing catches a signal, it returns all.
func solvers(all []target) []target {
	byID := map[int]target{}
	wrappers := map[int]bool{}
	for _, t := range all {
		byID[t.PID] = t
		for outer, found := byID[t.PPID]; found && t.catches(); outer, found = byID[outer.PPID] {
			// A shell's background jobs ignore SIGQUIT. One that waits for them has its last step in its trap.
			awaitsSignal := outer.isScript && outer.hasOwnHandler() && t.ignored.has(unix.SIGQUIT)
			isFork := outer.command == t.command
			wrappers[outer.PID] = wrappers[outer.PID] || !isFork && !awaitsSignal
		}
	}
	var found []target
	chosen := map[int]bool{}
	for _, t := range all {
		if chosen[t.PID] = !wrappers[t.PID] && (t.catches() || chosen[t.PPID]); chosen[t.PID] {
			found = append(found, t)
		}
	}
	if len(found) == 0 {
		return all
	}
	return found
}
