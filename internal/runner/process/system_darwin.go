package process

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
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

func statusOf(int) (syscall.WaitStatus, bool) { return 0, false }

func canSignal(int) bool { return false }

func startReaping() (stop func()) { return func() {} }

func terminalOrPipe() (readEnd, writeEnd int, err error) { return pipe() }

func (p *Process) exceeds(limit int64) bool {
	listing, _ := exec.Command("/bin/ps", "-o", "rss=", "-g", strconv.Itoa(p.pid)).Output() // It fails once the group is gone.
	var total int64
	for field := range strings.FieldsSeq(string(listing)) {
		kibibytes, _ := strconv.ParseInt(field, 10, 64)
		total += kibibytes << 10
	}
	return total > limit
}
