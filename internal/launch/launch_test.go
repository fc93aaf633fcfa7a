package launch_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/jackpot-search/jackpot/internal/access"
	"github.com/jackpot-search/jackpot/internal/launch"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
)

const hostile = `a "b" 'c' $(touch x) $HOME \ #d: {e}; ` + "`f`"

func goodSlurm() launch.Slurm {
	return launch.Slurm{Fleet: launch.Fleet{Workers: 3, Slots: 2}, Time: 90 * time.Second}
}

func goodKubernetes() launch.Kubernetes {
	return launch.Kubernetes{Fleet: launch.Fleet{Workers: 3, Slots: 2}, Name: "jackpot", Image: "solvers:1", Storage: "10Gi"}
}

// runScript runs a batch script where jackpot and scancel print their arguments, one a line.
func runScript(t *testing.T, script func(binary string) string) []string {
	dir := t.TempDir()
	const printArguments = `printf '%s\n' "$@"`
	for name, body := range map[string]string{hostile: printArguments, "scancel": printArguments, "sinfo": "echo 192.0.2.1", "job": script(filepath.Join(dir, hostile))} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body), 0o700))
	}
	job := exec.Command("sh", "job")
	job.Dir, job.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin", "SLURM_JOB_ID=5", "SLURM_CPUS_PER_TASK=4"}
	output, err := job.Output()
	must.Succeed(t, err)
	return strings.Split(string(output), "\n")
}

func expectRun(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !strings.Contains("\n"+strings.Join(got, "\n")+"\n", "\n"+strings.Join(want, "\n")+"\n") {
		t.Errorf("want %q among the arguments %q", want, got)
	}
}

func TestScriptsKeepTextAsText(t *testing.T) {
	s := goodSlurm()
	s.AccessFile, s.Labels = hostile, []string{hostile}
	s.Coordinator = &launch.SlurmCoordinator{Portfolio: hostile, Dir: hostile, Out: hostile, Time: time.Hour}
	must.Succeed(t, s.Check())

	got := runScript(t, func(binary string) string { s.Binary = binary; return s.WorkerScript() })
	expectRun(t, got, "worker", "--access", hostile, "--time", "1m30s", "--label="+hostile, "--slots", "4")
	got = runScript(t, func(binary string) string { s.Binary = binary; return s.CoordinatorScript() })
	expectRun(t, got, "run", hostile, "--dir", hostile)
	expectRun(t, got, "--out", hostile, "--advertise", "192.0.2.1")
	expectRun(t, got, "--name=jackpot-workers-of-5")
}

func TestDirectives(t *testing.T) {
	s := goodSlurm()
	s.Options = []string{"-p", "short", `--comment=a "b"`}
	expectRun(t, strings.Split(s.WorkerScript(), "\n"), "#SBATCH --time=2", "#SBATCH --array=1-3", `#SBATCH -p short "--comment=a \"b\""`)
}

func TestManifestsKeepTextAsText(t *testing.T) {
	k := goodKubernetes()
	k.Labels, k.AccessFile = []string{hostile}, hostile
	must.Succeed(t, k.Check())
	var manifests strings.Builder
	must.Succeed(t, k.Write(&manifests))
	_, text, _ := strings.Cut(manifests.String(), "\n---\n")
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []struct{ Args []string } }
			}
		}
	}
	must.Succeed(t, yaml.Unmarshal([]byte(text), &deployment))
	args := deployment.Spec.Template.Spec.Containers[0].Args
	if !slices.Contains(args, "--label="+strings.ReplaceAll(hostile, "$", "$$")) {
		t.Errorf("the worker's arguments are %q", args)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	type slurm = launch.Slurm
	for cause, spoil := range map[string]func(*slurm){
		"--workers": func(s *slurm) { s.Workers = 0 },
		"--slots":   func(s *slurm) { s.Slots = 1 << 20 },
		"--time is": func(s *slurm) { s.Time = 0 },
		"--label":   func(s *slurm) { s.Labels = []string{"a\nb"} },
		"one line":  func(s *slurm) { s.Options = []string{"--comment=a\ntouch x"} },
		"clashes":   func(s *slurm) { s.Options = []string{"--time=5"} },
	} {
		s := goodSlurm()
		spoil(&s)
		if err := s.Check(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %q, got %v", cause, err)
		}
	}
	type kubernetes = launch.Kubernetes
	for cause, spoil := range map[string]func(*kubernetes){
		"--name ":     func(k *kubernetes) { k.Name = "a\n" },
		"--namespace": func(k *kubernetes) { k.Namespace = "a; b" },
		"--image":     func(k *kubernetes) { k.Image = "" },
		"--memory":    func(k *kubernetes) { k.Memory = "4" },
		"--storage":   func(k *kubernetes) { k.Storage = "1Gi}" },
		"one line":    func(k *kubernetes) { k.AccessFile = "a\u2028kind: Pod" },
	} {
		k := goodKubernetes()
		spoil(&k)
		if err := k.Check(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %q, got %v", cause, err)
		}
	}
}

func TestLoopbackIsRecognized(t *testing.T) {
	secrets, err := access.NewSecrets()
	must.Succeed(t, err)
	path := filepath.Join(t.TempDir(), "worker.access")
	for address, want := range map[string]error{
		"127.0.0.1:1": launch.ErrLoopback, "[::1]:1": launch.ErrLoopback, "localhost:1": launch.ErrLoopback, "head:1": nil, "192.0.2.1:1": nil,
	} {
		must.Succeed(t, client.Access{Address: address, CA: secrets.CA, Token: secrets.Worker}.Write(path))
		if err := launch.CheckAccess(path); !errors.Is(err, want) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestSubmitWithoutSlurmSaysSo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := goodSlurm().Submit(t.Context()); err == nil || !strings.Contains(err.Error(), "login node") {
		t.Errorf("got %v", err)
	}
}

func TestEveryCallGoesToTheClusterOfTheJobs(t *testing.T) {
	for _, test := range []struct {
		options []string
		answer  string
	}{
		{[]string{"--clusters=near,far"}, "7;far"},
		{[]string{"-M", "far"}, "7"},
		{[]string{"-Mfar", "-p", "short"}, "7"},
		{[]string{"--clusters", "far"}, "7;far"},
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		for name, last := range map[string]string{"sbatch": "echo '" + test.answer + "'", "scontrol": "exit 1", "scancel": "", "sinfo": "echo node"} {
			script := "#!/bin/sh\necho " + name + ` "$@" >> "$PATH/calls"` + "\n" + last
			must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
		}
		s := goodSlurm()
		s.Options, s.Coordinator = test.options, &launch.SlurmCoordinator{Dir: dir, Time: time.Hour}
		if _, err := s.Submit(t.Context()); err == nil || s.HasOneNode(t.Context()) {
			t.Errorf("%q: the failed release gives %v, or loopback may serve", test.options, err)
		}
		calls, err := os.ReadFile(filepath.Join(dir, "calls"))
		must.Succeed(t, err)
		for _, want := range []string{"\nsbatch --clusters=far ", "\nscontrol --clusters=far release 7\n", "\nscancel --clusters=far 7 7\n"} {
			if !strings.Contains(string(calls), want) {
				t.Errorf("%q: no %q in\n%s", test.options, want, calls)
			}
		}
	}
}
