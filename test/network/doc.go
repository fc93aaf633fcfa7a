// Package network holds no code but its tests, which run a coordinator and workers in network
// namespaces of their own making, joined by links that they cut and delay. They need Linux with user
// namespaces, util-linux and iproute2, and touch no network of the host.
//
//	go test -tags fleet -v ./test/network
package network
