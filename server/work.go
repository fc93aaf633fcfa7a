package server

import (
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/fleet"
)

// workService implements WorkService.
type workService struct {
	jackpotv1.UnimplementedWorkServiceServer
	*coordinator
}

type workStream = grpc.BidiStreamingServer[jackpotv1.WorkRequest, jackpotv1.WorkResponse]

var errEvicted = status.Error(codes.Aborted, "this stream was silent for too long, or a newer one has replaced it")

// link queues a worker's messages, so that the commit loop never waits for the network.
type link struct {
	mu    sync.Mutex
	queue []*jackpotv1.WorkResponse
	ready chan struct{}
	ended chan error
}

func (l *link) Deliver(messages ...*jackpotv1.WorkResponse) {
	l.mu.Lock()
	l.queue = append(l.queue, messages...)
	l.mu.Unlock()
	select {
	case l.ready <- struct{}{}:
	default:
	}
}

func (l *link) Evict() { l.end(errEvicted) }

func (l *link) end(err error) {
	select {
	case l.ended <- err:
	default:
	}
}

func (l *link) take() []*jackpotv1.WorkResponse {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.queue
	l.queue = nil
	return queue
}

func (s *workService) Work(stream workStream) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	hello := first.GetHello()
	if err := checkHello(hello); err != nil {
		return err
	}
	l := &link{ready: make(chan struct{}, 1), ended: make(chan error, 1)}
	var session fleet.Session
	_ = s.change(func() error {
		session = s.fleet.Attach(hello, l)
		return nil
	})
	s.log.Info("worker attached", "worker", hello.GetName(), "slots", hello.GetSlots(), "labels", hello.GetLabels())

	go func() { l.end(s.receive(stream, session, l, first)) }()
	err = s.send(stream, l)
	orderly := errors.Is(err, io.EOF)
	_ = s.change(func() error {
		s.fleet.Detach(session, orderly)
		return nil
	})
	if orderly {
		s.log.Info("worker left", "worker", hello.GetName())
		return s.stored(stream.Context())
	}
	s.log.Info("worker detached", "worker", hello.GetName(), "why", status.Convert(err).Message())
	return err
}

func checkHello(hello *jackpotv1.Hello) error {
	const maxLabels = 100
	switch {
	case hello == nil:
		return invalid("a worker's first message needs a hello")
	case hello.GetProtocol() != client.Protocol:
		return status.Errorf(codes.FailedPrecondition, "the worker speaks protocol version %d and the coordinator version %d: run the same jackpot on both", hello.GetProtocol(), client.Protocol)
	case hello.GetId() == "":
		return invalid("a worker needs an id")
	case hello.GetSlots() < 1 || hello.GetSlots() > spec.MaxSlots:
		return invalid("a worker has 1 to %d slots, not %d", spec.MaxSlots, hello.GetSlots())
	case len(hello.GetLabels()) > maxLabels:
		return invalid("a worker has at most %d labels", maxLabels)
	case !(hello.GetSecondsLeft() >= 0):
		return invalid("a worker cannot have %g seconds left", hello.GetSecondsLeft())
	}
	for _, name := range append([]string{hello.GetName()}, hello.GetLabels()...) {
		if err := spec.CheckName(name); err != nil {
			return invalid("a worker's name or label: %v", err)
		}
	}
	return nil
}

func (s *workService) send(stream workStream, l *link) error {
	for {
		select {
		case <-l.ready:
			for _, message := range l.take() {
				if err := stream.Send(message); err != nil {
					return err
				}
			}
		case err := <-l.ended:
			return err
		case <-s.closing:
			return errClosing
		}
	}
}

// receive takes the worker's messages until the stream ends.
func (s *workService) receive(stream workStream, session fleet.Session, l *link, request *jackpotv1.WorkRequest) (err error) {
	var answeredAt time.Time
	for ; err == nil; request, err = stream.Recv() {
		if err := s.handle(session, request); err != nil {
			return err
		}
		// A report gets its acknowledgement. Progress needs only enough answers to show that the stream works.
		if len(request.GetReports()) == 0 && (len(request.GetProgress()) == 0 || time.Since(answeredAt) > spec.Duration(protocol.HeartbeatSeconds)) {
			answeredAt = time.Now()
			l.Deliver(&jackpotv1.WorkResponse{})
		}
	}
	return err
}

// handle takes one message. It hashes the solutions first, outside the lock.
func (s *workService) handle(session fleet.Session, request *jackpotv1.WorkRequest) error {
	contents := contentsByHash{}
	for _, progress := range request.GetProgress() {
		if err := contents.takeFrom(appendFiles(nil, progress.GetSolution())); err != nil {
			return err
		}
	}
	for _, report := range request.GetReports() {
		if err := contents.takeFrom(filesOf(report)); err != nil {
			return err
		}
	}
	// Progress without a solution seldom changes what is stored, so it can wait for the next tick.
	if len(contents) > 0 || len(request.GetReports()) > 0 || request.GetLeaving() {
		defer s.kick()
	}
	s.lock()
	defer s.mu.Unlock()
	if !s.fleet.Heartbeat(session, request) {
		return errEvicted
	}
	for _, progress := range request.GetProgress() {
		hash := progress.GetSolution().GetSha256()
		awaiting := s.fleet.Awaiting(session, progress.GetPull().GetLease())
		if err := s.withSolutions(awaiting, contents, func() error { return s.fleet.Progress(session, progress, hash) }, appendFiles(nil, progress.GetSolution())); err != nil {
			return err
		}
	}
	for _, report := range request.GetReports() {
		hash, awaiting := report.GetSolution().GetSha256(), s.fleet.Awaiting(session, report.GetLease())
		take := func() error { return s.fleet.Report(session, report, hash) }
		if err := s.withSolutions(awaiting, contents, take, filesOf(report)); err != nil {
			return err
		}
	}
	return nil
}
