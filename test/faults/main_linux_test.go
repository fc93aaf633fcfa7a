package faults

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

var (
	long      = flag.Bool("long", false, "run every fault at full length, and over 200 kills")
	chaosSeed = flag.Uint64("seed", 1, "chooses the faults and their moments")
)

// margin is added to each promised time, so that the tests do not depend on speed.
const margin = 20 * time.Second

func TestMain(m *testing.M) {
	// These tests mostly wait, so all of them run at once, however few cores there are.
	if err := flag.Set("test.parallel", "64"); err != nil {
		panic(err)
	}
	m.Run()
}

func shortOrLong[T any](short, full T) T {
	if *long {
		return full
	}
	return short
}

// within waits for a condition, and logs how long that took beside what is promised.
func within(t *testing.T, promised time.Duration, since time.Time, what string, holds func() bool) {
	t.Helper()
	harness.Eventually(t, what, holds)
	took := time.Since(since).Round(time.Millisecond)
	t.Logf("%s after %v (promised: %v)", what, took, promised)
	if took > promised+margin {
		t.Error("that is far too late")
	}
}

// procField reads one field of a process's status, and gives "" for a process that is gone.
func procField(pid int, name string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	return value
}

func alive(pid int) bool {
	state := procField(pid, "State")
	return state != "" && state != "Z"
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	must.Succeed(t, err)
	return n
}
