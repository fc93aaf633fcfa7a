//go:build fleet

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/test/internal/site"
)

// installed is where .ci/install-cluster puts its files.
const installed = "/opt/jackpot-cluster"

// hostState prints what Kubernetes changes on a machine that it has to itself.
const hostState = `cd /proc/sys
grep . vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max* kernel/hostname \
  net/ipv4/ip_forward net/netfilter/nf_conntrack_max
cut -d' ' -f1 /proc/modules; cat /proc/self/mounts /etc/hosts; ip -brief link; nft --stateless list ruleset
find /sys/fs/cgroup -type d \( -name kubepods -o -name 'jackpot-test-*' \)
ls -d /etc/cni/* /var/lib/kubelet /var/lib/cni /var/lib/containers/* /var/lib/containerd/* /run/containerd /var/log/pods \
  /opt/containerd /usr/libexec/kubernetes
true`

const coreFile = `cluster.local {
  bind %s
  kubernetes {
    kubeconfig %s test
  }
}
`

func testdata(t *testing.T, name string) string {
	return filepath.Join(harness.Root(t), "test/cluster/testdata", name)
}

// onANode runs a test's body with kubectl and docker at hand, and checks that the host is as it was.
func onANode(t *testing.T, body func(*harness.Box)) {
	t.Helper()
	if !site.Inside() {
		host := harness.New(t)
		before := site.Output(host, "sh", "-c", hostState)
		defer func() {
			if after := site.Output(host, "sh", "-c", hostState); after != before {
				t.Errorf("the host has changed from\n%s\nto\n%s", before, after)
			}
		}()
	}
	site.Isolated(t, func(box *harness.Box) {
		t.Setenv("PATH", strings.Join([]string{testdata(t, ""), installed + "/bin", os.Getenv("PATH")}, ":"))
		// The box has another HOME, by which Go would look for other caches.
		box.Env = append(box.Env, "GOCACHE="+site.Output(box, "go", "env", "GOCACHE"), "GOMODCACHE="+site.Output(box, "go", "env", "GOMODCACHE"))
		startNode(t, box)
		body(box)
	}, testdata(t, "cgroups.sh"))
}

// startNode starts a cluster of one node, with Services, their names, and a volume to claim.
func startNode(t *testing.T, box *harness.Box) {
	t.Helper()
	site.Output(box, "node.sh")
	box.StartProgram("containerd", "--config", testdata(t, "containerd.toml")).AwaitStderr("successfully booted")
	bases := box.StartProgram("bases.sh", installed+"/debian.tar")

	config := site.StartAPIServer(t, box)
	kubeconfig := "--kubeconfig=" + config
	box.StartProgram("kube-controller-manager", kubeconfig, "--leader-elect=false", "--secure-port=0", "--flex-volume-plugin-dir=/var/lib/volume-plugins",
		"--root-ca-file="+filepath.Join(filepath.Dir(config), "certificates/apiserver.crt"))
	box.StartProgram("kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0")
	bases.Wait().Expect(0)
	kubelet := box.StartProgram("kubelet", kubeconfig, "--config", testdata(t, "kubelet.yaml"), "--node-ip", site.HostAddress)
	kubelet.Await("the node is ready", func() bool {
		return site.Succeeds(box, "kubectl", "wait", "--for=condition=Ready", "node/"+site.HostName)
	})
	box.StartProgram("kube-proxy", kubeconfig, "--proxy-mode=nftables", "--conntrack-max-per-core=0", "--oom-score-adj=0")
	must.Succeed(t, os.WriteFile("/run/Corefile", fmt.Appendf(nil, coreFile, site.HostAddress, config), 0o600))
	box.StartProgram("coredns", "-conf", "/run/Corefile")

	site.Output(box, "kubectl", "apply", "--filename", testdata(t, "volume.yaml"))
	site.Output(box, "kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(box.StartProgram("sh", "-c", "kubectl get pods,events; tail -n 30 /var/log/pods/*/*/*.log").Wait())
		}
	})
}
