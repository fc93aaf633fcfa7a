package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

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
			return nil, &RefusedError{fmt.Errorf("%s: %s: undo that, or start over with --fresh, which stops the study and keeps it.\n"+
				"If this portfolio is for another problem, give it a name of its own", folio.Path, status.Convert(err).Message())}
		}
	}
	if status.Code(err) == codes.InvalidArgument {
		return nil, &RefusedError{locate(folio, status.Convert(err))}
	}
	if err != nil {
		return nil, err
	}
	if spec.Resumable(study.GetStatus()) {
		if study, err = c.Studies.ResumeStudy(ctx, &jackpotv1.ResumeStudyRequest{Name: study.GetName()}); err != nil {
			return nil, err
		}
	}
	return study, c.addArms(ctx, study)
}

// uploadInputs sends many small files at once, so that they share the coordinator's commits, and
// few large ones, so that neither side needs much memory.
func (c *Connection) uploadInputs(ctx context.Context, folio *portfolio.Portfolio) error {
	const bytesAtOnce, leastWeight, mostWeight = 16 << 20, 32 << 10, 1 << 20
	group, ctx := errgroup.WithContext(ctx)
	room := semaphore.NewWeighted(bytesAtOnce)
	upload := func(file *jackpotv1.File, source string) {
		weight := int64(leastWeight)
		if info, err := os.Stat(source); err == nil { // Upload reports the error.
			weight = min(max(info.Size(), leastWeight), mostWeight)
		}
		err := room.Acquire(ctx, weight)
		group.Go(func() error {
			if err != nil {
				return err
			}
			defer room.Release(weight)
			hash, err := c.Upload(ctx, source)
			if err == nil && hash != file.GetSha256() {
				return fmt.Errorf("%s changed while it was being read; try again once it is complete", source)
			}
			return err
		})
	}
	for file, source := range folio.Files() {
		upload(file, source)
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
