package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/proto/client"
)

// awaitAccess allows for a worker that is started together with its coordinator, perhaps on a
// shared file system that shows new files late.
func awaitAccess(ctx context.Context, config Config) (client.Access, error) {
	ctx, cancel := context.WithTimeout(ctx, max(config.timing.access, config.IdleExit))
	defer cancel()
	pauses := backoff{limit: config.timing.retry / 5}
	for first := true; ; first = false {
		access, err := config.Access()
		if !errors.Is(err, fs.ErrNotExist) {
			return access, err
		}
		if first {
			config.Log.Info("waiting for the access file", "cause", err)
		}
		if !pauses.wait(ctx, nil) {
			return access, fmt.Errorf("%w; `jackpot serve` writes worker.access to its --dir", err)
		}
	}
}

// stayConnected opens one stream after another, until the worker has handed in everything or ctx ends. Its error
// says that the coordinator will never accept this worker.
func (w *worker) stayConnected(ctx context.Context, access client.Access) error {
	pauses := backoff{limit: w.timing.retry}
	var distrusted client.Access
	var logged string
	for {
		answered, err := w.runStream(ctx, access)
		if ctx.Err() != nil || isClosed(w.held.settled) {
			return nil
		}
		if answered {
			pauses, distrusted, logged = backoff{limit: w.timing.retry}, client.Access{}, ""
		}
		cause := status.Convert(err).Message()
		switch {
		case isRefusal(err):
			return fmt.Errorf("the coordinator at %s refuses this worker: %s", access.Address, cause)
		case w.isWrongAccess(err) && access == distrusted:
			return fmt.Errorf("the access file does not fit the coordinator at %s: %s; use its current worker.access", access.Address, cause)
		case w.isWrongAccess(err):
			// A coordinator that starts with new tokens listens a moment before it writes them.
			distrusted, pauses.next = access, pauses.limit
		case cause != logged:
			logged = cause
			w.Log.Warn("no connection to the coordinator; trying again", "address", access.Address, "cause", cause)
		}
		if !pauses.wait(ctx, w.held.settled) {
			return nil
		}
		// Keep the old access after an error: the file may be in the middle of being replaced.
		if latest, err := w.Access(); err == nil {
			access = latest
		}
	}
}

func isRefusal(err error) bool {
	code := status.Code(err)
	return code == codes.FailedPrecondition || code == codes.InvalidArgument || code == codes.Unimplemented
}

// isWrongAccess blames a bad certificate on the access file only before the first contact. Later,
// another program may have the port while the coordinator is away.
func (w *worker) isWrongAccess(err error) bool {
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied:
		return true
	case codes.Unavailable:
		// gRPC keeps only the text of a handshake's error.
		return !w.everAnswered.Load() && strings.Contains(err.Error(), "x509: ")
	default:
		return false
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// backoff spaces out attempts: briefly at first, and never by more than limit.
type backoff struct {
	limit, next time.Duration
}

// wait reports false where ctx or stop cut it short. The pause is random, so that a fleet's
// workers do not all call at once.
func (b *backoff) wait(ctx context.Context, stop <-chan struct{}) bool {
	pause := max(b.next, b.limit/16)
	b.next = min(2*pause, b.limit)
	select {
	case <-time.After(pause - rand.N(pause/2)):
		return true
	case <-ctx.Done():
		return false
	case <-stop:
		return false
	}
}
