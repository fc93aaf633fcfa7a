package catalog_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

// leaseLimit is about 20 ms of the quickest pulls.
const leaseLimit = 1000

func bellArms(count int) []policytest.Arm {
	arms := make([]policytest.Arm, count)
	for arm := range arms {
		arms[arm] = policytest.Normal(0, 1+float64(arm)/float64(count))
	}
	return arms
}

func startBenchmark(b *testing.B, entry catalog.Entry, arms, budget int) *policytest.Study {
	options := map[string]string{}
	for _, option := range entry.Options {
		if option.Name == "epsilon" {
			options[option.Name] = "0.0001" // So that the policy does not finish.
		}
	}
	return policytest.NewStudy(build(b, entry.Name, options, policytest.Setup(arms, 1)), arms, budget, 1)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkDecision times one choice with its pull's issue and result, after a history, and
// measures the memory that the history took.
func BenchmarkDecision(b *testing.B) {
	for _, entry := range catalog.All() {
		for _, size := range []struct{ arms, history int }{{10, 1e4}, {10, 1e7}, {1e4, 1e6}} {
			b.Run(fmt.Sprintf("%s/arms=%d/history=%d", entry.Name, size.arms, size.history), func(b *testing.B) {
				arms, before := bellArms(size.arms), liveHeap()
				study := startBenchmark(b, entry, size.arms, 2*size.history)
				study.RunBatches(arms, size.history, leaseLimit)
				held := liveHeap() - before
				for b.Loop() {
					study.Run(arms, 1)
				}
				b.ReportMetric(max(held, 0)/1024, "KiB-held")
			})
		}
	}
}

// BenchmarkStudy runs a whole study in batches, as for quick arms.
func BenchmarkStudy(b *testing.B) {
	const budget = 2_000_000
	for _, entry := range catalog.All() {
		for _, count := range []int{10, 10_000} {
			b.Run(fmt.Sprintf("%s/arms=%d", entry.Name, count), func(b *testing.B) {
				arms, decisions := bellArms(count), 0
				for b.Loop() {
					decisions = startBenchmark(b, entry, count, budget).RunBatches(arms, budget, leaseLimit)
				}
				b.ReportMetric(budget*float64(b.N)/b.Elapsed().Seconds(), "pulls/s")
				b.ReportMetric(budget/float64(decisions), "pulls/decision")
			})
		}
	}
}
