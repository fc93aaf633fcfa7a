package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/portfolio"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// parallelUploads lets small files share the coordinator's commits.
const parallelUploads = 16

// RefusedError is a portfolio that the coordinator will not run as it stands.
type RefusedError struct{ error }

func (e *RefusedError) Unwrap() error { return e.error }

// Submit makes a portfolio's study run: it creates it, or brings the one of that name up to date
// and resumes it. A study whose budget is used up comes back finished.
func (c *Connection) Submit(ctx context.Context, folio *portfolio.Portfolio, fresh bool) (*jackpotv1.Study, error) {
	if err := c.uploadInputs(ctx, folio); err != nil {
		return nil, err
	}
	study, err := c.Studies.CreateStudy(ctx, &jackpotv1.CreateStudyRequest{Study: folio.Study, Fresh: fresh, RequestId: rand.Text()})
	if status.Code(err) == codes.AlreadyExists {
		study, err = c.Studies.UpdateStudy(ctx, &jackpotv1.UpdateStudyRequest{Study: folio.Study})
		if status.Code(err) == codes.FailedPrecondition {
			return nil, &RefusedError{fmt.Errorf("%s: %s: undo that, or start over with --fresh", folio.Path, status.Convert(err).Message())}
		}
	}
	if status.Code(err) == codes.InvalidArgument {
		return nil, &RefusedError{locate(folio, status.Convert(err))}
	}
	if err != nil {
		return nil, err
	}
	if state := study.GetStatus().GetState(); state == jackpotv1.State_STATE_STOPPED || state == jackpotv1.State_STATE_FAILED {
		return c.Studies.ResumeStudy(ctx, &jackpotv1.ResumeStudyRequest{Name: study.GetName()})
	}
	return study, nil
}

func (c *Connection) uploadInputs(ctx context.Context, folio *portfolio.Portfolio) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for _, file := range folio.Study.GetSpec().GetFiles() {
		group.Go(func() error {
			source := folio.Sources[file.GetPath()]
			hash, err := c.Upload(ctx, source)
			if err == nil && hash != file.GetSha256() {
				return fmt.Errorf("%s changed while it was being read; try again once it is complete", source)
			}
			return err
		})
	}
	return group.Wait()
}

// locate adds the portfolio's line to the field that the coordinator names.
func locate(folio *portfolio.Portfolio, refusal *status.Status) error {
	for _, detail := range refusal.Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok && len(bad.GetFieldViolations()) > 0 {
			violation := bad.GetFieldViolations()[0]
			return folio.Locate(violation.GetField(), violation.GetDescription())
		}
	}
	return errors.New(folio.Path + ": " + refusal.Message())
}
