package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxrssUnit    = 1 << 10
	unreadRequest = unix.TIOCINQ
)

// ownProgram works even after an upgrade has replaced the file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

func pipe() (readEnd, writeEnd int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], err
}

func exitDescriptor(pid int) (int, error) { return unix.PidfdOpen(pid, 0) }

// groupsIn lists the groups whose leader works in a directory.
func groupsIn(dir string) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		workingDir, _ := os.Readlink(procPath(pid, "cwd"))
		return workingDir != dir || !inGroup(pid, pid)
	})
}

func groupExceeds(group int, limit int64) bool {
	pids := members(group)
	var resident, proportional int64
	for _, pid := range pids {
		resident += kibibytes(pid, "status", "VmRSS:") << 10
	}
	if resident <= limit || len(pids) == 1 {
		return resident > limit
	}
	// Forks share pages, which the cheap figure counts once for each.
	for _, pid := range pids {
		proportional += kibibytes(pid, "smaps_rollup", "Pss:") << 10
	}
	return proportional > limit
}

func groupActivity(group int) (total Activity) {
	const clockTick = 10 * time.Millisecond
	const firstTime, lastTime = 11, 14 // utime to cstime, counted from the field after the name.
	for _, pid := range members(group) {
		stat, _ := os.ReadFile(procPath(pid, "stat"))
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		total.Waiting = total.Waiting || len(fields) > 0 && strings.ContainsAny(fields[0], "RD")
		for i := firstTime; i <= lastTime && i < len(fields); i++ {
			ticks, _ := strconv.Atoi(fields[i])
			total.CPU += time.Duration(ticks) * clockTick
		}
	}
	return total
}

// kibibytes reads a labelled size. It is zero for a process that has just ended.
func kibibytes(pid int, file, label string) int64 {
	content, _ := os.ReadFile(procPath(pid, file))
	_, rest, _ := strings.Cut(string(content), "\n"+label)
	number, _, _ := strings.Cut(rest, "kB")
	size, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return size
}

func members(group int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool { return !inGroup(pid, group) })
}

func inGroup(pid, group int) bool {
	actual, err := unix.Getpgid(pid)
	return err == nil && actual == group
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procPath(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }
