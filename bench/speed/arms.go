package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/solvers/rcpspmax"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	"github.com/jackpot-search/jackpot/policy/catalog"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func (b *bench) forLength() string { return "time: " + b.length.String() }

// trivialRate runs ten trivial arms for a time, with the worker in this process.
func (b *bench) trivialRate(policy *pb.Policy, length time.Duration) float64 {
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer c.kill()
	defer c.work(trivial)()
	start := time.Now()
	c.create("s", &pb.StudySpec{Budget: &pb.Budget{TimeSeconds: length.Seconds()}, Policy: policy, Arms: gridOf(1)})
	return float64(c.await("s").GetPulls()) / time.Since(start).Seconds()
}

func (b *bench) inProcess() {
	rate := b.trivialRate(nil, b.length)
	rateRow("a trivial solver in a worker, `serve` apart", rate, "Optuna, journal file", b.optuna("journal"))
	rateRow("the same", rate, "Optuna, in memory", b.optuna("memory"))
}

func (b *bench) policies() {
	const part = 3
	slowest, least := "", math.Inf(1)
	for _, entry := range catalog.All() {
		policy := &pb.Policy{Name: entry.Name}
		// A policy that can finish must not do so before the time is up.
		if slices.ContainsFunc(entry.Options, func(option catalog.Option) bool { return option.Name == "epsilon" }) {
			policy.Options = map[string]string{"epsilon": "0.001"}
		}
		if rate := b.trivialRate(policy, b.length/part); rate < least {
			slowest, least = entry.Name, rate
		}
	}
	rateRow("a trivial solver under the slowest policy, `"+slowest+"`", least, "the default", b.trivialRate(nil, b.length/part))
}

func (b *bench) rcpspmax() {
	path := b.instance
	if path == "" {
		path = filepath.Join(b.newDir(), "instance.sch")
		check(os.WriteFile(path, []byte(generate.Project(30, 1)), 0o600))
	}
	instance := get(rcpspmax.Read(bytes.NewReader(get(os.ReadFile(path)))))
	samplers := make([]*rcpspmax.Sampler, b.slots)
	for i := range samplers {
		samplers[i] = rcpspmax.NewSampler(instance, builtin.LST, 2)
	}
	bare := rateOf(b.slots, b.length, func(slot int, count int64) { samplers[slot].Sample(b.ctx, uint64(count)) })
	// Under a budget of pulls, reaching the lower bound does not end the study.
	arms := fmt.Sprintf("[{name: a, solver: rcpspmax, params: {instance: %q, rule: lst, bias: 2}}]", get(filepath.Abs(path)))
	study := b.runStudy(fmt.Sprintf("pulls: %d", int(bare*b.length.Seconds())), arms)
	rateRow("built-in RCPSP/max, 30 activities", study.rate(), "a bare loop over the sampler", bare)
}

func (b *bench) commands() {
	const runs = 8000
	slots := strconv.Itoa(b.slots)
	rate := b.runStudy(fmt.Sprint("pulls: ", runs), "[{name: a, command: 'echo {seed}'}]").rate()
	rateRow("commands that exit at once", rate, "`xargs -P"+slots+"`", b.launcher(runs, "xargs", "-n1", "-P"+slots))
	rateRow("the same", rate, "GNU parallel", b.launcher(runs/8, "parallel", "--will-cite", "-j"+slots))

	study := b.runStudy(fmt.Sprint("pulls: ", 100*b.slots), `[{name: a, command: 'sh -c "sleep 0.05; echo {seed}"'}]`)
	busy := study.Compute / float64(b.slots) / study.Elapsed
	row("commands of 50 ms", "slots "+percent(busy)+" busy", "100%", times(busy))
}

//go:embed resident.py
var pythonResident string

func (b *bench) residents() {
	script := filepath.Join(b.newDir(), "resident.py")
	check(os.WriteFile(script, []byte(pythonResident), 0o600))
	for _, resident := range []struct {
		language string
		words    []string
	}{{"Go", []string{get(os.Executable()), "-resident"}}, {"Python", []string{get(exec.LookPath(b.python)), script}}} {
		rate := b.runStudy(b.forLength(), fmt.Sprintf("[{name: a, resident: %q}]", spec.Quote(resident.words...))).rate()
		const requests = 100_000
		input := bytes.Repeat([]byte(`{"seed":1234567,"params":{},"best":41}`+"\n"), requests)
		alone := requests * rateOf(b.slots, time.Second, func(int, int64) {
			command := exec.CommandContext(b.ctx, resident.words[0], resident.words[1:]...)
			command.Stdin, command.Stdout = bytes.NewReader(input), io.Discard
			b.time(command)
		})
		rateRow("a "+resident.language+" resident that answers at once", rate, "the resident alone, between pipes", alone)
	}
}

func serveResident() error {
	requests, answers := json.NewDecoder(bufio.NewReader(os.Stdin)), json.NewEncoder(os.Stdout)
	for {
		var exchange struct {
			Seed     int32  `json:"seed,omitempty"`
			Value    int32  `json:"value"`
			Solution string `json:"solution"`
		}
		if err := requests.Decode(&exchange); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		exchange.Seed, exchange.Value = 0, exchange.Seed
		if err := answers.Encode(exchange); err != nil {
			return err
		}
	}
}

func (b *bench) askAndTell() {
	// The clients share the cores with the coordinator, so their collector should not take one.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	c := b.serve(b.newDir())
	defer c.kill()
	c.createAsked()
	for _, clients := range []int{1, 32} {
		// Each call waits for a commit of two syncs, which many clients share.
		title, peer := fmt.Sprint(clients, " clients"), "as many empty calls"
		limit := rateOf(clients, time.Second, func(int, int64) { get(c.Studies.ListWorkers(b.ctx, &pb.ListWorkersRequest{})) })
		if clients == 1 {
			title, peer, limit = "one client", peer+", each with two disk syncs", 1/(1/limit+2/b.syncs())
		}
		rateRow("`Ask`, then `Tell`, "+title, rateOf(clients, b.length, func(int, int64) { c.tell(c.ask(), nil) }), peer, limit/2)
		rateRow("`Tell` with `next`, "+title, c.tellRate(clients), peer, limit)
	}
}

const askedStudy = "asked"

func (c *coordinator) createAsked() {
	arms := gridOf(1)
	arms[0].Solver = ""
	c.create(askedStudy, &pb.StudySpec{Budget: &pb.Budget{Pulls: spec.MaxPulls}, Arms: arms})
}

func (c *coordinator) ask() *pb.AskResponse {
	return get(c.Work.Ask(c.bench.ctx, &pb.AskRequest{Study: askedStudy}))
}

// tell gives the seed as the value, and an empty solution.
func (c *coordinator) tell(asked *pb.AskResponse, next *pb.AskRequest) *pb.AskResponse {
	results := []*pb.Result{{Value: new(float64(asked.GetSeeds()[0]))}}
	return get(c.Work.Tell(c.bench.ctx, &pb.TellRequest{Study: askedStudy, Lease: asked.GetLease(), Results: results, Next: next})).GetNext()
}

// tellRate is the pulls a second of clients that put each Ask into a Tell.
func (c *coordinator) tellRate(clients int) float64 {
	leases := make([]*pb.AskResponse, clients)
	for client := range leases {
		leases[client] = c.ask()
	}
	return rateOf(clients, c.bench.length, func(client int, _ int64) { leases[client] = c.tell(leases[client], &pb.AskRequest{}) })
}

func (b *bench) startToExit() {
	const repeats = 15
	took := median(repeats, func() time.Duration { return b.runStudy("pulls: 1", "[{name: a, command: 'echo {seed}'}]").wall })
	least := median(repeats, func() time.Duration { return b.time(b.jackpot(b.scratch, "version")) })
	row("`run` on a one-pull study, start to exit", milliseconds(took), "`jackpot version`: "+milliseconds(least), "")
}
