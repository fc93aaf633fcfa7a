package process

import (
	"syscall"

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

// statusOf tells how another's child has ended. It is zero until the child is reaped, and then not known before Linux 6.15.
func statusOf(exitDescriptor int) (status syscall.WaitStatus, known bool) {
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if err := unix.IoctlPidfdInfo(exitDescriptor, &info); err != nil || info.Mask&unix.PIDFD_INFO_EXIT == 0 {
		return 0, err == nil
	}
	return syscall.WaitStatus(info.Exit_code), true
}

// canSignal is false also for the ID of a thread that is not its process's first.
func canSignal(pid int) bool { return unix.Tgkill(pid, pid, 0) == nil }

// terminalOrPipe opens a pseudo-terminal that passes bytes on unchanged, or a pipe where none can be had.
func terminalOrPipe() (readEnd, writeEnd int, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	if readEnd, err = unix.Open("/dev/ptmx", flags, 0); err != nil {
		return pipe()
	}
	// Settings without flags turn off all processing, such as that of line ends.
	if unix.IoctlSetPointerInt(readEnd, unix.TIOCSPTLCK, 0) == nil && unix.IoctlSetTermios(readEnd, unix.TCSETS, &unix.Termios{Cflag: unix.CS8 | unix.B38400}) == nil {
		if peer, _, failed := unix.Syscall(unix.SYS_IOCTL, uintptr(readEnd), unix.TIOCGPTPEER, flags); failed == 0 {
			return readEnd, int(peer), nil
		}
	}
	_ = unix.Close(readEnd)
	return pipe()
}

func (p *Process) exceeds(limit int64) bool {
	members := p.members()
	var resident, proportional int64
	for _, m := range members {
		resident += int64(m.ResidentMemory())
	}
	if resident <= limit || len(members) == 1 {
		return resident > limit
	}
	// Forks share pages, which the cheap figure counts once for each.
	for _, m := range members {
		pages, _ := m.proc.ProcSMapsRollup()
		proportional += int64(pages.Pss)
	}
	return proportional > limit
}
