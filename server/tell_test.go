package server

import (
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestOfSeveralProofsThatWithTheBestValueCounts(t *testing.T) {
	five, seven, none := &pb.Result{Value: new(5.0), Proved: true}, &pb.Result{Value: new(7.0), Proved: true}, &pb.Result{Proved: true}
	for goal, want := range map[pb.Goal]int32{pb.Goal_GOAL_MINIMIZE: 1, pb.Goal_GOAL_MAXIMIZE: 2} {
		if got := reportOf([]*pb.Result{none, five, seven, none}, 1, goal); got.GetProver() != want || got.GetProof() != pb.Proof_PROOF_DECLARED {
			t.Errorf("%v: %v", goal, got)
		}
	}
	if got := reportOf([]*pb.Result{none, five, none}, 1, pb.Goal_GOAL_SATISFY); got.GetProver() != 1 || got.GetProof() != pb.Proof_PROOF_DECLARED {
		t.Error(got)
	}
}

func TestARepeatedTellGivesTheSameNextLease(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 100))
	request := answer("s", r.ask("s"))
	request.Next = &pb.AskRequest{}
	next := func() string { return get(r.Work.Tell(r.ctx, request))(t).GetNext().GetLease() }
	first := next()
	if again := next(); again != first || r.status("s").GetPendingPulls() != 1 {
		t.Errorf("%s, and then %s", first, again)
	}
	request.Lease, request.Results, request.Renew = first, nil, true
	if second := next(); next() == second {
		t.Error("two renewals are no repeat")
	}
}
