package process

import (
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// markVariable holds the pull's directory in the environment of all that the pull starts.
const markVariable = "JACKPOT_PULL"

// The leaders of all guards in this program. A leader is in the set from its fork, during which
// forking is held for reading, until it has been reaped.
var (
	leaders sync.Map
	forking sync.RWMutex
)

// hasProc is false on macOS, and where /proc belongs to another PID namespace. A pull is then only
// its process group.
var hasProc = sync.OnceValue(func() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
})

// adopters are the ancestors that may adopt an orphan of ours, which a user's shell does not.
var adopters = sync.OnceValue(func() []int {
	found := []int{1}
	for m, ok := readMember(os.Getppid()); ok && m.PID > 1; m, ok = readMember(m.PPID) {
		if m.TTY == 0 {
			found = append(found, m.PID)
		}
	}
	return found
})

// tree finds the descendants of pulls, whatever group or session they have moved to. It needs no
// privileges, and unlike a subreaper it does not change how an embedding program's children behave.
type tree struct {
	dirs   []string
	groups []int
	// oldest is a process that started before all others in the tree, or zero.
	oldest int
	// owner is the one pull that the tree is of. In the guard process it is nil.
	owner *Process
	// known has the start time of each member that was seen, since a member may shed its marks.
	known map[int]uint64
}

// members lists the living processes, parents before their children. Only those that were started
// after the process newerThan are looked at, which is far quicker than listing all; zero means all.
func (t *tree) members(newerThan int) []member {
	if !hasProc() {
		return nil
	}
	var found, others []member
	born := sync.OnceValue(func() uint64 { m, _ := readMember(t.oldest); return m.Starttime })
	for pid := range processIDs(newerThan) {
		if !t.mayHold(pid) || hasID(found, pid) || hasID(others, pid) {
			continue
		}
		switch m, ok := readMember(pid); {
		case !ok || m.isZombie() || m.Starttime < born():
		case t.marks(m):
			found = append(found, m)
		default:
			others = append(others, m)
		}
	}
	for i := 0; i < len(found); i++ {
		others = slices.DeleteFunc(others, func(m member) bool {
			related := m.PPID == found[i].PID || m.PGRP == found[i].PGRP
			if related {
				found = append(found, m)
			}
			return related
		})
		if t.known == nil {
			t.known = map[int]uint64{}
		}
		t.known[found[i].PID] = found[i].Starttime
	}
	sortParentsFirst(found)
	return found
}

// mayHold rules out threads, other users, the kernel, this program and other pulls, at little cost.
func (t *tree) mayHold(pid int) bool {
	if !canSignal(pid) {
		return false
	}
	group, err := unix.Getpgid(pid)
	if err != nil || slices.Contains(t.groups, group) {
		return err == nil
	}
	if _, ofAPull := leaders.Load(group); ofAPull || group == 0 || group == unix.Getpgrp() {
		return false
	}
	// Among quick pulls, another's leader is often caught before its fork has returned.
	workingDir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return t.owner == nil || !t.owner.guard.isStarting(workingDir)
}

// marks reports whether a process shows by itself that it belongs to the tree.
func (t *tree) marks(m member) bool {
	if started, known := t.known[m.PID]; known && started == m.Starttime || slices.Contains(t.groups, m.PGRP) {
		return true
	}
	for _, variable := range m.environment() {
		if dir, isMark := strings.CutPrefix(variable, markVariable+"="); isMark && slices.Contains(t.dirs, dir) {
			return true
		}
	}
	// Its environment may have been cleared.
	if t.owner != nil && slices.ContainsFunc(t.owner.outputs(), m.writesTo) {
		return true
	}
	// A user's shell may look into the directory too, but that is no orphan, or has another terminal.
	workingDir, _ := m.proc.Cwd()
	session, _ := unix.Getsid(0)
	return slices.Contains(adopters(), m.PPID) && (m.TTY == 0 || m.Session == session) &&
		slices.ContainsFunc(t.dirs, func(dir string) bool { return strings.HasPrefix(workingDir+"/", dir+"/") })
}

// kill sends SIGKILL until no member is left, and reports whether that came about.
func (t *tree) kill() bool {
	for pause := time.Millisecond; pause < 2*time.Second; pause *= 2 {
		left := t.members(0)
		for _, m := range left {
			m.signal(unix.SIGKILL)
		}
		for _, group := range t.groups {
			_ = unix.Kill(-group, unix.SIGKILL) // It may be gone.
		}
		if len(left) == 0 {
			return true
		}
		time.Sleep(pause)
	}
	return false
}

// processIDs yields the IDs that were given out after newerThan, or those of all processes. It goes
// on with the IDs given out meanwhile, so that a process cannot hide by forking and exiting.
// An ID may come twice.
func processIDs(newerThan int) iter.Seq[int] {
	const mostProbes, mostRounds = 2048, 8
	return func(yield func(int) bool) {
		done, last := newerThan, lastProcessID()
		if done == 0 || last < done || last > done+mostProbes {
			all, _ := procfs.AllProcs()
			for _, listed := range all {
				if !yield(listed.PID) {
					return
				}
			}
			done, last = last, lastProcessID()
		}
		for round := 0; round < mostRounds && done > 0 && done < last && last <= done+mostProbes; round++ {
			for pid := done + 1; pid <= last; pid++ {
				if !yield(pid) {
					return
				}
			}
			done, last = last, lastProcessID()
		}
	}
}

// lastProcessID is the ID that the kernel gave out last, or zero where it does not tell.
func lastProcessID() int {
	file, err := unix.Open("/proc/loadavg", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(file)
	var buffer [128]byte
	size, _ := unix.Read(file, buffer[:])
	line := strings.TrimSpace(string(buffer[:max(size, 0)]))
	last, _ := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
	return last
}
