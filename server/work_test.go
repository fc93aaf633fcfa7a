package server

import (
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/store"
)

func TestAskAndTellAreSafeToRepeat(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 2))
	request := &pb.AskRequest{Study: "s", RequestId: "first"}
	first := get(r.Work.Ask(r.ctx, request))(t)
	r = r.restart()
	if again := get(r.Work.Ask(r.ctx, request))(t); !proto.Equal(first, again) || first.GetArm() != "arm/size="+first.GetParams()["size"] {
		t.Fatalf("%v, and then %v", first, again)
	}
	forged := answer("s", first)
	forged.Lease = "1-1"
	if r.tell(forged) || !r.tell(answer("s", first)) || r.tell(answer("s", first)) || r.status("s").GetPulls() != 1 {
		t.Fatal(r.status("s"))
	}
}

func TestTellCanAskForTheNextLease(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 5))
	for asked := r.ask("s"); !asked.GetDone(); {
		request := answer("s", asked)
		request.Next = &pb.AskRequest{RequestId: "after " + asked.GetLease()}
		first, repeat := get(r.Work.Tell(r.ctx, request))(t), get(r.Work.Tell(r.ctx, request))(t)
		if asked = first.GetNext(); !first.GetAccepted() || repeat.GetAccepted() || !proto.Equal(asked, repeat.GetNext()) {
			t.Fatalf("%v, and then %v", first, repeat)
		}
	}
	if pulls := r.status("s").GetPulls(); pulls != 5 {
		t.Fatal(pulls)
	}
}

func TestAskedLeaseExpiresUnlessRenewed(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 2))
	renewed, idle := r.ask("s"), r.ask("s")
	r.skip(usualAskSeconds * 0.75)
	r.tell(&pb.TellRequest{Study: "s", Lease: renewed.GetLease(), Renew: true})
	r.skip(usualAskSeconds * 0.75)

	retry := r.ask("s")
	if retry.GetSeeds()[0] != idle.GetSeeds()[0] {
		t.Fatalf("%v does not take over from %v", retry, idle)
	}
	if r.tell(answer("s", idle)) || !r.tell(answer("s", retry)) || !r.tell(answer("s", renewed)) || !r.ask("s").GetDone() {
		t.Fatal(r.status("s"))
	}
}

func TestToldOutcomes(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 100))
	for _, result := range []*pb.Result{{}, {Error: "it broke", Value: new(1.0)}, {Value: new(1e30)}, {Proved: true, Solution: []byte("UNSAT")}} {
		r.tell(&pb.TellRequest{Study: "s", Lease: r.ask("s").GetLease(), Results: []*pb.Result{result}})
	}
	got := r.status("s")
	if !proto.Equal(got.GetCounts(), &pb.Counts{NoSolution: 3, Error: 1}) || got.GetBest() != nil || got.GetNotices()[0].GetText() != "it broke" {
		t.Fatal(got)
	}
	if string(get(r.restart().download(got.GetAnswerSha256()))(t)) != "UNSAT" || got.GetEndReason() != pb.EndReason_END_REASON_PROVED {
		t.Fatal(got)
	}
}

type testStream struct {
	grpc.BidiStreamingClient[pb.WorkRequest, pb.WorkResponse]
	t *testing.T
}

func (r *rig) attach(hello *pb.Hello, reports ...*pb.Report) testStream {
	stream := testStream{get(r.dial(r.server.WorkerAccess()).Work.Work(r.ctx))(r.t), r.t}
	get(0, stream.Send(&pb.WorkRequest{Hello: hello, Reports: reports}))(r.t)
	return stream
}

// await returns the first message that passes a test, or the stream's error.
func (s testStream) await(wanted func(*pb.WorkResponse) bool) (*pb.WorkResponse, error) {
	for {
		if message, err := s.Recv(); err != nil || wanted(message) {
			return message, err
		}
	}
}

func hasLease(message *pb.WorkResponse) bool { return len(message.GetLeases()) > 0 }
func hasAck(message *pb.WorkResponse) bool   { return len(message.GetAcknowledged()) > 0 }

func helloFrom(id string, held ...*pb.LeaseID) *pb.Hello {
	return &pb.Hello{Protocol: client.Protocol, Id: id, Name: id, Slots: 1, Held: held}
}

func TestReportCountsOnlyFromItsHolderAndWithItsSolution(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 1)
	study.Spec.Arms = []*pb.Arm{{Name: "a", Command: "solve {seed}"}}
	r.create(study)
	lease := get(r.attach(helloFrom("holder")).await(hasLease))(t).GetLeases()[0]
	report := &pb.Report{
		Lease: lease.GetId(), Outcomes: []pb.Outcome{pb.Outcome_OUTCOME_OK}, Values: []float64{1}, Seconds: []float32{1},
		Solution: &pb.Solution{Source: &pb.Solution_Sha256{Sha256: store.Hash([]byte("large"))}},
	}

	get(r.attach(helloFrom("stranger", lease.GetId()), report).await(hasAck))(t)
	if code := codeOf(r.attach(helloFrom("holder", lease.GetId()), report).await(hasAck)); code != codes.Aborted || r.status("s").GetPulls() != 0 {
		t.Fatalf("a report without its upload gives %v and %v", code, r.status("s"))
	}
	r.upload([]byte("large"))
	get(r.attach(helloFrom("holder", lease.GetId()), report, report).await(hasAck))(t)
	r = r.restart()
	if got := r.status("s"); got.GetPulls() != 1 || string(get(r.download(got.GetBest().GetSolutionSha256()))(t)) != "large" {
		t.Fatal(got)
	}
}

func TestWorkerOfAnotherProtocolIsToldSo(t *testing.T) {
	hello := helloFrom("future")
	hello.Protocol++
	_, err := newRig(t).attach(hello).Recv()
	if status.Code(err) != codes.FailedPrecondition || !strings.Contains(err.Error(), "run the same jackpot on both") {
		t.Fatal(err)
	}
}

func TestLocalWorkersLeasesAreFreeAfterARestart(t *testing.T) {
	r := startRig(t, Config{Dir: t.TempDir(), LocalWorker: "local", Only: "own"})
	for _, name := range []string{"foreign", "own"} {
		study := askedStudy(name, 1)
		study.Spec.Arms = []*pb.Arm{{Name: "a", Command: "solve {seed}"}}
		r.create(study)
	}
	for range 2 {
		if name := get(r.attach(helloFrom("local")).await(hasLease))(t).GetStudies()[0].GetName(); name != "own" {
			t.Fatalf("it got a pull of %q", name)
		}
		if r = r.restart(); r.status("own").GetPendingPulls() != 0 {
			t.Fatal(r.status("own"))
		}
	}
}
