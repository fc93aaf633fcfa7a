package process

import (
	"cmp"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// shortGrace is the time from the stop signal to SIGKILL where nothing catches the signal.
	shortGrace = 2 * time.Second
	// caughtGrace is that time where something does. It grows up to writingGrace while the pull
	// writes, and while it computes, up to as long as it had run, but never past longestGrace.
	caughtGrace  = 10 * time.Second
	writingGrace = 30 * time.Second
	longestGrace = 2 * time.Minute
)

// stopping is the state of one Interrupt.
type stopping struct {
	*Process
	// deadline is set where the spec fixes the grace.
	deadline time.Time
	// sent has the signals that each process has had.
	sent map[int]signalSet
	// ending are the processes that caught the last round's signal.
	ending []target
	// watched has, by exit descriptor, each process whose death the leader's status may hide.
	watched    map[int]target
	solverDied bool
}

// Interrupt asks the solvers to stop, lets their wrappers finish, and calls Finish. If that does
// not end the pull, the wrappers are asked too, and the solvers with their other signal.
func (p *Process) Interrupt() Exit {
	s := &stopping{Process: p, sent: map[int]signalSet{}, watched: map[int]target{}}
	if p.spec.Grace != nil {
		s.deadline = p.guard.Now().Add(*p.spec.Grace)
	}
	// A pipeline that is just being set up does not show its filters yet.
	p.awaitMembers(4*tick, false, func(members []member) bool { return !slices.ContainsFunc(members, member.isNewFork) })
	first := solvers(targets(p.members(), p.spec.StopSignal))
	if !hasProc() {
		_ = unix.Kill(-p.pid, cmp.Or(p.spec.StopSignal, unix.SIGINT))
	}
	ended := s.round(first, true)
	if !ended && (s.deadline.IsZero() || p.guard.Now().Before(s.deadline)) {
		if second := s.remaining(); slices.ContainsFunc(second, target.catches) {
			ended = s.round(second, false)
		}
	}
	result := p.Finish()
	result.Forced = result.Forced || !ended
	result.solverDied = s.takeDeaths()
	return result
}

// CatchesStop reports whether a solver surely has a handler for the signal that Interrupt would send.
// It is false for a script that may only have the handler of its interpreter or runtime.
func (p *Process) CatchesStop() bool {
	return slices.ContainsFunc(solvers(targets(p.members(), p.spec.StopSignal)), target.hasOwnHandler)
}

// round signals the targets, and reports whether the pull has then ended.
func (s *stopping) round(chosen []target, hasWrappers bool) bool {
	s.takeDeaths() // A wrapper that is asked itself answers for the solvers that it has lost.
	s.ending = nil
	signalled := map[int]target{}
	for _, t := range chosen {
		// A parent that has the signal too answers for its child, unless a pipe hides the child's end from it.
		if parent, found := signalled[t.PPID]; t.PID != s.pid && (!found || t.feedsFilter && !parent.feedsFilter) {
			s.watch(t)
		}
		if t.catches() {
			s.ending = append(s.ending, t)
		}
		signalled[t.PID] = t
		s.sent[t.PID] |= 1 << (t.signal - 1)
	}
	for _, t := range chosen {
		t.member.signal(t.signal)
		t.member.signal(unix.SIGCONT) // A solver that read the terminal has been stopped.
	}
	_ = unix.Kill(-s.pid, unix.SIGCONT)

	if !s.await(func(members []member) bool {
		return !slices.ContainsFunc(s.ending, func(t target) bool { return hasID(members, t.PID) })
	}) {
		return false
	}
	return s.await(func(members []member) bool {
		// Without /proc, only its output shows that a solver has outlived its wrapper.
		return s.Exited() && (hasProc() || s.drained()) || hasWrappers && slices.ContainsFunc(members, s.isRestart)
	}) && s.Exited()
}

// isRestart reports a solver that a wrapper's loop has started again, which is no last step to wait for.
func (s *stopping) isRestart(m member) bool {
	command := m.command()
	return s.sent[m.PID] == 0 && slices.ContainsFunc(s.ending, func(t target) bool { return t.command == command })
}

// remaining lists who has had no signal yet, or catches another than the one that it has had.
func (s *stopping) remaining() (found []target) {
	for _, t := range targets(s.members(), s.spec.StopSignal) {
		if s.sent[t.PID] != 0 && s.spec.StopSignal == 0 {
			t.signal = unix.SIGINT + unix.SIGTERM - t.signal
		}
		if s.sent[t.PID] == 0 || !s.sent[t.PID].has(t.signal) && t.catches() {
			found = append(found, t)
		}
	}
	return found
}

func (s *stopping) await(ended func([]member) bool) bool {
	switch {
	case !s.deadline.IsZero():
		return s.awaitMembers(s.deadline.Sub(s.guard.Now()), false, ended)
	case len(s.ending) > 0 || !hasProc():
		return s.awaitMembers(caughtGrace, true, ended)
	}
	return s.awaitMembers(shortGrace, false, ended)
}

func (s *stopping) watch(t target) {
	if !t.catches() && !t.ignored.has(t.signal) {
		s.solverDied = true
	} else if descriptor, err := exitDescriptor(t.PID); err == nil {
		s.watched[descriptor] = t
	}
}

// takeDeaths reports whether a watched process has ended unfinished, and forgets them all.
func (s *stopping) takeDeaths() bool {
	died := s.solverDied
	for descriptor, t := range s.watched {
		status, known := statusOf(descriptor)
		died = died || t.endedUnfinished(status, known, s.spec.ExitCodes)
		_ = unix.Close(descriptor)
	}
	clear(s.watched)
	s.solverDied = false
	return died
}

// endedUnfinished leaves an exit code to the wrapper, unless a pipe hides it from the wrapper too.
// Where it is not known, only a solver with a handler of its own is taken to have finished.
func (t target) endedUnfinished(status syscall.WaitStatus, known bool, exitCodes []int32) bool {
	if !known {
		return t.feedsFilter && !t.hasOwnHandler()
	}
	code := status.ExitStatus()
	return status.Signaled() || code > bySignal || t.feedsFilter && code != 0 && !slices.Contains(exitCodes, int32(code))
}
