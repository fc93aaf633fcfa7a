package worker_test

import (
	"context"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/spec"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker"
	"github.com/jackpot-search/jackpot/worker/solver"
)

func TestASilentPullIsSeenAndCanBeStopped(t *testing.T) {
	for _, arm := range []*pb.Arm{gated, {Command: "sleep 600"}, {Resident: "sleep 600"}} {
		_, _, c := startScripted(t)
		c.brief()
		two := lease(1, arm)
		two.Seeds = []int32{1, 2}
		c.grant(two)
		progress := await(t, c.progress)
		if progress.GetSeconds() <= 0 || progress.GetPull().GetLease().GetNumber() != 1 {
			t.Errorf("got %v", progress)
		}
		c.send(&pb.WorkResponse{Stopped: []*pb.PullID{progress.GetPull()}})
		if expectOutcomes(t, c.report(1), pb.Outcome_OUTCOME_STOPPED); len(c.report(1).GetNotices()) > 0 {
			t.Errorf("got %v", c.report(1))
		}
	}
}

func TestAPullThatWasSeenEndsItsLeaseAndIgnoresAnothersStop(t *testing.T) {
	r, _, c := startScripted(t)
	c.brief()
	two := lease(1, gated)
	two.Seeds = []int32{1, 2}
	c.grant(two)
	await(t, c.progress)
	c.send(&pb.WorkResponse{Stopped: []*pb.PullID{{Lease: two.GetId(), Offset: 1}}})
	c.grant(lease(2, &pb.Arm{Solver: "quick", Slots: 2}))
	c.report(2) // This refusal follows the stop.
	r.release <- struct{}{}
	expectOutcomes(t, c.report(1), ok)
}

func TestAConfirmedSolutionIsSentOnEveryStream(t *testing.T) {
	for _, size := range []int{3, spec.MaxInlineBytes + 1} {
		crash := make(chan struct{})
		_, s, c := startScripted(t, func(config *worker.Config) {
			config.Solvers["anytime"] = func(_ context.Context, p solver.Pull) (solver.Answer, error) {
				p.Progress(9, solutionOf(9, size))
				<-crash
				panic("after a solution")
			}
		})
		c.brief()
		c.grant(lease(1, &pb.Arm{Solver: "anytime"}))
		expectSolution := func() {
			t.Helper()
			if size > spec.MaxInlineBytes {
				await(t, s.uploads)
			}
			progress := await(t, c.progress)
			for progress.GetSolution() == nil {
				progress = await(t, c.progress)
			}
			got, want := progress.GetSolution(), string(solutionOf(9, size))
			if progress.GetSolutionValue() != 9 || string(got.GetContent()) != want && got.GetSha256() != hashOf(want) {
				t.Errorf("got %.300s", progress)
			}
		}
		reconnect := func() {
			c.end <- status.Error(codes.Aborted, "again")
			c = await(t, s.calls)
		}
		expectSolution()
		reconnect()
		expectSolution()
		close(crash)
		expectSolution()
		c.report(1)
		reconnect()
		expectSolution()
		expectOutcomes(t, c.report(1), pb.Outcome_OUTCOME_ERROR)
	}
}

func TestADoubtCarriesItsOutputOnlyWhereThatIsNeeded(t *testing.T) {
	_, _, c := startScripted(t)
	c.brief()
	cut := &pb.Arm{Command: "sh -c 'echo 5; exit 124'"}
	beaten := lease(2, cut)
	beaten.BestUnconfirmed = new(5.0)
	c.grant(lease(1, cut), beaten)
	if first := c.report(1); string(first.GetDoubt().GetOutput().GetContent()) != "5\n" || first.GetSolution() != nil {
		t.Errorf("got %v", first)
	}
	if doubt := c.report(2).GetDoubt(); doubt.GetAdvice() == "" || doubt.GetOutput() != nil {
		t.Errorf("got %v", doubt)
	}
}
