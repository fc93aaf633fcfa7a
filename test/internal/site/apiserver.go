package site

import (
	"crypto/rand"
	"fmt"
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

// StartAPIServer returns once kubectl in the box reaches a Kubernetes API server. It gives the
// path of the kubeconfig.
func StartAPIServer(t *testing.T, box *harness.Box) string {
	t.Helper()
	state, token := harness.New(t), rand.Text()
	state.Write("tokens.csv", token+",admin,admin,system:masters\n")
	state.Write("config", fmt.Sprintf(kubeConfig, token))
	Output(state, "openssl", "genrsa", "-out", "accounts.key", "2048")
	state.StartProgram("etcd", "--data-dir=etcd", "--unsafe-no-fsync")
	apiServer := state.StartProgram("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir=certificates", "--bind-address=127.0.0.1",
		"--advertise-address="+HostAddress, "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	t.Cleanup(apiServer.Kill)

	box.Env = append(box.Env, "KUBECONFIG="+state.Path("config"), "HOME="+state.Dir)
	apiServer.AwaitStderr("Serving securely")
	apiServer.Await("the API server is ready", func() bool { return Succeeds(box, "kubectl", "get", "--raw=/readyz") })
	return state.Path("config")
}
