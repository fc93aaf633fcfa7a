//go:build fleet

package fleet

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

const (
	isolatedVariable = "JACKPOT_TEST_ISOLATED"
	// The machine's name and address inside the namespaces. The address is one for documentation.
	hostName, hostAddress = "node1", "192.0.2.1"
)

// isolated runs a test's body in a copy of this program with its own network, host name and
// processes. The kernel kills whatever is left there at the end.
func isolated(t *testing.T, body func(*harness.Box)) {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		body(harness.New(t))
		return
	}
	harness.Binary(t) // The build may need the network.
	t.Parallel()
	// The shell stays as process 1, which has to reap orphans.
	setup := "hostname " + hostName + " && ip link set lo up && ip address add " + hostAddress + `/32 dev lo && "$@"; exit $?`
	inner := exec.CommandContext(t.Context(), "unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", setup, "sh", os.Args[0], "-test.v", "-test.timeout=8m", "-test.run=^"+t.Name()+"$")
	inner.Env = append(os.Environ(), isolatedVariable+"=1")
	output, err := inner.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("inside the namespaces: %v\n%s", err, output)
	}
}

// output runs a program that must succeed.
func output(box *harness.Box, program string, args ...string) string {
	return strings.TrimSpace(box.StartProgram(program, args...).Wait().Expect(0).Stdout)
}

func succeeds(box *harness.Box, program string, args ...string) bool {
	return box.StartProgram(program, args...).Wait().Exit == 0
}
