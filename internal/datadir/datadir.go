// Package datadir names the files in a coordinator's directory.
package datadir

// The files. All but the store hold a token or a key.
const (
	Store        = "jackpot.db"
	Secrets      = "coordinator.secrets"
	ClientAccess = "client.access"
	WorkerAccess = "worker.access"
	ViewerAccess = "viewer.access"
	Dashboard    = "dashboard.html"
)
