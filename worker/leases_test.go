package worker_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/runner"
	"github.com/jackpot-search/jackpot/internal/spec"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker"
	"github.com/jackpot-search/jackpot/worker/solver"
)

const (
	ok          = pb.Outcome_OUTCOME_OK
	interrupted = pb.Outcome_OUTCOME_INTERRUPTED
)

func TestWideLeaseWaitsAtTheHead(t *testing.T) {
	r, _, c := startScripted(t, slots(2))
	c.brief()
	c.grant(lease(1, gated), lease(2, &pb.Arm{Solver: "gated", Slots: 2}), lease(3, gated))
	for seed := range int32(3) {
		r.expectStart(seed + 1)
		// A refusal needs no slot. By its report, a lease that jumped the queue has been started.
		c.grant(lease(int64(10+seed), &pb.Arm{Solver: "quick", Slots: 3}))
		if refusal := c.report(int64(10 + seed)).GetRefusal(); !strings.Contains(refusal, "3 slots") {
			t.Errorf("refusal = %q", refusal)
		}
		if len(r.started) > 0 {
			t.Fatalf("pull %d runs beside pull %d", <-r.started, seed+1)
		}
		r.release <- struct{}{}
		expectOutcomes(t, c.report(int64(seed+1)), ok)
	}
}

func TestCancelledLeasesAreReportedAsFarAsTheyGot(t *testing.T) {
	r, _, c := startScripted(t)
	c.brief()
	c.grant(lease(1, gated), lease(2, gated), lease(3, quick), lease(1, gated))
	r.expectStart(1)
	c.send(&pb.WorkResponse{Cancelled: ids(1, 2, 99)})
	expectOutcomes(t, c.report(1), interrupted)
	expectOutcomes(t, c.report(2))
	expectOutcomes(t, c.report(3), ok)
}

func TestLeavingHandsInEverything(t *testing.T) {
	r, _, c := startScripted(t, worker.Impatient)
	c.brief()
	c.grant(lease(1, gated), lease(2, gated))
	r.expectStart(1)
	r.stop()
	await(t, c.leaving)
	c.grant(lease(3, quick))
	expectOutcomes(t, c.report(1), interrupted)
	expectOutcomes(t, c.report(2))
	expectOutcomes(t, c.report(3))
	if report := c.report(1); report.GetValues()[0] != 1 || report.GetSolution() == nil {
		t.Errorf("what the interrupted pull found is missing from %v", report)
	}
	c.acknowledge(1, 2, 3)
	await(t, c.closed)
	r.expectOrderlyEnd()
}

func TestLeavingOutwaitsNeitherSolverNorCoordinator(t *testing.T) {
	started, finish := make(chan struct{}), make(chan struct{})
	defer close(finish)
	r, _, c := startScripted(t, func(config *worker.Config) {
		config.Solvers["deaf"] = func(context.Context, solver.Pull) (solver.Answer, error) {
			close(started)
			<-finish
			return solver.Answer{}, nil
		}
	})
	c.brief()
	c.grant(lease(1, &pb.Arm{Solver: "deaf"}))
	await(t, started)
	r.stop()
	r.expectOrderlyEnd()
}

func TestIdleExitCountsFromTheLastPull(t *testing.T) {
	t.Parallel()
	const idle = 4 * time.Second // It runs from the worker's start, so it must outlast a slow handshake.
	r, _, c := startScripted(t, worker.Impatient, func(config *worker.Config) { config.IdleExit = idle })
	c.brief()
	c.grant(lease(1, gated))
	r.expectStart(1)
	select {
	case <-c.leaving:
		t.Fatal("a busy worker left")
	case <-time.After(idle * 3 / 2):
		r.release <- struct{}{}
	}
	expectOutcomes(t, c.report(1), ok)
	c.acknowledge(1)
	r.expectOrderlyEnd()
}

func TestNoPullStartsWhoseTimeoutOutlastsTheWorker(t *testing.T) {
	_, _, c := startScripted(t, func(config *worker.Config) { config.TimeLeft = time.Hour })
	if left := c.hello.GetSecondsLeft(); left < 3000 || left > worker.UsableTime(time.Hour).Seconds() {
		t.Errorf("seconds_left = %v", left)
	}
	c.brief()
	c.grant(lease(1, &pb.Arm{Solver: "quick", TimeoutSeconds: 3590}), lease(2, &pb.Arm{Solver: "quick", TimeoutSeconds: 3000}))
	expectOutcomes(t, c.report(1))
	expectOutcomes(t, c.report(2), ok)
}

func TestFaultsAreReported(t *testing.T) {
	improver := lease(1, quick)
	improver.Given = &pb.Incumbent{SolutionSha256: "../escape"}
	for name, test := range map[string]struct {
		file             *pb.File
		lease            *pb.Lease
		refusal, trouble string
	}{
		"unknown solver":  {lease: lease(1, &pb.Arm{Solver: "nope"}), refusal: "nope"},
		"missing program": {lease: lease(1, &pb.Arm{Command: "no-such-program"}), refusal: "no-such-program"},
		"nothing to run":  {lease: lease(1, &pb.Arm{}), refusal: "no command"},
		"no definition":   {lease: lease(1, nil), trouble: "definition"},
		"path upward":     {file: &pb.File{Path: "../x", Sha256: hashOf("")}, lease: lease(1, quick), refusal: "../x"},
		"path as a hash":  {file: &pb.File{Path: "x", Sha256: "../y"}, lease: lease(1, quick), refusal: "SHA-256"},
		"bad incumbent":   {lease: improver, refusal: "SHA-256"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, c := startScripted(t)
			if test.file == nil {
				c.brief()
			} else {
				c.brief(test.file)
			}
			c.grant(test.lease)
			report := c.report(1)
			if len(report.GetOutcomes()) > 0 || !strings.Contains(report.GetRefusal(), test.refusal) || !strings.Contains(report.GetTrouble(), test.trouble) {
				t.Errorf("got %v", report)
			}
		})
	}
}

func TestARepeatedRefusalIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	r, _, c := startScripted(t, func(config *worker.Config) { config.Log = slog.New(slog.NewTextHandler(&log, nil)) })
	c.brief()
	for number := range int64(3) {
		c.grant(lease(number+1, &pb.Arm{Solver: "nope"}))
		c.report(number + 1)
	}
	r.stop()
	_ = await(t, r.ended) // The log is complete however it ended.
	if count := strings.Count(log.String(), "cannot start an arm"); count != 1 {
		t.Errorf("logged %d times:\n%s", count, &log)
	}
}

func TestMessagesStayUnderTheLimit(t *testing.T) {
	_, s, first := startScripted(t)
	first.brief()
	huge := lease(9, sized(spec.MaxInlineBytes))
	huge.Seeds = make([]int32, 500_000)
	for number := range int64(8) {
		first.grant(lease(number+1, sized(spec.MaxInlineBytes)))
	}
	first.grant(huge)
	if pulls := len(first.report(9).GetOutcomes()); pulls == 0 {
		t.Error("the huge lease got no pull")
	}

	first.end <- status.Error(codes.Aborted, "again")
	second := await(t, s.calls)
	for number := range int32(8) {
		if !bytes.Equal(second.report(int64(number+1)).GetSolution().GetContent(), solutionOf(number+1, spec.MaxInlineBytes)) {
			t.Errorf("solution %d is not whole", number+1)
		}
	}
	second.report(9)
}

func TestResidentsAreReusedButDoNotPileUp(t *testing.T) {
	starts := filepath.Join(t.TempDir(), "starts")
	ended := func() (count int) {
		pids, _ := os.ReadFile(starts)
		for text := range strings.FieldsSeq(string(pids)) {
			if pid, _ := strconv.Atoi(text); syscall.Kill(pid, 0) != nil {
				count++
			}
		}
		return count
	}
	resident := func(number int64) *pb.Arm {
		script := fmt.Sprintf(`: arm %d; echo $$ >>%s; while read -r _; do echo '{"value":null}'; done`, number, starts)
		return &pb.Arm{Resident: spec.Quote("sh", "-c", script)}
	}
	_, s, c := startScripted(t)
	c.brief()
	c.grant(lease(1, resident(1)))
	c.report(1)

	c.end <- status.Error(codes.Aborted, "again")
	c = await(t, s.calls)
	again := lease(2, resident(1))
	again.Arm = 1
	c.brief()
	c.grant(again)
	expectOutcomes(t, c.report(2), pb.Outcome_OUTCOME_NO_SOLUTION)
	if got := countLines(starts); got != 1 {
		t.Errorf("the resident started %d times", got)
	}

	const arms = runner.IdlePerSlot/2 + 6 // Each has a runner too.
	for number := int64(3); number <= arms+1; number++ {
		c.grant(lease(number, resident(number)))
	}
	c.report(arms + 1)
	harness.Eventually(t, "the oldest residents have ended", func() bool { return ended() >= 5 })
	c.send(&pb.WorkResponse{Forget: []uint64{studyID}})
	harness.Eventually(t, "all residents have ended", func() bool { return ended() == arms })
}
