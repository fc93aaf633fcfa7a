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
