package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// decisions checks that batching and leases sent ahead cost no quality: live studies of quick
// pulls should end where `simulate` says, from a trace of the same arms.
func (b *bench) decisions() {
	const arms, rows, rounds, repeats = 8, 50_000, 250, 200
	const pullTime = 50 * time.Microsecond
	// The later an arm, the worse its mean and the wider its spread; the third has the best tail.
	value := func(arm int, seed int32) float64 {
		spread := []float64{1, 1.5, 3, 2, 2, 2.5, 2.5, 1}[arm]
		return math.Round(100 * (float64(arm) + spread*rand.New(rand.NewPCG(uint64(seed), 0)).NormFloat64()))
	}
	c := b.serve(b.newDir())
	defer c.kill()
	defer c.work(func(_ context.Context, p solver.Pull) (solver.Answer, error) {
		arm, err := strconv.Atoi(p.Params["number"])
		for start := time.Now(); time.Since(start) < pullTime; {
			continue
		}
		return solver.Answer{Value: value(arm, p.Seed), Found: true}, err
	})()

	trace := []byte("arm,value,seconds\n")
	var definitions []*pb.Arm
	for arm := range arms {
		name := strconv.Itoa(arm)
		definitions = append(definitions, &pb.Arm{Name: name, Solver: "bench", Params: map[string]string{"number": name}})
		for range rows {
			trace = fmt.Appendf(trace, "%s,%v,%v\n", name, value(arm, rand.Int32()), pullTime.Seconds())
		}
	}
	check(os.WriteFile(filepath.Join(c.dir, "trace.csv"), trace, 0o600))
	predict := func(policy string) float64 {
		var stdout bytes.Buffer
		command := b.jackpot(c.dir, "simulate", "trace.csv", "--json", "--policy", policy, "--reps", "2000",
			"--rounds", strconv.Itoa(rounds), "--slots", strconv.Itoa(b.slots))
		command.Stdout = &stdout
		b.time(command)
		var result struct {
			Cells []struct {
				MeanBest float64 `json:"mean_best"`
			} `json:"cells"`
		}
		check(json.Unmarshal(stdout.Bytes(), &result))
		return result.Cells[0].MeanBest
	}

	bests := make([]float64, repeats)
	for i := range bests {
		c.create(fmt.Sprint(i), &pb.StudySpec{Budget: &pb.Budget{Pulls: arms * rounds}, Arms: definitions})
		bests[i] = c.await(fmt.Sprint(i)).GetBest().GetValue()
	}
	mean, deviation := stat.MeanStdDev(bests, nil)
	row(fmt.Sprintf("the mean best of %d live studies of 50 µs pulls", repeats), fmt.Sprintf("%.0f ± %.0f", mean, stat.StdErr(deviation, repeats)),
		fmt.Sprintf("`simulate`: %.0f (an even split: %.0f)", predict("ladder"), predict("round-robin")), "")
}
