package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/worker"
	"github.com/jackpot-search/jackpot/worker/solver"
)

func (b *bench) newDir() string { return get(os.MkdirTemp(b.scratch, "")) }

func (b *bench) jackpot(dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, b.binary, args...)
	command.Dir = dir
	return command
}

// time runs a command to its end.
func (b *bench) time(command *exec.Cmd) time.Duration {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		check(fmt.Errorf("%v: %w\n%s", command.Args, err, &stderr))
	}
	return time.Since(start)
}

func median(repeats int, measure func() time.Duration) time.Duration {
	durations := make([]time.Duration, repeats)
	for i := range durations {
		durations[i] = measure()
	}
	slices.Sort(durations)
	return durations[repeats/2]
}

// outcome is a `jackpot run`, timed from outside.
type outcome struct {
	Pulls   float64 `json:"pulls"`
	Compute float64 `json:"compute_seconds"`
	Elapsed float64 `json:"elapsed_seconds"`
	wall    time.Duration
}

func (o outcome) rate() float64 { return o.Pulls / o.wall.Seconds() }

// runStudy runs a portfolio that minimizes, in a new directory.
func (b *bench) runStudy(budget, arms string) outcome {
	dir := b.newDir()
	defer os.RemoveAll(dir)
	check(os.WriteFile(filepath.Join(dir, "p.yaml"), fmt.Appendf(nil, "goal: minimize\nbudget: {%s}\narms: %s\n", budget, arms), 0o600))
	var stdout bytes.Buffer
	command := b.jackpot(dir, "run", "p.yaml", "--json", "--slots", strconv.Itoa(b.slots))
	command.Stdout = &stdout
	result := outcome{wall: b.time(command)}
	check(json.Unmarshal(stdout.Bytes(), &result))
	return result
}

// coordinator is a `jackpot serve` in a process of its own.
type coordinator struct {
	*client.Client
	bench   *bench
	dir     string
	process *exec.Cmd
	access  client.Access
}

func (b *bench) serve(dir string) *coordinator {
	c := &coordinator{bench: b, dir: dir, process: b.jackpot(dir, "serve", "--dir", ".")}
	path := filepath.Join(dir, server.ClientAccessFile)
	check(os.RemoveAll(path))
	check(c.process.Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		var err error
		if c.access, err = client.ReadAccess(path); err == nil || time.Now().After(deadline) {
			check(err)
			c.Client = get(client.Dial(c.access))
			return c
		}
	}
}

func (c *coordinator) kill() {
	_, _, _ = c.Close(), c.process.Process.Signal(syscall.SIGKILL), c.process.Wait() // It may have ended already.
}

// memory is the process's resident memory without the store's mapped pages: the heap and the stacks.
func (c *coordinator) memory() uint64 {
	const kibibyte = 1024
	return kibibyte * c.procNumbers("status", `RssAnon:\s+(\d+)`)
}

func (c *coordinator) cpuSeconds() float64 {
	const ticksPerSecond = 100
	return float64(c.procNumbers("stat", `\) (?:\S+ ){11}(\d+) (\d+)`)) / ticksPerSecond
}

func (c *coordinator) procNumbers(file, pattern string) (sum uint64) {
	text := get(os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.process.Process.Pid, file)))
	for _, number := range regexp.MustCompile(pattern).FindSubmatch(text)[1:] {
		sum += get(strconv.ParseUint(string(number), 10, 64))
	}
	return sum
}

func (c *coordinator) create(name string, spec *pb.StudySpec) {
	spec.Goal = pb.Goal_GOAL_MINIMIZE
	get(c.Studies.CreateStudy(c.bench.ctx, &pb.CreateStudyRequest{Study: &pb.Study{Name: name, Spec: spec}}))
}

func (c *coordinator) status(name string) *pb.StudyStatus {
	return get(c.Studies.GetStudy(c.bench.ctx, &pb.GetStudyRequest{Name: name})).GetStatus()
}

// await returns a study's last status.
func (c *coordinator) await(name string) (last *pb.StudyStatus) {
	watch := get(c.Studies.WatchStudy(c.bench.ctx, &pb.WatchStudyRequest{Name: name}))
	for {
		study, err := watch.Recv()
		if errors.Is(err, io.EOF) {
			return last
		}
		last = get(study, err).GetStatus()
	}
}

// work runs a worker in this process, with a solver named "bench", until stop is called.
func (c *coordinator) work(solve solver.Func) (stop func()) {
	ctx, cancel := context.WithCancel(c.bench.ctx)
	done := make(chan error)
	go func() {
		done <- worker.Run(ctx, worker.Config{
			Access: func() (client.Access, error) { return c.access, nil }, Slots: c.bench.slots, Solvers: map[string]solver.Func{"bench": solve},
		})
	}()
	return func() {
		cancel()
		check(<-done)
	}
}

// startWorker runs a `jackpot worker` with one slot, until stop is called.
func (c *coordinator) startWorker() (stop func()) {
	process := c.bench.jackpot(c.dir, "worker", "--access", server.WorkerAccessFile, "--slots", "1")
	check(process.Start())
	return func() { _, _ = process.Process.Signal(os.Interrupt), process.Wait() } // It may have ended already.
}

// gridOf is an arm of the solver "bench" that expands into 10 to the power of so many arms.
func gridOf(keys int) []*pb.Arm {
	arm := &pb.Arm{Name: "arm", Solver: "bench"}
	for key := range keys {
		arm.Grid = append(arm.Grid, &pb.Axis{Key: fmt.Sprint("key", key), Values: []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}})
	}
	return []*pb.Arm{arm}
}

// trivial gives the seed as its value.
func trivial(_ context.Context, p solver.Pull) (solver.Answer, error) {
	return solver.Answer{Value: float64(p.Seed), Found: true}, nil
}
