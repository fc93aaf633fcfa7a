// Package cluster builds the image and runs studies in pods, under a real kubelet with containerd
// and runc. It takes minutes, and needs root on a host with cgroup v1:
//
//	.ci/install-cluster && go test -tags fleet ./test/cluster/
package cluster
