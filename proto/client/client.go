// Package client connects to a coordinator: it reads and writes access files, dials with TLS and a
// token, and moves files by their SHA-256.
package client

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/jackpot-search/jackpot/internal/protocol"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Protocol is the version of the Work stream that this build speaks.
const Protocol = 2

// The flow-control windows cover 100 MB/s over a round trip of 80 ms. The connection's is the
// larger, so that a download leaves room for other calls.
const (
	streamWindow     = 8 << 20
	connectionWindow = 4 * streamWindow
)

// Client is a connection to a coordinator. It is safe for concurrent use.
type Client struct {
	Studies jackpotv1.StudyServiceClient
	Files   jackpotv1.FileServiceClient
	Work    jackpotv1.WorkServiceClient

	connection *grpc.ClientConn
}

// Dial prepares a connection, and keeps it up from the first call on. It does no I/O: an
// unreachable coordinator shows as UNAVAILABLE from a call.
func Dial(access Access) (*Client, error) {
	roots, err := access.roots()
	if err != nil {
		return nil, fmt.Errorf("bad access to %s: %w", access.Address, err)
	}
	// Passthrough resolves the host at each attempt, and asks DNS for no service records.
	connection, err := grpc.NewClient("passthrough:///"+access.Address,
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS13})),
		grpc.WithPerRPCCredentials(bearer{"authorization": "Bearer " + access.Token}),
		// Clusters set HTTPS_PROXY for the way out; the coordinator is inside.
		grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(streamWindow),
		grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: protocol.ClientPingSeconds * time.Second, Timeout: protocol.ClientPingSeconds * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: protocol.RetrySeconds * time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
	)
	if err != nil {
		return nil, fmt.Errorf("dial %s: %w", access.Address, err)
	}
	return &Client{
		Studies:    jackpotv1.NewStudyServiceClient(connection),
		Files:      jackpotv1.NewFileServiceClient(connection),
		Work:       jackpotv1.NewWorkServiceClient(connection),
		connection: connection,
	}, nil
}

// Close ends the connection and every call on it.
func (c *Client) Close() error { return c.connection.Close() }

// bearer is the metadata that carries the token with each call.
type bearer map[string]string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

func (bearer) RequireTransportSecurity() bool { return true }
