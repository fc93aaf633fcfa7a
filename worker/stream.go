package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// maxMessageBytes leaves room for framing under gRPC's limit of 4 MiB.
	maxMessageBytes = 7 << 19
	parallelUploads = 2
)

// stream is one Work call on a connection of its own. One goroutine receives and one sends; large
// solutions are uploaded beside them.
type stream struct {
	*worker
	coordinator *client.Client
	call        jackpotv1.WorkService_WorkClient

	helpers     sync.WaitGroup
	uploadTurns chan struct{}
	uploaded    chan *report
	saidLeaving bool
	// followed has the running pulls that this stream has told of. Only the sender uses it.
	followed map[*job]*followedPull
	// kept gets the progress whose solution has been uploaded.
	kept chan uploadedProgress
}

// runStream runs one stream to its end, and reports whether the coordinator ever answered on it.
// Nothing of the stream runs afterwards, so the next Hello lists every lease that has arrived.
func (w *worker) runStream(ctx context.Context, access client.Access) (answered bool, err error) {
	coordinator, err := client.Dial(access)
	if err != nil {
		return false, status.Error(codes.Unauthenticated, err.Error())
	}
	defer coordinator.Close()
	s := &stream{
		worker: w, coordinator: coordinator,
		uploadTurns: make(chan struct{}, parallelUploads), uploaded: make(chan *report), kept: make(chan uploadedProgress),
	}
	defer s.helpers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(w.timing.silence, func() { cancel(fmt.Errorf("no answer for %v", w.timing.silence)) })
	defer watchdog.Stop()

	if s.call, err = coordinator.Work.Work(ctx); err == nil {
		w.connection.Store(coordinator)
		hello := w.hello()
		s.helpers.Go(func() {
			// After io.EOF the receiver gets the stream's status.
			if err := s.sendAll(ctx, hello); err != nil && !errors.Is(err, io.EOF) {
				cancel(err)
			}
		})
		answered, err = s.receiveAll(access, watchdog)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answered, err
}

func (w *worker) hello() *jackpotv1.Hello {
	hello := &jackpotv1.Hello{
		Protocol: client.Protocol,
		Id:       w.ID,
		Name:     w.Name,
		Slots:    int32(w.Slots),
		Labels:   w.Labels,
		Held:     w.held.restart(),
	}
	if !w.stopAt.IsZero() {
		hello.SecondsLeft = proto.Float64(max(time.Until(w.stopAt).Seconds(), 0))
	}
	return hello
}

func (s *stream) receiveAll(access client.Access, watchdog *time.Timer) (answered bool, err error) {
	opened, swept := time.Now(), false
	for {
		response, err := s.call.Recv()
		if errors.Is(err, io.EOF) {
			return answered, errors.New("it ended the stream")
		}
		if err != nil {
			return answered, err
		}
		watchdog.Reset(s.timing.silence)
		if !answered {
			answered = true
			s.everAnswered.Store(true)
			s.Log.Info("connected to the coordinator", "address", access.Address, "worker", s.Name, "slots", s.Slots)
		}
		s.handle(response)
		if !swept && time.Since(opened) > s.timing.rebrief {
			swept = true
			s.studies.forgetOlder(opened)
		}
	}
}

func (s *stream) sendAll(ctx context.Context, hello *jackpotv1.Hello) error {
	heartbeats := time.NewTicker(s.timing.heartbeat)
	defer heartbeats.Stop()
	looks := time.NewTicker(lookInterval)
	defer looks.Stop()
	// The first heartbeat goes at once: its answer shows that the worker is accepted.
	err := errors.Join(s.call.Send(&jackpotv1.WorkRequest{Hello: hello}), s.call.Send(&jackpotv1.WorkRequest{}))
	for err == nil {
		select {
		case <-s.held.changed:
			err = s.sendReports(ctx, nil)
		case uploaded := <-s.uploaded:
			err = s.sendReports(ctx, []*report{uploaded})
		case <-looks.C:
			err = s.sendProgress(ctx)
		case uploaded := <-s.kept:
			err = s.sendUploaded(uploaded)
		case <-heartbeats.C:
			err = s.call.Send(&jackpotv1.WorkRequest{})
		case <-s.held.settled:
			return errors.Join(s.sendReports(ctx, nil), s.call.CloseSend())
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// sendReports sends the ready reports with all that are unsent, in as few messages as
// hold them.
func (s *stream) sendReports(ctx context.Context, ready []*report) error {
	reports, roundTrip, leaving := s.held.take()
	for _, report := range reports {
		if len(report.uploads) == 0 {
			ready = append(ready, report)
		} else {
			s.helpers.Go(func() { s.upload(ctx, report) })
		}
	}
	for len(ready) > 0 || leaving != s.saidLeaving {
		count := reportsInMessage(ready)
		request := &jackpotv1.WorkRequest{RoundTripSeconds: roundTrip.Seconds(), Leaving: leaving}
		for _, report := range ready[:count] {
			request.Reports = append(request.Reports, report.message)
			if report.progress != nil {
				request.Progress = append(request.Progress, report.progress)
			}
		}
		if err := s.call.Send(request); err != nil {
			return err
		}
		ready, s.saidLeaving = ready[count:], leaving
	}
	return nil
}

func reportsInMessage(reports []*report) int {
	size := 0
	for i, report := range reports {
		if size += proto.Size(report.message) + proto.Size(report.progress); size > maxMessageBytes && i > 0 {
			return i
		}
	}
	return len(reports)
}
