package worker_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/spec"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker"
)

var (
	input     = &pb.File{Path: "data/in.txt", Sha256: hashOf("42\n")}
	readInput = &pb.Arm{Command: "cat data/in.txt"}
)

func TestInputIsDownloadedOnceAndEvictedWithItsStudy(t *testing.T) {
	r, s, c := startScripted(t, slots(4))
	c.brief(input)
	c.grant(lease(1, readInput), lease(2, readInput), lease(3, readInput), lease(4, readInput))
	s.serve("42\n", status.Error(codes.Unavailable, "restarting"))
	s.serve("42\n", "42\n")
	for number := range int64(4) {
		if values := c.report(number + 1).GetValues(); len(values) != 1 || values[0] != 42 {
			t.Errorf("lease %d gave %v", number+1, values)
		}
	}
	if !r.caches("42\n") {
		t.Error("the input is not kept")
	}
	c.send(&pb.WorkResponse{Forget: []uint64{studyID}})
	harness.Eventually(t, "the input is evicted", func() bool { return !r.caches("42\n") })
}

func TestFailedDownloadDoesNotSpoilTheNext(t *testing.T) {
	_, s, c := startScripted(t)
	c.brief(input)
	c.grant(lease(1, readInput), lease(2, readInput), lease(3, readInput), lease(4, readInput))
	s.serve("42\n", status.Error(codes.PermissionDenied, "no open lease"))
	s.serve("42\n", status.Error(codes.NotFound, "no such file"))
	s.serve("42\n", "41\n")
	s.serve("42\n", "42\n")
	expectOutcomes(t, c.report(1))
	expectOutcomes(t, c.report(2))
	if report := c.report(3); len(report.GetOutcomes()) > 0 || !strings.Contains(report.GetTrouble(), "SHA-256") {
		t.Errorf("a damaged input gave %v", report)
	}
	expectOutcomes(t, c.report(4), ok)
}

func TestOnlyTheLatestIncumbentIsKept(t *testing.T) {
	r, s, c := startScripted(t)
	c.brief()
	improve := func(number int64, incumbent string) {
		given := lease(number, &pb.Arm{Command: "cat {incumbent}"})
		given.Given = &pb.Incumbent{Value: 9, SolutionSha256: hashOf(incumbent)}
		c.grant(given)
	}
	improve(1, "9\n")
	s.serve("9\n", "9\n")
	c.report(1)
	improve(2, "9\n")
	improve(3, "8\n")
	s.serve("8\n", "8\n")
	if got := append(c.report(2).GetValues(), c.report(3).GetValues()...); len(got) != 2 || got[0] != 9 || got[1] != 8 {
		t.Errorf("the pulls read %v", got)
	}
	harness.Eventually(t, "the old incumbent is evicted", func() bool { return !r.caches("9\n") })
}

func TestStudyThatEndedDuringABreakIsEvicted(t *testing.T) {
	r, s, c := startScripted(t, worker.ShortRebrief)
	c.brief(input)
	c.grant(lease(1, quick))
	s.serve("42\n", "42\n")
	c.report(1)
	c.end <- status.Error(codes.Unavailable, "restarting")
	await(t, s.calls).acknowledge(1)
	harness.Eventually(t, "the input is evicted", func() bool { return !r.caches("42\n") })
}

func TestLargeSolutionIsUploadedOnEachStreamAndHoldsUpNothing(t *testing.T) {
	const size = 5*spec.MaxInlineBytes + 1
	_, s, c := startScripted(t)
	c.brief()
	c.grant(lease(1, sized(size)), lease(2, quick))
	for stream := range 2 {
		if stream > 0 {
			c.end <- status.Error(codes.Aborted, "upload again")
			c = await(t, s.calls)
		}
		c.report(2)
		if c.received[1] != nil {
			t.Fatal("the report came before its solution was stored")
		}
		if !bytes.Equal(await(t, s.uploads), solutionOf(1, size)) {
			t.Error("the upload is not the solution")
		}
		if got := c.report(1).GetSolution().GetSha256(); got != hashOf(string(solutionOf(1, size))) {
			t.Errorf("the report names the solution %q", got)
		}
	}
}

func TestUploadIsRetriedUnlessItCanNeverSucceed(t *testing.T) {
	_, s, c := startScripted(t)
	c.brief()
	c.grant(lease(1, sized(spec.MaxInlineBytes+1)))
	s.uploadErrors <- status.Error(codes.ResourceExhausted, "the disk is full")
	await(t, s.uploads)
	expectOutcomes(t, c.report(1), ok)
	c.acknowledge(1)

	c.grant(lease(2, sized(spec.MaxInlineBytes+1)))
	s.uploadErrors <- status.Error(codes.InvalidArgument, "the file changed")
	c.report(2)
	c.end <- status.Error(codes.Aborted, "again")
	report := await(t, s.calls).report(2)
	if len(report.GetOutcomes()) > 0 || report.GetSolution() != nil || !strings.Contains(report.GetTrouble(), "the file changed") {
		t.Errorf("got %v, want the pull returned", report)
	}
}

func TestAWorkerRecoversFromACleanedScratchDirectory(t *testing.T) {
	// Each has a worker of its own: one that has recovered removes leftovers, and find would trip over that.
	for name, cleaned := range map[string][]string{"files": {"-type", "f"}, "everything": {"-mindepth", "1"}} {
		t.Run(name, func(t *testing.T) {
			r, s, c := startScripted(t)
			c.brief(input)
			c.grant(lease(1, readInput))
			s.serve("42\n", "42\n")
			c.report(1)
			must.Succeed(t, exec.Command("find", slices.Concat([]string{r.scratch}, cleaned, []string{"-delete"})...).Run())
			c.grant(lease(2, readInput), lease(3, readInput))
			s.serve("42\n", "42\n")
			expectOutcomes(t, c.report(2))
			expectOutcomes(t, c.report(3), ok)
		})
	}
}

func TestTheWaitForInputsIsAnnounced(t *testing.T) {
	_, s, c := startScripted(t)
	c.brief(input)
	c.grant(lease(1, &pb.Arm{Command: "sleep 3600"}))
	harness.Eventually(t, "the wait is announced", c.staging.Load)
	s.serve("42\n", "42\n")
	harness.Eventually(t, "its end is announced", func() bool { return !c.staging.Load() })
}
