package server

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	usualPage, largestPage = 100, 1000
	// A page ends early at this size, which leaves room for one more entry in gRPC's 4 MiB.
	pageBytes = 1 << 20
)

func (s *studyService) GetStudy(ctx context.Context, request *jackpotv1.GetStudyRequest) (*jackpotv1.Study, error) {
	return s.answer(ctx, func() (*entry, error) { return s.lookup(request.GetName()) })
}

func (s *studyService) ListStudies(ctx context.Context, request *jackpotv1.ListStudiesRequest) (*jackpotv1.ListStudiesResponse, error) {
	size, err := pageSize(request.GetPageSize(), usualPage, largestPage)
	if err != nil {
		return nil, err
	}
	page := &jackpotv1.ListStudiesResponse{}
	return page, s.transact(ctx, func() error {
		names := slices.Sorted(maps.Keys(s.byName))
		start, _ := slices.BinarySearch(names, request.GetPageToken())
		bytes := 0
		for _, name := range names[start:] {
			if len(page.Studies) == size || bytes > pageBytes {
				page.NextPageToken = name
				break
			}
			outline := s.outline(s.byName[name])
			page.Studies, bytes = append(page.Studies, outline), bytes+proto.Size(outline)
		}
		return nil
	})
}

func (s *studyService) ListWorkers(ctx context.Context, request *jackpotv1.ListWorkersRequest) (*jackpotv1.ListWorkersResponse, error) {
	size, err := pageSize(request.GetPageSize(), usualPage, largestPage)
	if err != nil {
		return nil, err
	}
	start := uint64(0)
	if token := request.GetPageToken(); token != "" {
		if start, err = strconv.ParseUint(token, 10, 31); err != nil {
			return nil, invalid("page_token %q is not one that ListWorkers gave", token)
		}
	}
	page := &jackpotv1.ListWorkersResponse{}
	return page, s.transact(ctx, func() error {
		workers := s.fleet.Workers()
		page.Workers = workers[min(int(start), len(workers)):]
		if len(page.Workers) > size {
			page.Workers, page.NextPageToken = page.Workers[:size], strconv.Itoa(int(start)+size)
		}
		return nil
	})
}

func (s *studyService) ForecastStudy(ctx context.Context, request *jackpotv1.ForecastStudyRequest) (forecast *jackpotv1.Forecast, err error) {
	err = s.transact(ctx, func() error {
		e, err := s.lookupLoaded(request.GetName())
		if err != nil {
			return err
		}
		if forecast, err = e.study.Forecast(request.GetFurther()); err != nil {
			return invalid("%v", err)
		}
		return nil
	})
	return forecast, err
}

func (s *studyService) GetCharts(ctx context.Context, request *jackpotv1.GetChartsRequest) (charts *jackpotv1.Charts, err error) {
	err = s.transact(ctx, func() error {
		e, err := s.lookup(request.GetName())
		if err != nil {
			return err
		}
		if charts = e.record.GetFinalCharts(); e.study != nil {
			charts = e.study.Charts()
		}
		return nil
	})
	return charts, err
}

// WatchStudy reads the newest status each time that it has sent one, so nothing queues up for a
// slow reader.
func (s *studyService) WatchStudy(request *jackpotv1.WatchStudyRequest, stream grpc.ServerStreamingServer[jackpotv1.Study]) error {
	const period, periodPerArm = 200 * time.Millisecond, 50 * time.Microsecond
	var sent *jackpotv1.Study
	var ending error
	for {
		latest, settled, err := s.look(stream.Context(), request.GetName(), sent)
		if err != nil {
			return err
		}
		if !proto.Equal(latest, sent) {
			if err := stream.Send(latest); err != nil {
				return err
			}
			sent = latest
		}
		if latest.GetStatus().GetState() != jackpotv1.State_STATE_RUNNING {
			return nil
		}
		if ending != nil {
			return ending
		}
		// On closing there is one more look, in case the study has just ended.
		ending = s.pause(stream.Context(), period+time.Duration(len(latest.GetStatus().GetArms()))*periodPerArm, settled)
	}
}

// look returns a study without its spec. While the store fails, that is the last one with the cause.
func (s *studyService) look(ctx context.Context, name string, last *jackpotv1.Study) (*jackpotv1.Study, <-chan struct{}, error) {
	var settled chan struct{}
	latest, err := s.answer(ctx, func() (*entry, error) {
		e, err := s.lookup(name)
		if err == nil {
			settled = e.settled
		}
		return e, err
	})
	if status.Code(err) == codes.Unavailable && last != nil {
		stuck := proto.CloneOf(last)
		stuck.Status.Message = "waiting: " + status.Convert(err).Message()
		return stuck, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	latest.Spec = nil
	return latest, settled, nil
}

func (s *studyService) Backup(_ *jackpotv1.BackupRequest, stream grpc.ServerStreamingServer[jackpotv1.BackupResponse]) error {
	snapshot, err := s.store.Snapshot()
	if err != nil {
		return statusOf(err)
	}
	defer snapshot.Close()
	for {
		part := make([]byte, pageBytes)
		length, err := snapshot.Read(part)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = stream.Send(&jackpotv1.BackupResponse{Data: part[:length]})
		}
		if err != nil {
			return statusOf(err)
		}
	}
}
