package server

import (
	"cmp"
	"context"
	"io"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/redact"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// dashboardSource implements web.Source.
type dashboardSource struct{ *studyService }

// GetStudy gives all arms, as no message limits them here, and hides the spec's env from viewers.
func (s dashboardSource) GetStudy(ctx context.Context, request *jackpotv1.GetStudyRequest) (*jackpotv1.Study, error) {
	described, err := s.describe(ctx, reference{request.GetName(), request.GetId()})
	if err != nil {
		return nil, err
	}
	described.Spec = redact.Spec(described.GetSpec())
	return described.Study, nil
}

// Overview goes page by page, so that other calls get the lock in between.
func (s dashboardSource) Overview(ctx context.Context) (studies []*jackpotv1.Study, workers []*jackpotv1.WorkerStatus, err error) {
	for request := (&jackpotv1.ListStudiesRequest{PageSize: largestPage}); ; {
		page, err := s.ListStudies(ctx, request)
		if err != nil {
			return nil, nil, err
		}
		studies = append(studies, page.GetStudies()...)
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			break
		}
	}
	err = s.read(ctx, func() error {
		workers = s.fleet.Workers()
		return nil
	})
	return studies, workers, err
}

func (s dashboardSource) WriteAnswer(ctx context.Context, study string, rank int, w io.Writer) error {
	var runnerUp string
	if rank > 1 {
		described, err := s.describe(ctx, reference{name: study})
		if err != nil {
			return err
		}
		runnerUp = wording.AtRank(described.GetStatus(), rank).GetSolutionSha256()
	}
	choose := func() (string, error) {
		if rank > 1 {
			return runnerUp, nil
		}
		e, err := s.lookup(study)
		if err != nil {
			return "", err
		}
		status := s.outline(e).GetStatus()
		return cmp.Or(status.GetBest().GetSolutionSha256(), status.GetAnswerSha256()), nil
	}
	return s.readFile(choose, func(chunk []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		_, err := w.Write(chunk)
		return err
	})
}
