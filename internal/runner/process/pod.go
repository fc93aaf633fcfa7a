package process

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

const podInterval = 10 * time.Millisecond

// watchPod kills the largest pull shortly before a Kubernetes container reaches its memory limit.
// At the limit, under cgroup v2, the kernel would kill the worker and all its pulls together.
func (g *Guard) watchPod(cgroup fs.FS) (stop func()) {
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return func() {}
	}
	return repeat(podInterval, func() {
		if nearlyFull(cgroup) {
			g.evictLargest()
		}
	})
}

// nearlyFull reads a container's cgroup, of either version. Cached files do not count, since the
// kernel drops them to make room.
func nearlyFull(cgroup fs.FS) bool {
	statFile := "memory.stat"
	text, err := fs.ReadFile(cgroup, "memory.max")
	if err != nil {
		statFile = "memory/memory.stat"
		text, _ = fs.ReadFile(cgroup, "memory/memory.limit_in_bytes")
	}
	limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return false // There is no limit.
	}
	stat, _ := fs.ReadFile(cgroup, statFile)
	var used int64
	for line := range strings.Lines(string(stat)) {
		if name, number, _ := strings.Cut(strings.TrimSpace(line), " "); name == "anon" || name == "rss" || name == "shmem" {
			bytes, _ := strconv.ParseInt(number, 10, 64)
			used += bytes
		}
	}
	// The reserve is for the kernel's own memory, and for what solvers take before the kill lands.
	reserve := max(limit/10, min(limit/4, 256<<20))
	return used > limit-reserve
}

// evictLargest holds the mutex throughout, so that no pull starts or is reaped meanwhile.
func (g *Guard) evictLargest() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var largest tree
	most := 0
	for dir, group := range g.groups {
		if group == starting {
			continue
		}
		pull, resident := tree{dirs: []string{dir}, groups: []int{group}, oldest: group}, 0
		for _, m := range pull.members(0) {
			resident += m.ResidentMemory()
		}
		if resident > most {
			largest, most = pull, resident
		}
	}
	if most > 0 {
		g.evicted.Store(largest.dirs[0], true)
		largest.kill()
	}
}
