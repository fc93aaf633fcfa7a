package server

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestATellCannotWipeTheStoredSolution(t *testing.T) {
	r := newRig(t)
	get(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: askedStudy("s", 10)}))(t)
	tell := func(lease string, value float64, solution string) error {
		_, err := r.Work.Tell(r.ctx, &pb.TellRequest{Study: "s", Lease: lease, Results: []*pb.Result{{Value: &value, Solution: []byte(solution)}}})
		return err
	}
	if err := tell(r.ask("s").GetLease(), 9, "nine"); err != nil {
		t.Fatal(err)
	}
	lease := r.ask("s").GetLease()
	if err := tell(lease, 8, ""); status.Code(err) != codes.InvalidArgument {
		t.Fatalf("a better value without a solution gave %v", err)
	}
	if err := tell(lease, 8, "eight"); err != nil {
		t.Fatalf("the same with a solution gave %v", err)
	}
	if got := get(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: "s"}))(t).GetStatus(); got.GetBest().GetValue() != 8 || got.GetPulls() != 2 {
		t.Fatal(got)
	}
}

func TestAnUnconfirmedBestIsNotTheValueToBeat(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 100)
	study.Spec.Arms = append(study.Spec.Arms, &pb.Arm{Name: "cut", Command: "solve {seed}"})
	r.create(study)
	lease := get(r.attach(helloFrom("w")).await(hasLease))(t).GetLeases()[0]
	report := &pb.Report{
		Lease: lease.GetId(), Outcomes: []pb.Outcome{pb.Outcome_OUTCOME_OK}, Values: []float64{1}, Seconds: []float32{1},
		Doubt: &pb.Doubt{Output: &pb.Solution{Source: &pb.Solution_Sha256{Sha256: r.upload([]byte("half"))}}},
	}
	get(r.attach(helloFrom("w", lease.GetId()), report).await(hasAck))(t)
	if best := r.status("s").GetBest(); best.GetValue() != 1 || best.GetConfirmed() {
		t.Fatal(best)
	}
	// Any confirmed value replaces it, so the client must send the solution of a worse one too.
	if toBeat := r.ask("s").GetBest(); toBeat != nil {
		t.Error(toBeat)
	}
}
