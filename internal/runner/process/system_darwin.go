package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	maxrssUnit    = 1
	unreadRequest = 0x4004667f // FIONREAD
)

func ownProgram() (string, error) { return os.Executable() }

func pipe() (readEnd, writeEnd int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err = syscall.Pipe(ends[:]); err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends[0], ends[1], err
}

func exitDescriptor(int) (int, error) { return 0, errors.ErrUnsupported }

// groupsIn finds nothing: without cgo, macOS does not tell where a process works.
func groupsIn(string) []int { return nil }

func groupExceeds(group int, limit int64) bool {
	var total int64
	for _, field := range groupColumn(group, "rss") {
		kibibytes, _ := strconv.ParseInt(field, 10, 64)
		total += kibibytes << 10
	}
	return total > limit
}

func groupActivity(group int) (total Activity) {
	total.Waiting = strings.ContainsAny(strings.Join(groupColumn(group, "state"), ""), "RU")
	for _, field := range groupColumn(group, "time") {
		var minutes, seconds float64
		if _, err := fmt.Sscanf(field, "%f:%f", &minutes, &seconds); err == nil {
			total.CPU += time.Duration((60*minutes + seconds) * float64(time.Second))
		}
	}
	return total
}

func groupColumn(group int, column string) []string {
	listing, _ := exec.Command("/bin/ps", "-o", column+"=", "-g", strconv.Itoa(group)).Output() // It fails once the group is gone.
	return strings.Fields(string(listing))
}
