//go:build fleet

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/test/internal/site"
)

const workerPods = "--selector=app.kubernetes.io/component=worker"

// mySolver is the program that the docs' image adds. Its argument says how it behaves.
const mySolver = `#!/bin/sh
case $1 in
gated) touch "/tmp/at-gate.$$"; until [ -e /tmp/open ]; do sleep 0.1; done ;;
orphans) (setsid sleep 0.1 &); (sleep 0.1 &); sleep 0.3 ;;
hog) tail /dev/zero ;;
esac
echo "$JACKPOT_SEED"
`

// The steps share one cluster, which is slow to start, and each needs those before it.
func TestTheDocsRunStudiesInPods(t *testing.T) {
	onANode(t, func(box *harness.Box) {
		for _, step := range []func(*testing.T, *harness.Box){
			buildImages, deploy, runTheExample, deletePodsMidway, leaveOrphans, exhaustMemory,
		} {
			step(t, box)
		}
	})
}

// documented returns the block of code in docs/fleets.md that holds a text.
func documented(t *testing.T, box *harness.Box, text string) string {
	t.Helper()
	page := box.Read(filepath.Join(harness.Root(t), "docs/fleets.md"))
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("the docs have no block with %q", text)
	return ""
}

func shell(box *harness.Box, script string) {
	site.Output(box, "bash", "-eo", "pipefail", "-c", script)
}

// inWorkers runs a script in each worker pod, and returns all the words that they print.
func inWorkers(box *harness.Box, script string) (printed []string) {
	for pod := range strings.FieldsSeq(site.Output(box, "kubectl", "get", "pods", workerPods, "--output=name")) {
		printed = append(printed, strings.Fields(site.Output(box, "kubectl", "exec", pod, "--", "sh", "-c", script))...)
	}
	return printed
}

// submit starts a study, and waits for its end in the background.
func submit(box *harness.Box, name string, pulls int, rest string) *harness.Process {
	box.Write(name+".yaml", fmt.Sprintf("goal: minimize\nbudget: {pulls: %d}\n%s\n", pulls, rest))
	return box.Start("submit", name+".yaml", "--wait", "--json")
}

func buildImages(t *testing.T, box *harness.Box) {
	box.Write("image/Dockerfile", documented(t, box, "FROM jackpot"))
	box.Write("image/my-solver", mySolver)
	shell(box, "cd image\n"+strings.ReplaceAll(documented(t, box, "docker build"), "path/to/checkout", harness.Root(t)))
	t.Log("the images are built")
}

func deploy(t *testing.T, box *harness.Box) {
	// Only the fleet's size differs from the docs: it has to fit two cores.
	small := strings.NewReplacer("--workers 20 --slots 4 --memory 8Gi", "--workers 1 --slots 1 --memory 512Mi")
	shell(box, small.Replace(documented(t, box, "kubectl apply")))
	// On two cores, the new pod has room only once the old one has gone.
	shell(box, "kubectl set resources deployment/jackpot-worker --requests=cpu=600m; kubectl rollout status deployment/jackpot-worker")
	shell(box, "kubectl scale deployment/jackpot-worker --replicas=2")
	awaitWorkers(t, box)
	t.Log("the pods run")
}

// awaitWorkers returns once two worker pods run, and no other is left.
func awaitWorkers(t *testing.T, box *harness.Box) {
	t.Helper()
	shell(box, "kubectl rollout status deployment/jackpot-worker")
	harness.Eventually(t, "the old worker pods are gone", func() bool {
		return site.Output(box, "kubectl", "get", "pods", workerPods, "--output=jsonpath={..phase}") == "Running Running"
	})
}

// runTheExample follows the head of the manifests to submit the METIS example.
func runTheExample(t *testing.T, box *harness.Box) {
	if err := os.CopyFS(box.Dir, os.DirFS(filepath.Join(harness.Root(t), "examples/partition"))); err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile(`(?m)(^   .*\n)+`).FindAllString(strings.ReplaceAll(box.Read("jackpot.yaml"), "\n#", "\n"), 3)
	forward := box.StartProgram("bash", "-c", blocks[1])
	forward.Await("the port is forwarded", func() bool { return strings.Contains(forward.Stdout(), "Forwarding from") })
	shell(box, blocks[2])
	box.Env = append(box.Env, "JACKPOT_ACCESS="+box.Path("client.access"))
	if study := box.Expect(0, "status", "partition", "--json").Study(); study.State != "finished" || study.Best == nil {
		t.Errorf("the example has ended as %+v", study)
	}
	t.Log("the example has run")
}

func deletePodsMidway(t *testing.T, box *harness.Box) {
	const pulls = 60
	// Every other pull waits at the gate, so results are on record when the pods go.
	study := submit(box, "exact", pulls, "policy: round-robin\narms: [{name: quick, command: my-solver}, {name: gated, command: my-solver gated}]")
	awaitGates := func() {
		study.Await("both workers are in a pull", func() bool { return len(inWorkers(box, "find /tmp -name 'at-gate.*' | head -n 1")) == 2 })
	}
	awaitGates()
	shell(box, "kubectl delete $(kubectl get pods "+workerPods+" --output=name | head -n 1)")
	awaitWorkers(t, box)
	awaitGates()
	if done := box.Expect(0, "status", "exact", "--json").Study().Pulls; done == 0 || done >= pulls {
		t.Fatalf("%d pulls are not midway", done)
	}
	shell(box, "kubectl delete pod jackpot-coordinator-0")
	inWorkers(box, "touch /tmp/open")

	if result := study.Wait().Expect(0).Study(); result.State != "finished" || result.Pulls != pulls {
		t.Errorf("the study is %s with %d pulls", result.State, result.Pulls)
	}
	site.ExpectPulls(t, box.Expect(0, "export", "exact"), pulls)
	t.Log("the budget is exact")
}

func leaveOrphans(t *testing.T, box *harness.Box) {
	if first := inWorkers(box, "cat /proc/1/comm"); fmt.Sprint(first) != "[jackpot jackpot]" {
		t.Fatalf("the pods' first processes are %v", first)
	}
	submit(box, "orphans", 10, "arms: [{name: a, command: my-solver orphans}]").Wait().Expect(0)
	harness.Eventually(t, "no zombie is left", func() bool { return len(inWorkers(box, "grep -ls '^State:.Z' /proc/*/status; true")) == 0 })
	t.Log("orphans are reaped")
}

// exhaustMemory checks that the kernel's OOM killer never acts: under cgroup v2 it would kill the whole container.
func exhaustMemory(t *testing.T, box *harness.Box) {
	submit(box, "hog", 40, "policy: round-robin\narms: [{name: good, command: my-solver}, {name: hog, command: my-solver hog}]").Wait().Expect(0)
	box.Expect(0, "status", "hog").Says("pod was running out of memory")
	if kills := inWorkers(box, "grep '^oom_kill ' /sys/fs/cgroup/memory/memory.oom_control"); fmt.Sprint(kills) != "[oom_kill 0 oom_kill 0]" {
		t.Errorf("the kernel has counted %v", kills)
	}
	if restarts := site.Output(box, "kubectl", "get", "pods", "--output=jsonpath={..restartCount}"); restarts != "0 0 0" {
		t.Errorf("the pods have restarted %s times", restarts)
	}
}
