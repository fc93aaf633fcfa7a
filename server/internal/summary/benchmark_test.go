package summary

import (
	"fmt"
	"math/rand/v2"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var benchmarkGrids = [][2]int{{2, 5}, {10, 15}, {100, 200}}

// randomBatches returns batches of 100,000 pulls in all, without an arm.
func randomBatches(s *subject, size int) []Batch {
	batches := make([]Batch, 100_000/size)
	for i := range batches {
		values := make([]float64, size)
		for j := range values {
			values[j] = rand.NormFloat64()
		}
		batches[i] = batchOf(s, 0, values...)
	}
	return batches
}

func BenchmarkAdd(b *testing.B) {
	for _, grid := range benchmarkGrids {
		for _, size := range []int{1, 100} {
			b.Run(fmt.Sprintf("arms=%d/batch=%d", grid[0]*grid[1], size), func(b *testing.B) {
				s := newSummary(gridArms(grid[0], grid[1]), pb.Goal_GOAL_MINIMIZE)
				batches := randomBatches(s, size)
				for i := 0; b.Loop(); i++ {
					batch := batches[i%len(batches)]
					batch.Arm = rand.IntN(len(s.arms))
					s.Add(batch)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/pull")
			})
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, grid := range benchmarkGrids {
		s := newSummary(gridArms(grid[0], grid[1]), pb.Goal_GOAL_MINIMIZE)
		for i, batch := range randomBatches(s, 4) {
			batch.Arm = i % len(s.arms)
			s.Add(batch)
		}
		status := filled(s)
		for name, read := range map[string]func(){"Fill": func() { s.Fill(status, open) }, "Charts": func() { s.charts() }} {
			b.Run(fmt.Sprintf("%s/arms=%d", name, len(s.arms)), func(b *testing.B) {
				for b.Loop() {
					read()
				}
			})
		}
	}
}
