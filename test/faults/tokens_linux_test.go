package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

// tokens returns the coordinator's three, by their names in its secrets file.
func (s *scene) tokens() map[string]string {
	var secrets map[string]any
	must.Succeed(s.t, json.Unmarshal([]byte(s.Read(".jackpot/coordinator.secrets")), &secrets))
	tokens := map[string]string{}
	for _, name := range []string{"client_token", "worker_token", "viewer_token"} {
		if tokens[name], _ = secrets[name].(string); tokens[name] == "" {
			s.t.Fatalf("there is no %s", name)
		}
	}
	return tokens
}

func TestTokensStayInTheirFiles(t *testing.T) {
	s := newScene(t, "pulls: 2", `note environment "$(env)"; pass all; answer`)
	open := s.gate("all")
	processes := map[string]*harness.Process{"serve": s.Serve().Process}
	processes["worker"] = s.worker("a", 2, "JACKPOT_ACCESS="+s.Path(".jackpot/client.access"))
	processes["submit"] = s.Start("submit", "p.yaml", "--wait")
	s.awaitNotes("started", 2)

	places := map[string]string{}
	for name, process := range processes {
		for _, file := range []string{"cmdline", "environ"} {
			places[file+" of "+name] = s.Read(fmt.Sprintf("/proc/%d/%s", process.Pid(), file))
		}
	}
	open()
	processes["submit"].Wait().Expect(0)
	places["status"] = s.Expect(0, "status", "p", "--json").String()
	places["workers"] = s.Expect(0, "workers", "--json").String()
	places["a refusal"] = s.Expect(1, "status", "--access", ".jackpot/worker.access").String()
	places["a backup"] = s.Expect(0, "backup", "--out", "-").String()
	places["a solver's environment"] = s.Read("environment.log")
	for _, name := range []string{"submit", "worker", "serve"} {
		processes[name].Signal(syscall.SIGTERM)
		places["the output of "+name] = processes[name].Wait().Expect(0).String()
	}
	places["the output of run"] = s.Expect(0, "run", "p.yaml", "--fresh").String()
	places["a solver's environment under run"] = s.Read("environment.log")

	for name, token := range s.tokens() {
		for place, text := range places {
			if strings.Contains(text, token) {
				t.Errorf("the %s is in %s", name, place)
			}
		}
	}
	if strings.Contains(places["a solver's environment"], "client.access") {
		t.Error("solvers inherit the path of an access file")
	}
	for _, name := range []string{"client.access", "worker.access", "coordinator.secrets", "jackpot.db"} {
		info, err := os.Stat(s.Path(".jackpot/" + name))
		must.Succeed(t, err)
		if info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestRotatedTokensShutOutOldCopies(t *testing.T) {
	s := newScene(t, "pulls: 1", "pass all; answer")
	open := s.gate("all")
	const address = "127.0.0.2:0" // No other test listens there, so the port stays free for the restart.
	coordinator := s.Serve("--listen", address)
	old := s.tokens()
	s.Write("old-client.access", s.Read(coordinator.ClientAccess))
	s.Write("old-worker.access", s.Read(coordinator.WorkerAccess))
	s.worker("follows the file", 1)
	s.submit()
	s.awaitNotes("started", 1)
	outsider := s.Start("worker", "--access", "old-worker.access")
	outsider.AwaitStderr("connected to the coordinator")

	coordinator.Kill()
	s.Serve("--listen", address, "--rotate-tokens")
	for name, token := range s.tokens() {
		if token == old[name] {
			t.Errorf("the %s is unchanged", name)
		}
	}
	outsider.Wait().Expect(1).Says("current worker.access")
	s.Expect(1, "status", "--access", "old-client.access").Says("token")
	open()
	s.finishCleanly(1)
	s.checkStarts(1)
}
