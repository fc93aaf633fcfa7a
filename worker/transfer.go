package worker

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// errLeaseGone is the error of a transfer for a lease that the coordinator has taken back, or whose
// incumbent has been beaten. It is nobody's fault, and the lease gets an empty report.
var errLeaseGone = errors.New("the lease or its file is gone")

// download fetches a file over whichever connection is the latest, and outlasts the coordinator's
// absence. The writer that into returns starts at the file's beginning.
func (w *worker) download(ctx context.Context, hash string, into func() (io.Writer, error)) error {
	return w.retry(ctx, isOutage, func() error {
		file, err := into()
		if err != nil {
			return err
		}
		return w.connection.Load().Download(ctx, hash, file)
	})
}

// upload stores a report's solution and then hands the report to the sender. A coordinator that
// cannot store it just now is asked again, since the solution may be the study's best.
func (s *stream) upload(ctx context.Context, report *report) {
	select {
	case s.uploadTurns <- struct{}{}:
		defer func() { <-s.uploadTurns }()
	case <-ctx.Done():
		return
	}
	err := s.retry(ctx, isWorthRetrying, func() error { return report.uploadSolutions(ctx, s.coordinator) })
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		report.withdraw()
		if !errors.Is(err, errLeaseGone) {
			s.Log.Warn("cannot hand in a solution; its pulls will run again", "cause", err)
			report.setFault(fmt.Errorf("cannot hand in a solution: %w", err))
		}
	}
	select {
	case s.uploaded <- report:
	case <-ctx.Done():
	}
}

// retry repeats a transfer for as long as it fails with a status that is temporary.
func (w *worker) retry(ctx context.Context, isTemporary func(codes.Code) bool, transfer func() error) error {
	pauses := backoff{limit: w.timing.retry}
	for first := true; ; first = false {
		err := transfer()
		remote, isRemote := status.FromError(err)
		switch code := remote.Code(); {
		case err == nil || !isRemote:
			return err
		case code == codes.NotFound || code == codes.PermissionDenied:
			return errLeaseGone
		case !isTemporary(code):
			return err
		case first && !isOutage(code):
			w.Log.Warn("the coordinator cannot take a solution; trying again", "cause", remote.Message())
		}
		if !pauses.wait(ctx, nil) {
			return ctx.Err()
		}
	}
}

// isOutage reports an error that a new connection fixes. That includes Canceled, since closing the old
// connection cancels its calls.
func isOutage(code codes.Code) bool {
	return code == codes.Unavailable || code == codes.Canceled || code == codes.Aborted || code == codes.Unauthenticated
}

func isWorthRetrying(code codes.Code) bool { return code != codes.InvalidArgument }
