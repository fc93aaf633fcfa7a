// Package protocol holds what a worker and its coordinator must agree on beyond their messages.
package protocol

// The times of the Work stream, in seconds. A worker must notice a dead stream and open another
// before it loses its leases: HeartbeatSeconds < RedialSeconds < SilenceSeconds, and RetrySeconds <
// BreakSeconds < RestartSeconds.
const (
	// HeartbeatSeconds lie between a worker's heartbeats, each of which is answered.
	HeartbeatSeconds = 5.0
	// RedialSeconds is how long a worker waits for any message before it opens a new stream.
	RedialSeconds = 4 * HeartbeatSeconds
	// SilenceSeconds is how long a worker that sends nothing keeps its leases.
	SilenceSeconds = RedialSeconds + 2*HeartbeatSeconds

	// RetrySeconds is the longest pause between two attempts to connect.
	RetrySeconds = 1.0
	// BreakSeconds is how long a worker whose stream broke keeps its leases.
	BreakSeconds = 5 * RetrySeconds
	// RestartSeconds is how long a restarted coordinator keeps the leases of a worker it has not seen.
	RestartSeconds = 3 * BreakSeconds
)

// gRPC's keepalive pings, in seconds.
const (
	// ClientPingSeconds is how long a client's connection may be quiet, and its ping unanswered.
	ClientPingSeconds = 15.0
	// MinPingSeconds is the shortest interval between pings that a coordinator accepts.
	MinPingSeconds = ClientPingSeconds / 3
	// ServerPingSeconds is ClientPingSeconds for the coordinator's side.
	ServerPingSeconds = 2 * SilenceSeconds
)

// LookSeconds lie between a worker's looks at its running pulls.
const LookSeconds = 0.09

// ProgressSeconds is the least time between two messages about a running pull of an age: four a
// second for a young one, and one for an old one.
func ProgressSeconds(age float64) float64 { return min(max(age/20, 0.25), 1) }
