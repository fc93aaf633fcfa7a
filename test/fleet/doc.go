// Package fleet tests `jackpot launch` on a real Slurm of three nodes and against a real Kubernetes
// API server. Each test starts its own, inside namespaces that nothing outlives. They need root:
//
//	.ci/install-fleet && go test -tags fleet ./test/fleet/
package fleet
