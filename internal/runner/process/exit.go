package process

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// bySignal plus a signal's number is the exit code by which shells and runtimes report that signal.
const bySignal = 128

// Exit is how a pull's processes ended.
type Exit struct {
	// Status is the leader's.
	Status syscall.WaitStatus
	// Forced says that a solver or a filter had not ended when its time was up, and was killed.
	Forced bool
	// OverMemory says that the processes together passed their cap, or that they were Evicted.
	OverMemory bool
	// Evicted says that they were killed as the largest pull of a pod that was short of memory.
	Evicted bool
	// Escaped says that a descendant could not be found or killed, so the directory is not safe to reuse.
	Escaped bool
	// solverDied says that a solver died of the stop signal or gave up at it, whatever its wrapper has made of that.
	solverDied bool
}

// Signal is the signal that ended the leader, also where a shell or a runtime has turned SIGKILL
// or SIGTERM into an exit code. It is zero for none, as for the 130 that handlers of SIGINT exit with.
func (e Exit) Signal() syscall.Signal {
	if e.Status.Signaled() {
		return e.Status.Signal()
	}
	if signal := syscall.Signal(e.Status.ExitStatus() - bySignal); signal == unix.SIGKILL || signal == unix.SIGTERM {
		return signal
	}
	return 0
}

// Died reports that some process had no chance to finish its files or its output. Otherwise the
// pull ended by itself, with the exit code in Status.
func (e Exit) Died() bool { return e.Forced || e.solverDied || e.Signal() != 0 }

// String completes a sentence that starts with the program.
func (e Exit) String() string {
	switch {
	case e.Forced:
		return "was killed (SIGKILL) before it had ended"
	case e.Status.Signaled():
		return fmt.Sprintf("died of %s (%v)", unix.SignalName(e.Status.Signal()), e.Status.Signal())
	case e.solverDied:
		return fmt.Sprintf("did not finish after the signal that stopped it, and its wrapper exited with code %d", e.Status.ExitStatus())
	}
	return fmt.Sprintf("exited with code %d", e.Status.ExitStatus())
}
