// Package coordinator is how commands reach studies: it finds a coordinator, or starts one in
// process on an idle store, and holds the exchanges that take more than one call.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
)

const (
	// answerTimeout bounds the first call, which is where a silent address shows.
	answerTimeout = 4 * time.Second
	// startTimeout lets a script start a coordinator and call it in the next line.
	startTimeout = 2 * time.Second
	// holderTimeout covers a coordinator that replays a large store, or another short command.
	holderTimeout = 8 * time.Second
	retryInterval = 50 * time.Millisecond
)

// ErrNoStore says that a directory has no store, and so no studies.
var ErrNoStore = server.ErrNoStore

// Target says where the studies are: behind an access file if there is one, or else in a directory.
type Target struct {
	AccessFile string
	Dir        string
}

// Connection is a client of a coordinator that has answered.
type Connection struct {
	*client.Client
	// Target is where it leads.
	Target Target

	offline *server.Server
}

// Open connects to the target. Where no coordinator runs in its directory, it starts one that
// hands out no work and ends with the connection.
func Open(ctx context.Context, target Target) (*Connection, error) {
	if target.AccessFile != "" {
		return OpenRunning(ctx, target)
	}
	return retry(ctx, holderTimeout, func() (*Connection, bool, error) {
		offline, err := server.Start(server.Config{Dir: target.Dir, Offline: true})
		switch {
		case errors.Is(err, server.ErrInUse):
			connection, passing, err := dialFile(ctx, target)
			if passing {
				err = fmt.Errorf("another process holds the store in %s and does not answer: %w", target.Dir, err)
			}
			return connection, passing, err
		case err != nil:
			return nil, false, err
		}
		studies, err := client.Dial(offline.ClientAccess())
		if err != nil {
			return nil, false, errors.Join(err, offline.Close())
		}
		return &Connection{Client: studies, Target: target, offline: offline}, false, nil
	})
}

// OpenRunning connects to a coordinator that runs on its own, and never touches a store.
func OpenRunning(ctx context.Context, target Target) (*Connection, error) {
	return retry(ctx, startTimeout, func() (*Connection, bool, error) {
		connection, passing, err := dialFile(ctx, target)
		switch {
		case passing && target.AccessFile == "":
			err = fmt.Errorf("no coordinator is running in %s; start one with `jackpot serve`, or use `jackpot run`, which needs none", target.Dir)
		case passing && !errors.Is(err, fs.ErrNotExist):
			err = fmt.Errorf("%w; is `jackpot serve` running there?", err)
		}
		return connection, passing, err
	})
}

// Attach connects to a coordinator in this process. Closing the connection leaves it running.
func Attach(coordinator *server.Server, dir string) (*Connection, error) {
	studies, err := client.Dial(coordinator.ClientAccess())
	if err != nil {
		return nil, err
	}
	return &Connection{Client: studies, Target: Target{Dir: dir}}, nil
}

// Offline reports that no coordinator runs on the store, so that no study there makes progress.
func (c *Connection) Offline() bool { return c.offline != nil }

// Close ends the connection, and releases a store that it holds.
func (c *Connection) Close() error {
	err := c.Client.Close()
	if c.offline != nil {
		err = errors.Join(err, c.offline.Close())
	}
	return err
}

// dialFile reads the target's access file anew and makes a first call. It reports whether an error
// may pass by itself.
func dialFile(ctx context.Context, target Target) (connection *Connection, passing bool, err error) {
	path := target.AccessFile
	if path == "" {
		path = filepath.Join(target.Dir, server.ClientAccessFile)
	}
	access, err := client.ReadAccess(path)
	if err != nil {
		return nil, errors.Is(err, fs.ErrNotExist), err
	}
	studies, err := client.Dial(access)
	if err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err = studies.Studies.ListStudies(ctx, &jackpotv1.ListStudiesRequest{PageSize: 1})
	switch status.Code(err) {
	case codes.Unavailable:
		passing, err = true, fmt.Errorf("cannot reach the coordinator at %s: %w", access.Address, err)
	case codes.DeadlineExceeded:
		passing, err = true, fmt.Errorf("cannot reach the coordinator at %s: no answer within %s", access.Address, answerTimeout)
	case codes.Unauthenticated, codes.PermissionDenied:
		err = fmt.Errorf("the coordinator refused the token in %s (%w); this command needs its current %s", path, err, server.ClientAccessFile)
	default:
		return &Connection{Client: studies, Target: target}, false, nil
	}
	return nil, passing, errors.Join(err, studies.Close())
}

// retry repeats an attempt while its error may pass, until the timeout.
func retry(ctx context.Context, timeout time.Duration, attempt func() (*Connection, bool, error)) (*Connection, error) {
	for start := time.Now(); ; {
		connection, passing, err := attempt()
		if !passing || time.Since(start) > timeout {
			return connection, err
		}
		if err := pause(ctx, retryInterval); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
