// Package clients_test runs the example clients against a real coordinator.
package clients_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

// systemPython is the one for which Debian installs python3-grpcio.
const systemPython = "/usr/bin/python3"

func TestClients(t *testing.T) {
	here := filepath.Join(harness.Root(t), "examples", "clients")
	for name, prepare := range map[string]func(*testing.T) []string{
		"python": func(t *testing.T) []string {
			stubs := t.TempDir()
			must.BeAbleTo(t, "import Debian's python3-grpcio and python3-protobuf", systemPython, "-c", "import grpc, google.protobuf")
			must.BeAbleTo(t, "run Debian's protobuf-compiler and protobuf-compiler-grpc", "python/generate", stubs)
			return []string{"env", "PYTHONPATH=" + stubs, systemPython, filepath.Join(here, "python/client.py")}
		},
		"node": func(t *testing.T) []string {
			must.BeAbleTo(t, "run node with what `npm ci` installs in its folder", "node", "-e", "require('./node/node_modules/@grpc/grpc-js')")
			return []string{"node", filepath.Join(here, "node/client.js")}
		},
		"grpcurl": func(t *testing.T) []string {
			must.Have(t, "grpcurl", "jq")
			return []string{filepath.Join(here, "grpcurl/client.sh")}
		},
		"go": func(t *testing.T) []string {
			binary := filepath.Join(t.TempDir(), "client")
			if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "./go").CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			return []string{binary}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := prepare(t)
			box := harness.New(t)
			coordinator := box.Serve()
			coordinator.Worker()
			result := box.StartProgram(command[0], append(command[1:], coordinator.ClientAccess)...).Wait()

			value, _, _ := strings.Cut(box.Expect(0, "best", name, "--out", "solution").Stdout, "\n")
			want := strings.TrimSpace(value + " " + box.Read("solution"))
			if study := box.Expect(0, "status", name, "--json").Study(); result.Exit != 0 || strings.TrimSpace(result.Stdout) != want || study.State != "finished" {
				t.Fatalf("the study is %s; want the output %q, got %+v", study.State, want, result)
			}
		})
	}
}
