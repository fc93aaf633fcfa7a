package command

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func benchmarkArm(b *testing.B, arm *jackpotv1.Arm, batchSize int) {
	bench := newBench(b, "input.txt", "text")
	runner := bench.runner(arm)
	seeds := make([]int32, batchSize)
	for i := range seeds {
		seeds[i] = int32(1e9 + i)
	}
	pulls := 0
	for b.Loop() {
		results := bench.run(runner, seeds...)
		bench.want(results, batchSize-1, ok, 1)
		pulls += batchSize
	}
	b.ReportMetric(float64(pulls)/b.Elapsed().Seconds(), "pulls/s")
}

func BenchmarkCommand(b *testing.B) { benchmarkArm(b, &jackpotv1.Arm{Command: "echo 1"}, 20) }

func BenchmarkPythonResident(b *testing.B) {
	must.Have(b, "python3")
	benchmarkArm(b, &jackpotv1.Arm{Resident: `python3 -c '
import json, sys
for line in sys.stdin:
    json.loads(line)
    print(json.dumps({"value": 1}), flush=True)'`}, 2000)
}

// BenchmarkChattySolver compares the time of a solver that prints 100,000 improvements a second,
// one write each, under the runner and into a pipe that cat empties.
func BenchmarkChattySolver(b *testing.B) {
	must.Have(b, "python3")
	const solver = `
import os, sys, time
start = time.perf_counter()
for i in range(100_000, 0, -1):
    sum(range(500))
    os.write(1, b"cost %d\n" % i)
print(time.perf_counter() - start, time.process_time(), file=open(sys.argv[1], "w"))`
	bench := newBench(b)
	took := filepath.Join(b.TempDir(), "took")
	command := spec.Quote("python3", "-c", solver, took)
	runner := bench.runner(&jackpotv1.Arm{Command: command, Objective: cost, Bound: "bound {value}", Complete: "^cost"})
	type seconds struct{ wall, cpu float64 }
	add := func(sum *seconds) {
		var wall, cpu float64
		_, err := fmt.Sscan(bench.read(took), &wall, &cpu)
		must.Succeed(b, err)
		sum.wall, sum.cpu = sum.wall+wall, sum.cpu+cpu
	}
	var watched, piped seconds
	for b.Loop() {
		bench.want(bench.run(runner, 1), 0, ok, 1)
		add(&watched)
		must.Succeed(b, exec.Command("sh", "-c", command+" | cat > /dev/null").Run())
		add(&piped)
	}
	b.ReportMetric(1e5*float64(b.N)/watched.wall, "lines/s")
	b.ReportMetric(watched.wall/piped.wall, "wall-ratio")
	b.ReportMetric(watched.cpu/piped.cpu, "cpu-ratio")
}
