package server

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a real coordinator with a client.
type rig struct {
	*client.Client
	t      *testing.T
	ctx    context.Context
	config Config
	server *Server
	// skipped is how far the coordinator's clock is ahead, in nanoseconds.
	skipped atomic.Int64
}

func newRig(t *testing.T) *rig { return startRig(t, Config{Dir: t.TempDir()}) }

func startRig(t *testing.T, config Config) *rig {
	t.Helper()
	r := &rig{t: t, ctx: t.Context(), config: config}
	if config.Clock == nil {
		config.Clock = func() time.Time { return time.Now().Add(time.Duration(r.skipped.Load())) }
	}
	r.server = get(Start(config))(t)
	t.Cleanup(func() { _ = r.server.Close() })
	r.Client = r.dial(r.server.ClientAccess())
	return r
}

func (r *rig) dial(access client.Access) *client.Client {
	connection := get(client.Dial(access))(r.t)
	r.t.Cleanup(func() { _ = connection.Close() })
	return connection
}

func (r *rig) restart() *rig {
	r.t.Helper()
	if err := r.server.Close(); err != nil {
		r.t.Fatal(err)
	}
	return startRig(r.t, r.config)
}

// get ends the test on an error: get(call())(t).
func get[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func codeOf[T any](_ T, err error) codes.Code { return status.Code(err) }

// askedStudy has two arms for Ask.
func askedStudy(name string, pulls int64) *pb.Study {
	return &pb.Study{Name: name, Spec: &pb.StudySpec{
		Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: pulls},
		Arms: []*pb.Arm{{Name: "arm", Grid: []*pb.Axis{{Key: "size", Values: []string{"1.10", "2"}}}}},
	}}
}

func (r *rig) create(study *pb.Study) *pb.Study {
	r.t.Helper()
	return get(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: study}))(r.t)
}

func (r *rig) status(name string) *pb.StudyStatus {
	r.t.Helper()
	return get(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: name}))(r.t).GetStatus()
}

func (r *rig) ask(name string) *pb.AskResponse {
	r.t.Helper()
	return get(r.Work.Ask(r.ctx, &pb.AskRequest{Study: name, MaxPulls: 50}))(r.t)
}

// answer gives each pull its seed as its value and its solution.
func answer(name string, asked *pb.AskResponse) *pb.TellRequest {
	request := &pb.TellRequest{Study: name, Lease: asked.GetLease()}
	for _, seed := range asked.GetSeeds() {
		request.Results = append(request.Results, &pb.Result{Value: new(float64(seed)), Solution: solutionFor(seed)})
	}
	return request
}

func solutionFor(seed int32) []byte {
	return []byte{byte(seed), byte(seed >> 8), byte(seed >> 16), byte(seed >> 24)}
}

func (r *rig) tell(request *pb.TellRequest) bool {
	r.t.Helper()
	return get(r.Work.Tell(r.ctx, request))(r.t).GetAccepted()
}

func (r *rig) runToEnd(name string) *pb.StudyStatus {
	r.t.Helper()
	for asked := r.ask(name); !asked.GetDone(); asked = r.ask(name) {
		r.tell(answer(name, asked))
	}
	return r.status(name)
}

func (r *rig) upload(content []byte) string {
	r.t.Helper()
	return get(r.UploadFrom(r.ctx, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))))(r.t)
}

func (r *rig) download(hash string) ([]byte, error) {
	var content bytes.Buffer
	err := r.Download(r.ctx, hash, &content)
	return content.Bytes(), err
}

// skip moves the coordinator's clock, and commits what follows from that.
func (r *rig) skip(seconds float64) {
	c := r.server.coordinator
	for range int(seconds / longestStep.Seconds()) {
		r.skipped.Add(int64(longestStep))
		c.lock()
		c.mu.Unlock()
	}
	get(0, c.transact(r.ctx, func() error {
		c.tick()
		return nil
	}))(r.t)
}
