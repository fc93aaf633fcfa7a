package server

import (
	"context"
	"errors"
	"syscall"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

var (
	errClosing    = status.Error(codes.Unavailable, "the coordinator is shutting down")
	errUnwritable = errors.New("the coordinator cannot write its store")
)

// statusOf gives the errors of the other packages their gRPC codes.
func statusOf(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	if field, found := errors.AsType[*spec.FieldError](err); found {
		violation := &errdetails.BadRequest_FieldViolation{Field: field.Field, Description: field.Err.Error()}
		detailed, detailErr := status.New(codes.InvalidArgument, err.Error()).WithDetails(&errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{violation}})
		if detailErr == nil {
			return detailed.Err()
		}
	}
	_, isConflict := errors.AsType[*study.ConflictError](err)
	code := codes.Internal
	switch {
	case isConflict:
		code = codes.FailedPrecondition
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrLost), errors.Is(err, errUnwritable) && store.Permanent(err):
		code = codes.DataLoss
	case errors.Is(err, store.ErrNoStudy), errors.Is(err, store.ErrNoFile):
		code = codes.NotFound
	case errors.Is(err, errUnwritable), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		code = codes.Unavailable
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		code = status.FromContextError(err).Code()
	}
	return status.Error(code, err.Error())
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// pageSize applies a list's default and limit.
func pageSize(requested int32, usual, most int) (int, error) {
	if requested < 0 {
		return 0, invalid("page_size is %d, and cannot be negative", requested)
	}
	if requested == 0 {
		return usual, nil
	}
	return min(int(requested), most), nil
}
