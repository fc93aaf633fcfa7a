//go:build fleet

package fleet

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/test/internal/site"
)

func apply(box *harness.Box, manifests string) harness.Result {
	box.Write("manifests.yaml", manifests)
	return box.StartProgram("kubectl", "apply", "--validate=strict", "--warnings-as-errors", "--filename=manifests.yaml").Wait()
}

// podCommand is the command line that the API server has stored for a workload's container.
func podCommand(t *testing.T, box *harness.Box, workload string) []string {
	t.Helper()
	var args []string
	stored := site.Output(box, "kubectl", "--namespace=fleet", "get", workload, "--output=jsonpath={.spec.template.spec.containers[0].args}")
	if err := json.Unmarshal([]byte(stored), &args); err != nil {
		t.Fatal(err)
	}
	return args
}

// moved replaces what only a pod has, such as its mounts, in each argument.
func moved(args []string, oldNew ...string) []string {
	for i, arg := range args {
		args[i] = strings.NewReplacer(oldNew...).Replace(arg)
	}
	return args
}

func TestKubernetesAcceptsTheManifests(t *testing.T) {
	site.Isolated(t, func(box *harness.Box) {
		site.StartAPIServer(t, box)
		site.Output(box, "kubectl", "create", "namespace", "fleet")
		site.Output(box, "kubectl", "label", "namespace", "fleet", "pod-security.kubernetes.io/warn=restricted")
		const label = `gpu: "a" #b`
		manifests := box.Expect(0, "launch", "kubernetes", "--namespace", "fleet", "--name", "no", "--workers", "5", "--slots", "3",
			"--memory", "2Gi", "--label", label).Stdout
		apply(box, strings.ReplaceAll(manifests, "runAsNonRoot: true", "runAsNonRoot: false")).Expect(1).Says("restricted")
		apply(box, manifests).Expect(0).Prints("service/no-coordinator", "statefulset.apps/no-coordinator", "deployment.apps/no-worker")
		if got := site.Output(box, "kubectl", "--namespace=fleet", "get", "deployment/no-worker",
			"--output=jsonpath={.spec.replicas} {..requests.cpu} {..limits.memory} {..maxSurge}"); got != "5 3 2Gi 0" {
			t.Errorf("the workers' number, cores, memory and spare pods in an update are %s", got)
		}

		// In place of a kubelet: run the stored commands, with the Secret between them.
		coordinator := box.Start(moved(podCommand(t, box, "statefulset/no-coordinator"), "/data", box.Dir, "no-coordinator", site.HostAddress)...)
		coordinator.Await("it has written its access files", func() bool { return box.Exists("jackpot/client.access") })
		createSecret := regexp.MustCompile(`kubectl .* create secret .*`).FindString(manifests)
		site.Output(box, "sh", "-c", "cat jackpot/worker.access | "+createSecret)
		secretName := site.Output(box, "kubectl", "--namespace=fleet", "get", "deployment/no-worker", "--output=jsonpath={..secretName}")
		mounted, err := base64.StdEncoding.DecodeString(
			site.Output(box, "kubectl", "--namespace=fleet", "get", "secret", secretName, `--output=jsonpath={.data.worker\.access}`))
		if err != nil {
			t.Fatal(err)
		}
		box.Write("access/worker.access", string(mounted))
		box.Start(moved(podCommand(t, box, "deployment/no-worker"), "=/access", "="+box.Path("access"))...)

		box.Write("p.yaml", "goal: minimize\nbudget: {pulls: 9}\narms: [{name: a, command: 'echo {seed}', slots: 3, requires: ['"+label+"']}]\n")
		box.Expect(0, "submit", "p.yaml", "--wait", "--dir", "jackpot")
		site.ExpectPulls(t, box.Expect(0, "export", "--dir", "jackpot"), 9)

		workersAlone := box.Expect(0, "launch", "kubernetes", "--namespace", "fleet", "--access", "jackpot/worker.access").Stdout
		if got := apply(box, workersAlone).Expect(0).Stdout; got != "deployment.apps/jackpot-worker created\n" {
			t.Errorf("with --access, kubectl says %q", got)
		}
	})
}
