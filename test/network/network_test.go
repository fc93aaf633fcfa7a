//go:build fleet && linux

package network

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

const (
	// hub is the address of the tests' own namespace, in which coordinators run.
	hub = "192.0.2.1"
	// role tells this binary, when it runs again, what it is.
	role = "JACKPOT_TEST_ROLE"
)

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(role) {
	case "resident":
		err = serveAsResident()
	case "hub":
		if err = flag.Set("test.parallel", "16"); err == nil { // The tests mostly wait.
			m.Run()
		}
	default:
		err = becomeHub()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// becomeHub runs the tests again in a new network namespace.
func becomeHub() error {
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	script := `ip link set lo up && ip address add ` + hub + `/32 dev lo && exec "$@"`
	command := append([]string{"unshare", "--map-root-user", "--net", "sh", "-c", script, "sh"}, os.Args...)
	return syscall.Exec(unshare, command, append(os.Environ(), role+"=hub", "PATH="+os.Getenv("PATH")+":/usr/sbin"))
}

var hosts atomic.Int32

// host is a network namespace with one link, to the hub.
type host struct {
	t    *testing.T
	box  *harness.Box
	pid  string // of a process that keeps the namespace
	link string // the hub's end
	// address is the host's own.
	address string
}

func newHost(t *testing.T, box *harness.Box) *host {
	keeper := box.StartProgram("unshare", "--net", "sh", "-c", "echo ready >&2; exec sleep 3600")
	keeper.AwaitStderr("ready")
	number := hosts.Add(1)
	h := &host{t: t, box: box, pid: fmt.Sprint(keeper.Pid()), link: fmt.Sprint("host", number), address: fmt.Sprint("192.0.2.", 100+number)}
	h.run("ip link add", h.link, "type veth peer name uplink netns", h.pid)
	h.run("ip link set", h.link, "up")
	for _, step := range []string{"address add " + h.address + "/24 dev uplink", "link set uplink up"} {
		h.run("nsenter --net --target", h.pid, "ip", step)
	}
	h.run("ip route add", h.address, "dev", h.link, "src", hub)
	return h
}

func (h *host) run(command ...string) {
	h.t.Helper()
	words := strings.Fields(strings.Join(command, " "))
	h.box.StartProgram(words[0], words[1:]...).Wait().Expect(0)
}

// cut makes the link drop every packet, while both ends believe that it is up.
func (h *host) cut() {
	const nobody = "lladdr 02:00:00:00:00:01 nud permanent"
	h.run("ip neighbour replace", h.address, "dev", h.link, nobody)
	h.run("nsenter --net --target", h.pid, "ip neighbour replace", hub, "dev uplink", nobody)
}

func (h *host) mend() {
	h.run("ip neighbour delete", h.address, "dev", h.link)
	h.run("nsenter --net --target", h.pid, "ip neighbour delete", hub, "dev uplink")
}

// worker starts one on the host, whose solvers find its name in $WORKER, and waits until it is attached.
func (h *host) worker(access, name string, slots int) {
	worker := h.box.StartProgram("nsenter", "--net", "--target", h.pid, "env", "WORKER="+name,
		"jackpot", "worker", "--access", access, "--name", name, "--slots", fmt.Sprint(slots))
	worker.AwaitStderr("connected to the coordinator")
}
