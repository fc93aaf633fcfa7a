package process

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// startReaping reaps the orphans that this program adopts as a container's first process.
func startReaping() (stop func()) {
	if os.Getpid() != 1 || !hasProc() {
		return func() {}
	}
	var earlier []member
	return repeat(200*time.Millisecond, func() {
		// A zombie that is left for one round can be reaped by whoever is waiting for it.
		reapOrphans(earlier)
		earlier = zombieChildren()
	})
}

// zombieChildren leaves out this program's own group, where no pull's process is.
func zombieChildren() (zombies []member) {
	var first unix.Siginfo
	if unix.Waitid(unix.P_ALL, 0, &first, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil || first.Signo == 0 {
		return nil
	}
	for pid := range processIDs(0) {
		if m, ok := readMember(pid); ok && m.isZombie() && m.PPID == os.Getpid() && m.PGRP != unix.Getpgrp() {
			zombies = append(zombies, m)
		}
	}
	return zombies
}

// reapOrphans spares the children whose status somebody wants: our leaders, and those of an
// embedding program, for which package os holds a descriptor until it has waited for them.
func reapOrphans(zombies []member) {
	if len(zombies) == 0 {
		return
	}
	forking.Lock()
	defer forking.Unlock()
	held := map[int]bool{}
	descriptors, _ := filepath.Glob("/proc/self/fdinfo/*")
	for _, descriptor := range descriptors {
		info, _ := os.ReadFile(descriptor)
		held[int(labelled(info, "Pid", 10))] = true
	}
	for _, m := range zombies {
		if _, isLeader := leaders.Load(m.PID); !isLeader && !held[m.PID] {
			_, _ = unix.Wait4(m.PID, nil, unix.WNOHANG, nil)
		}
	}
}
