package process

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Finish kills what is left of the pull, reads the rest of its output, and frees the process.
// Filters, such as a tee that the leader has left behind, may first pass on what they hold.
func (p *Process) Finish() (result Exit) {
	const (
		patience   = 250 * time.Millisecond
		pipeChunks = 1 << 20 / chunkBytes // The most that a pipe can be made to hold.
	)
	if !p.Exited() {
		p.members() // Its children are known by their parent only while it lives.
		_ = unix.Kill(p.pid, unix.SIGKILL)
	}
	if !p.awaitMembers(shortGrace, true, p.killAllButFilters) {
		// A process that has read all and does nothing is no filter after all.
		if slices.ContainsFunc(p.members(), func(m member) bool { return m.hasUnreadInput() || m.isAwake() }) {
			result.Forced = !p.awaitMembers(caughtGrace, true, p.killAllButFilters)
		}
		result.Escaped = !p.tree.kill()
	}
	_ = unix.Kill(-p.pid, unix.SIGKILL)
	p.memory.watched = false
	for start, rounds := time.Now(), 0; !p.drained() && (rounds < pipeChunks || time.Since(start) < patience); rounds++ {
		p.Pump(patience / pipeChunks)
	}
	result.Escaped = result.Escaped || !p.drained()
	p.release()
	status, usage := p.reap()
	leaders.Delete(p.pid)
	_, result.Evicted = p.guard.evicted.LoadAndDelete(p.spec.Dir)
	result.Status, result.OverMemory = status, result.Evicted || p.memory.passed(usage)
	return result
}

// killAllButFilters reports whether nothing is left.
func (p *Process) killAllButFilters(members []member) bool {
	filters := withDescendants(members, func(m member) bool {
		input := m.inputPipe()
		return m.PID != p.pid && input != "" && input != p.input
	})
	for _, m := range without(members, filters) {
		if !m.isNewFork() {
			m.signal(unix.SIGKILL)
		}
	}
	return len(members) == 0 && (hasProc() || p.drained())
}

// members lists the pull's living processes.
func (p *Process) members() []member {
	// Process IDs cannot have wrapped around in this time, so the pull's all follow its leader's.
	const quick = 500 * time.Millisecond
	switch {
	case time.Since(p.forked) > quick:
		return p.tree.members(0)
	case p.Exited():
		return p.tree.members(p.pid)
	}
	return p.tree.members(p.pid - 1)
}

// outputs names the pipes that are still open for the pull's stdout and stderr.
func (p *Process) outputs() (names []string) {
	for _, stream := range []int{stdout, stderr} {
		if name := fileAt(os.Getpid(), int(p.polled[stream].Fd)); strings.HasPrefix(name, "pipe:") {
			names = append(names, name)
		}
	}
	return names
}

func (p *Process) drained() bool {
	return p.polled[stdout].Fd == closed && p.polled[stderr].Fd == closed
}

// awaitMembers pumps until ended holds for the living members, and reports whether it did so in
// time. A wait that grows goes on while they write or compute, within the limits of the graces.
func (p *Process) awaitMembers(wait time.Duration, grows bool, ended func([]member) bool) bool {
	start := p.guard.Now()
	computingGrace := min(start.Sub(p.began), longestGrace)
	var written, computed map[int]uint64
	for pause := time.Millisecond; ; pause = min(2*pause, 4*tick) {
		members := p.members()
		if ended(members) {
			return true
		}
		waited := p.guard.Now().Sub(start)
		if grows && waited > wait-shortGrace {
			nowWritten, nowComputed := work(members)
			if written != nil && !maps.Equal(written, nowWritten) {
				wait = max(wait, min(waited+shortGrace, max(computingGrace, writingGrace)))
			} else if computed != nil && !maps.Equal(computed, nowComputed) {
				wait = max(wait, min(waited+shortGrace, computingGrace))
			}
			written, computed = nowWritten, nowComputed
		}
		if waited >= wait {
			return false
		}
		until, hadExited := time.Now().Add(min(pause, wait-waited)), p.Exited()
		for time.Now().Before(until) && p.Exited() == hadExited {
			p.Pump(time.Until(until))
		}
	}
}

// work gives the bytes written and the processor time of each member that has any.
func work(members []member) (written, computed map[int]uint64) {
	written, computed = map[int]uint64{}, map[int]uint64{}
	for _, m := range members {
		if counts, _ := m.proc.IO(); counts.WChar > 0 {
			written[m.PID] = counts.WChar
		}
		if ticks := m.UTime + m.STime; ticks > 0 {
			computed[m.PID] = uint64(ticks)
		}
	}
	return written, computed
}
