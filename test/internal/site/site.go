// Package site gives a test a machine of its own, on which to start Slurm or Kubernetes. It needs root.
package site

import (
	_ "embed" // for the script
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

// The machine's name and address inside the namespaces. The address is one for documentation.
const (
	HostName    = "login"
	HostAddress = "192.0.2.1"
)

const insideVariable = "JACKPOT_TEST_ISOLATED"

//go:embed isolate.sh
var isolate string

// Isolated runs a test's body in a copy of this program with its own network, mounts, host name and
// processes. The kernel kills whatever is left there at the end. A wrapper is a command that runs its arguments.
func Isolated(t *testing.T, body func(*harness.Box), wrapper ...string) {
	t.Helper()
	if Inside() {
		body(harness.New(t))
		return
	}
	harness.Binary(t) // The build may need the network.
	t.Parallel()
	command := slices.Concat(wrapper, []string{"unshare", "--net", "--uts", "--ipc", "--cgroup", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", isolate, "sh", HostName, HostAddress, os.Args[0], "-test.v", "-test.timeout=9m", "-test.run=^" + t.Name() + "$"})
	inner := exec.CommandContext(t.Context(), command[0], command[1:]...)
	inner.Env = append(os.Environ(), insideVariable+"=1")
	var output strings.Builder
	inner.Stdout = io.MultiWriter(t.Output(), &output)
	inner.Stderr = inner.Stdout
	if err := inner.Run(); err != nil || !strings.Contains(output.String(), "--- PASS: "+t.Name()) {
		t.Fatalf("inside the namespaces: %v", err)
	}
}

// Inside reports whether this is the copy of the program that Isolated has started.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Output runs a program that must succeed.
func Output(box *harness.Box, program string, args ...string) string {
	return strings.TrimSpace(box.StartProgram(program, args...).Wait().Expect(0).Stdout)
}

// Succeeds runs a program that may fail.
func Succeeds(box *harness.Box, program string, args ...string) bool {
	return box.StartProgram(program, args...).Wait().Exit == 0
}

// ExpectPulls checks that a study has exactly so many good pulls, each with a seed of its own.
func ExpectPulls(t *testing.T, export harness.Result, want int) {
	t.Helper()
	seeds := map[string]bool{}
	for _, row := range export.Rows() {
		switch seed, outcome := row[1], row[4]; {
		case outcome == "interrupted":
		case outcome != "ok" || seeds[seed]:
			t.Errorf("a failed or repeated pull: %v", row)
		default:
			seeds[seed] = true
		}
	}
	if len(seeds) != want {
		t.Errorf("the study has %d pulls, want %d", len(seeds), want)
	}
}
