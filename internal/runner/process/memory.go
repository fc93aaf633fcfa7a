package process

import (
	"syscall"
	"time"
)

// memoryCap limits a pull's resident memory by sampling it. An rlimit would count address space,
// of which the JVM and Go reserve far more than they use, and a cgroup needs privileges.
type memoryCap struct {
	bytes      int64
	watched    bool
	exceeded   bool
	nextSample time.Time
}

const sampleInterval = 20 * time.Millisecond

// CapMemory has Pump kill the pull once its resident memory passes a size. Zero means no cap.
func (p *Process) CapMemory(bytes int64) {
	p.memory = memoryCap{bytes: bytes, watched: bytes > 0, nextSample: time.Now().Add(sampleInterval)}
}

func (p *Process) enforceMemory() {
	if !p.memory.watched {
		return
	}
	start := time.Now()
	if start.Before(p.memory.nextSample) {
		return
	}
	if p.exceeds(p.memory.bytes) {
		p.memory.exceeded, p.memory.watched = true, false
		p.tree.kill()
	}
	// On a machine with many processes a sample is slow: it gets 2% of the time at most.
	p.memory.nextSample = start.Add(min(max(sampleInterval, 50*time.Since(start)), time.Second))
}

// passed also catches a peak between two samples. A child's peak starts from its parent's, so it
// tells nothing unless it is above the worker's own.
func (m memoryCap) passed(child syscall.Rusage) bool {
	if m.exceeded || m.bytes == 0 || child.Maxrss*maxrssUnit <= m.bytes {
		return m.exceeded
	}
	var own syscall.Rusage
	return syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && child.Maxrss > own.Maxrss
}
