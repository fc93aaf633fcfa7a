package worker_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/jackpot-search/jackpot/internal/access"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// script is a coordinator whose every message the test writes, over real gRPC and TLS.
type script struct {
	pb.UnimplementedWorkServiceServer
	pb.UnimplementedFileServiceServer
	t      *testing.T
	access client.Access

	calls chan *call
	// uploads gets each upload's content, and the upload ends only then.
	uploads chan []byte
	// uploadErrors can end an upload in place of uploads.
	uploadErrors chan error
	// downloads gets each request, and the test answers it.
	downloads chan download
}

type download struct {
	hash   string
	answer chan any // the content as a string, or an error
}

// call is one stream of the worker.
type call struct {
	// staging is what the worker last said of its wait for inputs.
	staging atomic.Bool

	t        *testing.T
	stream   pb.WorkService_WorkServer
	hello    *pb.Hello
	reports  chan *pb.Report
	progress chan *pb.Progress
	leaving  chan struct{}
	closed   chan struct{} // the worker has closed its side in order
	end      chan error
	received map[int64]*pb.Report
}

func newScript(t *testing.T) *script {
	secrets := get(access.NewSecrets())(t)
	listener := get(net.Listen("tcp", "127.0.0.1:0"))(t)
	s := &script{
		t: t, access: client.Access{Address: listener.Addr().String(), CA: secrets.CA, Token: secrets.Worker},
		calls: make(chan *call), uploads: make(chan []byte), uploadErrors: make(chan error), downloads: make(chan download),
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(get(secrets.TLS("127.0.0.1"))(t))))
	pb.RegisterWorkServiceServer(server, s)
	pb.RegisterFileServiceServer(server, s)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return s
}

func (s *script) Work(stream pb.WorkService_WorkServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	c := &call{
		t: s.t, stream: stream, hello: first.GetHello(), reports: make(chan *pb.Report, 1000), received: map[int64]*pb.Report{},
		progress: make(chan *pb.Progress, 1000),
		leaving:  make(chan struct{}), closed: make(chan struct{}), end: make(chan error, 2),
	}
	go c.receive()
	select {
	case s.calls <- c:
		return <-c.end
	case err := <-c.end:
		return err
	}
}

func (c *call) receive() {
	leave := sync.OnceFunc(func() { close(c.leaving) })
	for {
		request, err := c.stream.Recv()
		if errors.Is(err, io.EOF) {
			close(c.closed)
			err = nil
		}
		if request == nil {
			c.end <- err
			return
		}
		if request.GetLeaving() {
			leave()
		}
		if len(request.GetStaging())+len(request.GetStaged()) > 0 {
			c.staging.Store(len(request.GetStaging()) > 0)
		}
		for _, progress := range request.GetProgress() {
			c.progress <- progress
		}
		for _, report := range request.GetReports() {
			c.reports <- report
		}
	}
}

func (s *script) UploadFile(stream pb.FileService_UploadFileServer) error {
	var content []byte
	for {
		part, err := stream.Recv()
		if err != nil {
			break
		}
		content = append(content, part.GetData()...)
	}
	select {
	case s.uploads <- content:
	case err := <-s.uploadErrors:
		return err
	case <-stream.Context().Done():
	}
	return stream.SendAndClose(&pb.UploadFileResponse{})
}

func (s *script) DownloadFile(request *pb.DownloadFileRequest, stream pb.FileService_DownloadFileServer) error {
	asked := download{request.GetSha256(), make(chan any)}
	select {
	case s.downloads <- asked:
	case <-stream.Context().Done():
		return context.Canceled
	}
	answer := <-asked.answer
	if err, failed := answer.(error); failed {
		return err
	}
	return stream.Send(&pb.DownloadFileResponse{Data: []byte(answer.(string))})
}

// serve answers the next download, which must be of this content.
func (s *script) serve(content string, answer any) {
	s.t.Helper()
	asked := await(s.t, s.downloads)
	if asked.hash != hashOf(content) {
		s.t.Errorf("the worker asks for %s, want the hash of %q", asked.hash, content)
	}
	asked.answer <- answer
}

func (c *call) send(response *pb.WorkResponse) {
	c.t.Helper()
	if err := c.stream.Send(response); err != nil {
		c.t.Fatal(err)
	}
}

// brief announces the one study of a script.
func (c *call) brief(files ...*pb.File) {
	c.send(&pb.WorkResponse{Studies: []*pb.StudyBrief{{Id: studyID, Goal: pb.Goal_GOAL_MINIMIZE, Files: files}}})
}

func (c *call) grant(leases ...*pb.Lease) { c.send(&pb.WorkResponse{Leases: leases}) }

func (c *call) acknowledge(numbers ...int64) { c.send(&pb.WorkResponse{Acknowledged: ids(numbers...)}) }

// report waits for a lease's report, and leaves it unacknowledged.
func (c *call) report(number int64) *pb.Report {
	c.t.Helper()
	for c.received[number] == nil {
		report := await(c.t, c.reports)
		if c.received[report.GetLease().GetNumber()] != nil {
			c.t.Errorf("a second report on one stream: %v", report)
		}
		c.received[report.GetLease().GetNumber()] = report
	}
	return c.received[number]
}

const studyID = 7

func ids(numbers ...int64) (leases []*pb.LeaseID) {
	for _, number := range numbers {
		leases = append(leases, &pb.LeaseID{Study: studyID, Number: number})
	}
	return leases
}

// lease has one pull, whose seed is its number, and an arm number of its own.
func lease(number int64, arm *pb.Arm) *pb.Lease {
	return &pb.Lease{Id: ids(number)[0], Arm: int32(number), Definition: arm, Seeds: []int32{int32(number)}, AllowanceSeconds: 3600}
}

func hashOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
