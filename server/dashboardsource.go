package server

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/store"
)

// dashboardSource implements web.Source.
type dashboardSource struct{ *studyService }

func (s dashboardSource) Overview(ctx context.Context) (studies []*jackpotv1.Study, workers []*jackpotv1.WorkerStatus, err error) {
	err = s.transact(ctx, func() error {
		for _, name := range slices.Sorted(maps.Keys(s.byName)) {
			studies = append(studies, s.outline(s.byName[name]))
		}
		workers = s.fleet.Workers()
		return nil
	})
	return studies, workers, err
}

// WriteAnswer holds the file from the moment that it looks it up, so a better one cannot sweep it away.
func (s dashboardSource) WriteAnswer(ctx context.Context, study string, w io.Writer) error {
	var hash string
	var read *file
	err := s.transact(ctx, func() error {
		e, err := s.lookup(study)
		if err != nil {
			return err
		}
		status := s.outline(e).GetStatus()
		hash = cmp.Or(status.GetBest().GetSolutionSha256(), status.GetAnswerSha256())
		if read = s.files.byHash[hash]; read == nil {
			return store.ErrNoFile
		}
		read.readers++
		return nil
	})
	if read != nil {
		defer s.release(read)
	}
	if err != nil {
		return err
	}
	return statusOf(s.store.ReadFile(hash, func(chunk []byte) error {
		_, err := w.Write(chunk)
		return err
	}))
}
