package command

import (
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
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
