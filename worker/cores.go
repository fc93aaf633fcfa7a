package worker

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// spareThreads is how many goroutines can run while a solver runs in every slot.
const spareThreads = 2

// runtimeCores follows the CPU affinity and the cgroup's quota. It is read before reserveThreads
// can change it.
var runtimeCores = runtime.GOMAXPROCS(0)

// DefaultSlots is the number of cores that this process may use, by its CPU affinity, its
// container's quota and its Slurm allocation.
func DefaultSlots() int {
	quota, _ := os.ReadFile("/sys/fs/cgroup/cpu.max") // Only a container has it.
	allocation := cmp.Or(os.Getenv("SLURM_CPUS_PER_TASK"), os.Getenv("SLURM_CPUS_ON_NODE"))
	return limitCores(min(runtime.NumCPU(), runtimeCores, spec.MaxSlots), string(quota), allocation)
}

// limitCores applies what the runtime does not: it rounds a quota up, to two at least, and a Slurm
// site need not bind a job to its cores.
func limitCores(cores int, cpuMax, allocation string) int {
	var quota, period int
	if _, err := fmt.Sscan(cpuMax, &quota, &period); err == nil && period > 0 {
		cores = min(cores, quota/period)
	}
	if allocated, err := strconv.Atoi(allocation); err == nil && allocated > 0 {
		cores = min(cores, allocated)
	}
	return max(cores, 1)
}

// reserveThreads keeps solvers from occupying every thread of the Go scheduler. Each message would
// otherwise wait up to 10 ms for a preemption at every goroutine that it passes, whereas the
// kernel runs a waking thread at once.
func reserveThreads(slots int) {
	if threads := slots + spareThreads; threads > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(threads)
	}
}
