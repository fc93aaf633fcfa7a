//go:build fleet

package fleet

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

const kubeConfig = `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: certificates/apiserver.crt}}]
users: [{name: admin, user: {token: %s}}]
`

// startKubernetes returns once kubectl in the box reaches an API server, whose namespace "fleet"
// holds pods to the restricted Pod Security Standard. There is no kubelet, so no pod runs.
func startKubernetes(t *testing.T, box *harness.Box) {
	t.Helper()
	site, token := harness.New(t), rand.Text()
	site.Write("tokens.csv", token+",admin,admin,system:masters\n")
	site.Write("config", fmt.Sprintf(kubeConfig, token))
	output(site, "openssl", "genrsa", "-out", "accounts.key", "2048")
	site.StartProgram("etcd", "--data-dir=etcd", "--unsafe-no-fsync")
	apiServer := site.StartProgram("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir=certificates", "--bind-address=127.0.0.1",
		"--advertise-address="+hostAddress, "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	t.Cleanup(apiServer.Kill)

	box.Env = append(box.Env, "KUBECONFIG="+site.Path("config"), "HOME="+site.Dir)
	apiServer.AwaitStderr("Serving securely")
	apiServer.Await("the API server is ready", func() bool { return succeeds(box, "kubectl", "get", "--raw=/readyz") })
	output(box, "kubectl", "create", "namespace", "fleet")
	output(box, "kubectl", "label", "namespace", "fleet", "pod-security.kubernetes.io/warn=restricted")
}

func apply(box *harness.Box, manifests string) harness.Result {
	box.Write("manifests.yaml", manifests)
	return box.StartProgram("kubectl", "apply", "--validate=strict", "--warnings-as-errors", "--filename=manifests.yaml").Wait()
}

// podCommand is the command line that the API server has stored for a workload's container.
func podCommand(t *testing.T, box *harness.Box, workload string) []string {
	t.Helper()
	var args []string
	stored := output(box, "kubectl", "--namespace=fleet", "get", workload, "--output=jsonpath={.spec.template.spec.containers[0].args}")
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
	isolated(t, func(box *harness.Box) {
		startKubernetes(t, box)
		const label = `gpu: "a" #b`
		manifests := box.Expect(0, "launch", "kubernetes", "--namespace", "fleet", "--name", "no", "--workers", "5", "--slots", "3",
			"--memory", "2Gi", "--label", label).Stdout
		apply(box, strings.ReplaceAll(manifests, "runAsNonRoot: true", "runAsNonRoot: false")).Expect(1).Says("restricted")
		apply(box, manifests).Expect(0).Prints("service/no-coordinator", "statefulset.apps/no-coordinator", "deployment.apps/no-worker")
		if got := output(box, "kubectl", "--namespace=fleet", "get", "deployment/no-worker",
			"--output=jsonpath={.spec.replicas} {..requests.cpu} {..limits.memory}"); got != "5 3 2Gi" {
			t.Errorf("the workers' number, cores and memory are %s", got)
		}

		// In place of a kubelet: run the stored commands, with the Secret between them.
		coordinator := box.Start(moved(podCommand(t, box, "statefulset/no-coordinator"), "/data", box.Dir, "no-coordinator", hostAddress)...)
		coordinator.Await("it has written its access files", func() bool { return box.Exists("jackpot/client.access") })
		createSecret := regexp.MustCompile(`kubectl .* create secret .*`).FindString(manifests)
		output(box, "sh", "-c", "cat jackpot/worker.access | "+createSecret)
		secretName := output(box, "kubectl", "--namespace=fleet", "get", "deployment/no-worker", "--output=jsonpath={..secretName}")
		mounted, err := base64.StdEncoding.DecodeString(
			output(box, "kubectl", "--namespace=fleet", "get", "secret", secretName, `--output=jsonpath={.data.worker\.access}`))
		if err != nil {
			t.Fatal(err)
		}
		box.Write("access/worker.access", string(mounted))
		box.Start(moved(podCommand(t, box, "deployment/no-worker"), "=/access", "="+box.Path("access"))...)

		box.Write("p.yaml", "goal: minimize\nbudget: {pulls: 9}\narms: [{name: a, command: 'echo {seed}', slots: 3, requires: ['"+label+"']}]\n")
		box.Expect(0, "submit", "p.yaml", "--wait", "--dir", "jackpot")
		expectPulls(t, box.Expect(0, "export", "--dir", "jackpot"), 9)

		workersAlone := box.Expect(0, "launch", "kubernetes", "--namespace", "fleet", "--access", "jackpot/worker.access").Stdout
		if got := apply(box, workersAlone).Expect(0).Stdout; got != "deployment.apps/jackpot-worker created\n" {
			t.Errorf("with --access, kubectl says %q", got)
		}
	})
}
