package process

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestAPodIsNearlyFullOnlyOfMemoryThatCannotBeDropped(t *testing.T) {
	const gib = 1 << 30
	for _, c := range []struct {
		limit                  string
		private, shared, files int64
		want                   bool
	}{
		{fmt.Sprint(10 * gib), 8 * gib, 0, 2 * gib, false},
		{fmt.Sprint(10 * gib), 9*gib + 1, 0, 0, true},
		{fmt.Sprint(10 * gib), 5 * gib, 4*gib + 1, 0, true},
		{fmt.Sprint(gib / 2), 380 << 20, 0, 0, false},
		{fmt.Sprint(gib / 2), 390 << 20, 0, 0, true},
		{"max", 99 * gib, 0, 0, false},
		{"9223372036854771712", 99 * gib, 0, 0, false},
	} {
		for _, v := range []struct{ limitFile, statFile, stat string }{
			{"memory.max", "memory.stat", "anon %d\nshmem %d\nfile %d\nanon_thp %[1]d\n"},
			{"memory/memory.limit_in_bytes", "memory/memory.stat", "rss %d\nshmem %d\ncache %d\ntotal_rss %[1]d\n"},
		} {
			cgroup := fstest.MapFS{
				v.limitFile: {Data: []byte(c.limit + "\n")},
				v.statFile:  {Data: fmt.Appendf(nil, v.stat, c.private, c.shared, c.files)},
			}
			if nearlyFull(cgroup) != c.want {
				t.Errorf("%s: %+v", v.limitFile, c)
			}
		}
	}
	if nearlyFull(fstest.MapFS{}) {
		t.Error("a pod without a cgroup is full")
	}
}

func TestOnlyTheLargestPullIsEvicted(t *testing.T) {
	guard := startGuard(t)
	small := start(t, guard, shell("sleep 600"))
	large := start(t, guard, shell(`setsid sh -c 'held=$(seq 2000000); echo >ready; sleep 600; echo "$held"' & wait`))
	large.awaitFile("ready")

	guard.evictLargest()
	if exit := large.end(); !exit.Evicted || !exit.OverMemory {
		t.Errorf("the large pull: %+v", exit)
	}
	if small.Pump(0); small.Exited() || small.Finish().Evicted {
		t.Error("the small pull was killed too")
	}
}
