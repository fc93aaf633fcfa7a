package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

const (
	usualPage, largestPage = 100, 1000
	// A page ends early at this size, which leaves room for one more entry in gRPC's 4 MiB.
	pageBytes = 1 << 20
)

func (s *studyService) GetStudy(ctx context.Context, request *jackpotv1.GetStudyRequest) (*jackpotv1.Study, error) {
	described, err := s.describe(ctx, reference{request.GetName(), request.GetId()})
	if err != nil {
		return nil, err
	}
	return fit(described.Study), nil
}

func (s *studyService) ListStudies(ctx context.Context, request *jackpotv1.ListStudiesRequest) (*jackpotv1.ListStudiesResponse, error) {
	size, err := pageSize(request.GetPageSize(), usualPage, largestPage)
	if err != nil {
		return nil, err
	}
	for {
		var outlines []*jackpotv1.Study
		var dormant []string
		err := s.read(ctx, func() error {
			start, _ := slices.BinarySearch(s.names, request.GetPageToken())
			outlines, dormant = nil, nil
			// The one after the page gives the next token.
			for i, name := range s.names[start:min(start+size+1, len(s.names))] {
				outlines = append(outlines, s.outline(s.byName[name]))
				if i < size && s.byName[name].dormant() {
					dormant = append(dormant, name)
				}
			}
			return nil
		})
		if err == nil {
			err = s.loadDormant(ctx, dormant...)
		}
		if err != nil {
			return nil, err
		}
		if len(dormant) == 0 {
			length := min(size, len(outlines), 1+len(firstThatFit(outlines, pageBytes)))
			page := &jackpotv1.ListStudiesResponse{Studies: outlines[:length]}
			if length < len(outlines) {
				page.NextPageToken = outlines[length].GetName()
			}
			return page, nil
		}
	}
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
	return page, s.read(ctx, func() error {
		workers := s.fleet.Workers()
		page.Workers = workers[min(int(start), len(workers)):]
		if len(page.Workers) > size {
			page.Workers, page.NextPageToken = page.Workers[:size], strconv.Itoa(int(start)+size)
		}
		return nil
	})
}

func (s *studyService) ForecastStudy(ctx context.Context, request *jackpotv1.ForecastStudyRequest) (forecast *jackpotv1.Forecast, err error) {
	estimate := func(from *study.Study) (err error) {
		if forecast, err = from.Forecast(request.GetFurther()); err != nil {
			return invalid("%v", err)
		}
		return nil
	}
	record, err := s.inspect(ctx, reference{name: request.GetName()}, func(e *entry) error { return estimate(e.study) })
	if err != nil || record.GetFinalStatus() == nil {
		return forecast, err
	}
	replayed, err := s.replay(ctx, record)
	if err == nil {
		err = estimate(replayed.Study)
	}
	return forecast, statusOf(err)
}

func (s *studyService) GetCharts(ctx context.Context, request *jackpotv1.GetChartsRequest) (charts *jackpotv1.Charts, err error) {
	record, err := s.inspect(ctx, reference{name: request.GetName()}, func(e *entry) error {
		charts = e.study.Charts()
		return nil
	})
	return cmp.Or(record.GetFinalCharts(), charts), err
}

// WatchStudy reads the newest status each time that it has sent one, so nothing queues up for a
// slow reader.
func (s *studyService) WatchStudy(request *jackpotv1.WatchStudyRequest, stream grpc.ServerStreamingServer[jackpotv1.Study]) error {
	const period, periodPerArm = 200 * time.Millisecond, 50 * time.Microsecond
	wanted := reference{request.GetName(), request.GetId()}
	var sent *jackpotv1.Study
	var closing error
	for {
		latest, err := s.describe(stream.Context(), wanted)
		if err != nil {
			return err
		}
		wanted.id, latest.Spec = latest.GetId(), nil
		wait := period + time.Duration(len(latest.GetStatus().GetArms()))*periodPerArm
		if !proto.Equal(fit(latest.Study), sent) {
			if err := stream.Send(latest.Study); err != nil {
				return err
			}
			sent = latest.Study
		}
		switch fault := latest.GetStoreFault(); {
		case latest.GetStatus().GetState() != jackpotv1.State_STATE_RUNNING:
			return nil
		case fault.GetPermanent():
			return status.Error(codes.DataLoss, fault.GetCause())
		case closing != nil:
			return closing
		}
		// On closing there is one more look, in case the study has just ended.
		closing = s.pause(stream.Context(), wait, latest.ended)
	}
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
