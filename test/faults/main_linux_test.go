package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/test/harness"
)

var (
	long      = flag.Bool("long", false, "run every fault at full length, and over 200 kills")
	chaosSeed = flag.Uint64("seed", 1, "chooses the faults and their moments")
)

// margin is added to each promised time, so that a loaded machine passes.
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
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

// needUnshare skips a test where the system lets no user make these namespaces. In CI it fails.
func needUnshare(t *testing.T, flags ...string) {
	t.Helper()
	if output, err := exec.Command("unshare", append(flags, "true")...).CombinedOutput(); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fail()
		}
		t.Skipf("unshare %s: %v: %s", flags, err, output)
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
	must(t, err)
	return n
}
