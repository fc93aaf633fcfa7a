package command

import (
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/idle"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	ok          = jackpotv1.Outcome_OUTCOME_OK
	noSolution  = jackpotv1.Outcome_OUTCOME_NO_SOLUTION
	failed      = jackpotv1.Outcome_OUTCOME_ERROR
	interrupted = jackpotv1.Outcome_OUTCOME_INTERRUPTED
	stopped     = jackpotv1.Outcome_OUTCOME_STOPPED
)

var none = math.NaN()

// bench stands in for a worker with one study.
type bench struct {
	testing.TB
	ctx    context.Context
	host   *Host
	task   pull.Task
	best   *float64
	given  *pull.Incumbent
	chosen map[string]string
}

// newBench takes inputs as pairs of name and text. One that starts with "#!" has the run bit.
func newBench(t testing.TB, inputs ...string) *bench {
	host := NewHost(&idle.Pool{Limit: 100})
	b := &bench{TB: t, ctx: t.Context(), host: host, task: pull.Task{Goal: jackpotv1.Goal_GOAL_MINIMIZE, Scratch: t.TempDir()}}
	t.Cleanup(func() {
		host.pool.Close()
		_ = host.Close()
	})
	for i := 0; i < len(inputs); i += 2 {
		b.task.Inputs = append(b.task.Inputs, pull.Input{Name: inputs[i], Path: b.file(inputs[i+1]), Executable: strings.HasPrefix(inputs[i+1], "#!")})
	}
	return b
}

func (b *bench) file(text string) string {
	path := filepath.Join(b.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o400); err != nil {
		b.Fatal(err)
	}
	return path
}

func (b *bench) runner(arm *jackpotv1.Arm) pull.Runner {
	task := b.task
	task.Arm = arm
	runner, err := b.host.New(task)
	if err != nil {
		b.Fatal(err)
	}
	return runner
}

func (b *bench) try(runner pull.Runner, seeds ...int32) (*pull.Results, error) {
	results := pull.NewResults(b.task.Goal, &jackpotv1.Lease{Seeds: seeds, Best: b.best, AllowanceSeconds: 600})
	return results, runner.Run(b.ctx, pull.Batch{Seeds: seeds, Given: b.given, Chosen: b.chosen}, results)
}

func (b *bench) run(runner pull.Runner, seeds ...int32) *pull.Results {
	b.Helper()
	results, err := b.try(runner, seeds...)
	if err != nil {
		b.Fatal(err)
	}
	return results
}

// follow runs one pull, and stops it as the policy would once its progress is as awaited.
func (b *bench) follow(arm *jackpotv1.Arm, awaited func(*jackpotv1.Progress, *pull.Confirmed) bool) *pull.Results {
	b.Helper()
	results := pull.NewResults(b.task.Goal, &jackpotv1.Lease{Seeds: []int32{1, 2}, Best: b.best, AllowanceSeconds: 600})
	ctx, cancel := context.WithCancel(b.ctx)
	go func() {
		defer cancel()
		if eventually(func() bool { p := results.Progress(); return p != nil && awaited(p, results.Confirmed()) }) {
			results.Stop(0)
		}
	}()
	if err := b.runner(arm).Run(ctx, pull.Batch{Seeds: []int32{1, 2}}, results); err != nil {
		b.Fatal(err)
	}
	return results
}

func (b *bench) want(results *pull.Results, index int, outcome jackpotv1.Outcome, value float64) {
	b.Helper()
	report := results.Report
	if index >= len(report.GetOutcomes()) || report.GetOutcomes()[index] != outcome ||
		spec.FormatValue(report.GetValues()[index]) != spec.FormatValue(value) {
		b.Fatalf("want pull %d to be %v with %v; got %.2000v", index, outcome, value, report)
	}
}

// says checks that some notice has the text, or that there is none where the text is empty.
func (b *bench) says(results *pull.Results, text string) {
	b.Helper()
	var all string
	for _, notice := range results.Report.GetNotices() {
		all += notice.GetText() + "\n" + notice.GetCommand() + "\n" + notice.GetOutput() + "\n"
	}
	if !strings.Contains(all, text) || text == "" && all != "" {
		b.Errorf("want a notice with %q; got %.1000q", text, all)
	}
}

func (b *bench) solution(results *pull.Results) string {
	b.Helper()
	if results.Solution == nil {
		b.Fatal("no solution was kept")
	}
	if results.Solution.Path == "" {
		return string(results.Solution.Content)
	}
	return b.read(results.Solution.Path)
}

func (b *bench) read(path string) string {
	b.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return string(content)
}

// interruptAt returns a path. The bench's context ends once a solver has made a file there.
func (b *bench) interruptAt() string {
	path := filepath.Join(b.TempDir(), "ready")
	ctx, cancel := context.WithCancel(b.ctx)
	b.ctx = ctx
	go func() {
		defer cancel()
		eventually(func() bool { _, err := os.Stat(path); return err == nil })
	}()
	return path
}

func eventually(holds func() bool) bool {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// hasEnded is true of a zombie too, which a container's first process may never reap.
func hasEnded(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) == 0 || state[0] == 'Z'
}

func shell(script string) string { return spec.Quote("sh", "-c", script) }
