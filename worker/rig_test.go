package worker_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker"
	"github.com/jackpot-search/jackpot/worker/solver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience is reached only by a test that fails.
const patience = time.Minute

// rig is a running worker with two solvers. Both give the seed as their value: "quick" at once, with
// a solution of the size that its params name, and "gated" once it is released or interrupted.
type rig struct {
	t       *testing.T
	scratch string
	stop    context.CancelFunc
	ended   chan error
	// started gets the seeds of gated pulls, and release ends one of them.
	started chan int32
	release chan struct{}
}

var (
	quick = &pb.Arm{Name: "quick", Solver: "quick"}
	gated = &pb.Arm{Name: "gated", Solver: "gated"}
)

func sized(solutionBytes int) *pb.Arm {
	return &pb.Arm{Name: "sized", Solver: "quick", Params: map[string]string{"size": strconv.Itoa(solutionBytes)}}
}

func solutionOf(seed int32, size int) []byte { return bytes.Repeat([]byte{byte(seed)}, size) }

func startWorker(t *testing.T, access client.Access, options ...func(*worker.Config)) *rig {
	r := &rig{t: t, scratch: t.TempDir(), ended: make(chan error, 1), started: make(chan int32, 100), release: make(chan struct{})}
	config := worker.Config{
		Access: func() (client.Access, error) { return access, nil },
		Slots:  1, Scratch: r.scratch,
		Solvers: map[string]solver.Func{"quick": solveQuickly, "gated": r.solveGated},
	}
	worker.Impatient(&config)
	for _, option := range options {
		option(&config)
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.ended <- worker.Run(ctx, config)
	}()
	t.Cleanup(func() { await(t, done) })
	return r
}

// startScripted returns a worker on its first stream, which by default need not end in order.
func startScripted(t *testing.T, options ...func(*worker.Config)) (*rig, *script, *call) {
	s := newScript(t)
	r := startWorker(t, s.access, append([]func(*worker.Config){worker.ShortExit}, options...)...)
	return r, s, await(t, s.calls)
}

func slots(count int) func(*worker.Config) {
	return func(config *worker.Config) { config.Slots = count }
}

func solveQuickly(_ context.Context, p solver.Pull) (solver.Answer, error) {
	answer := solver.Answer{Value: float64(p.Seed), Found: true}
	if answer.Value < p.Best {
		size, _ := strconv.Atoi(p.Params["size"])
		answer.Solution = solutionOf(p.Seed, size)
	}
	return answer, nil
}

func (r *rig) solveGated(ctx context.Context, p solver.Pull) (solver.Answer, error) {
	r.started <- p.Seed
	select {
	case <-r.release:
	case <-ctx.Done():
	}
	return solveQuickly(ctx, p)
}

func (r *rig) expectStart(seed int32) {
	r.t.Helper()
	if got := await(r.t, r.started); got != seed {
		r.t.Fatalf("pull %d started, want %d", got, seed)
	}
}

func (r *rig) expectOrderlyEnd() {
	r.t.Helper()
	if err := await(r.t, r.ended); err != nil {
		r.t.Errorf("Run: %v", err)
	}
	if left := get(filepath.Glob(filepath.Join(r.scratch, "*", "*")))(r.t); len(left) > 0 {
		r.t.Errorf("the worker left %v behind", left)
	}
}

func (r *rig) caches(content string) bool {
	return len(get(filepath.Glob(filepath.Join(r.scratch, "*", "*", hashOf(content))))(r.t)) > 0
}

func expectOutcomes(t *testing.T, report *pb.Report, want ...pb.Outcome) {
	t.Helper()
	if !slices.Equal(report.GetOutcomes(), want) || report.GetRefusal() != "" || report.GetTrouble() != "" {
		t.Errorf("got the report %.300s, want the outcomes %v and no fault", report, want)
	}
}

func await[T any](t *testing.T, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(patience):
		t.Fatal("gave up waiting")
	}
	return value
}

// get ends the test on an error: get(call())(t).
func get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must.Succeed(t, err)
		return value
	}
}

func countLines(path string) int {
	text, _ := os.ReadFile(path) // A missing file has none.
	return bytes.Count(text, []byte("\n"))
}
