package process

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// member is one process of a pull, as Linux showed it. It may have ended since, so its methods
// give zero values and no errors.
type member struct {
	procfs.ProcStat
	proc procfs.Proc
}

// Bits of ProcStat.Flags, from the kernel's sched.h.
const (
	exitingFlag = 0x04
	noExecFlag  = 0x40
)

func readMember(pid int) (m member, ok bool) {
	var err error
	if m.proc, err = procfs.NewProc(pid); err == nil {
		m.ProcStat, err = m.proc.Stat()
	}
	return m, err == nil
}

func hasID(members []member, pid int) bool {
	return slices.ContainsFunc(members, func(m member) bool { return m.PID == pid })
}

// isZombie is false where only the main thread has ended.
func (m member) isZombie() bool { return m.State == "X" || m.State == "Z" && m.NumThreads <= 1 }

func (m member) isAwake() bool { return m.State == "R" || m.State == "D" }

// isNewFork reports a copy of a shell that has hardly run, so may not have redirected its input yet.
func (m member) isNewFork() bool {
	return m.Flags&noExecFlag != 0 && m.isAwake() && m.UTime+m.STime < 2
}

func (m member) signal(signal syscall.Signal) { _ = unix.Kill(m.PID, signal) }

// environment waits out an exec, during which a process shows none.
func (m member) environment() []string {
	variables, err := m.proc.Environ()
	for tries := 0; err == nil && len(variables) == 0 && tries < 100; tries++ {
		now, ok := readMember(m.PID)
		variables, err = m.proc.Environ()
		if !ok || now.StartCode != 0 || now.Flags&exitingFlag != 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return variables
}

// number leaves alone the digits in a name, such as stage2.py.
var number = regexp.MustCompile(`\b\d+`)

// command is the command line without its numbers, so that it is the same for each seed.
func (m member) command() string {
	words, _ := m.proc.CmdLine()
	return number.ReplaceAllString(strings.Join(words, " "), "")
}

// inputPipe names the pipe on its stdin, or is empty.
func (m member) inputPipe() string {
	if info, err := os.Stat(descriptorPath(m.PID, stdin)); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return ""
	}
	return fileAt(m.PID, stdin)
}

func (m member) writesTo(file string) bool {
	return file != "" && (fileAt(m.PID, stdout) == file || fileAt(m.PID, stderr) == file)
}

func (m member) hasUnreadInput() bool {
	input, err := unix.Open(descriptorPath(m.PID, stdin), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return false
	}
	defer unix.Close(input)
	return hasUnread(input)
}

// signalSet has a bit for each signal, as in /proc/PID/status.
type signalSet uint64

func (s signalSet) has(signal syscall.Signal) bool { return s>>(signal-1)&1 != 0 }

func (m member) signals() (caught, ignored signalSet) {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(m.PID) + "/status") // procfs leaves these fields out.
	return signalSet(labelled(status, "SigCgt", 16)), signalSet(labelled(status, "SigIgn", 16))
}

// labelled reads the number on a line of the form "label: number", other than the first line.
func labelled(text []byte, label string, base int) uint64 {
	_, rest, _ := strings.Cut(string(text), "\n"+label+":")
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.ParseUint(strings.TrimSpace(line), base, 64)
	return number
}

// fileAt names what a process has open under a descriptor, such as "pipe:[123]".
func fileAt(pid, descriptor int) string {
	name, _ := os.Readlink(descriptorPath(pid, descriptor))
	return name
}

func descriptorPath(pid, descriptor int) string {
	return "/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(descriptor)
}

// withDescendants returns the members that are chosen or descend from one that is.
func withDescendants(members []member, chosen func(member) bool) (found []member) {
	for _, m := range members {
		if hasID(found, m.PPID) || chosen(m) {
			found = append(found, m)
		}
	}
	return found
}

// sortParentsFirst orders members by their start. That is known only to 10 ms, and IDs wrap around,
// so the number of ancestors settles a tie.
func sortParentsFirst(members []member) {
	parents := map[int]int{}
	for _, m := range members {
		parents[m.PID] = m.PPID
	}
	ancestors := func(m member) (count int) {
		for pid := m.PPID; pid != 0 && count < len(members); pid = parents[pid] { // A reused ID could close a loop.
			count++
		}
		return count
	}
	slices.SortStableFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.Starttime, b.Starttime), cmp.Compare(ancestors(a), ancestors(b)))
	})
}

func without(members, unwanted []member) []member {
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return hasID(unwanted, m.PID) })
}
