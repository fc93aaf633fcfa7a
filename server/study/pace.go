package study

import (
	"math"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

// pace rates a worker's speed as players are rated: only from direct comparisons, here two workers'
// times for the same arm. So an arm's own speed never passes for its worker's.
type pace struct {
	logSlowness float64
	comparisons float64
}

// timing is the latest time per pull of an arm, and whose it was.
type timing struct {
	pace       *pace
	logSeconds float64
}

// compare moves two ratings toward an observed difference, each as far as it is uncertain.
func compare(a, b timing) {
	const (
		memory      = 200 // comparisons; a machine's load changes
		maxSurprise = 1.5 // one freak pull must not brand a worker
	)
	surprise := (a.logSeconds - a.pace.logSlowness) - (b.logSeconds - b.pace.logSlowness)
	surprise = min(max(surprise, -maxSurprise), maxSurprise)
	doubtA, doubtB := 1/(1+a.pace.comparisons), 1/(1+b.pace.comparisons)
	a.pace.logSlowness += surprise * doubtA / (doubtA + doubtB + 1)
	b.pace.logSlowness -= surprise * doubtB / (doubtA + doubtB + 1)
	a.pace.comparisons, b.pace.comparisons = min(a.pace.comparisons+1, memory), min(b.pace.comparisons+1, memory)
}

// slownessOf estimates how many times slower than the others a worker is, so that costs can leave
// that out. It is zero, for unset, until the worker has been compared with another.
func (s *Study) slownessOf(worker *Worker, arm int, results *storev1.Closed) float32 {
	if s.costIsPulls || worker.External {
		return 0
	}
	own, seconds, pulls := &s.healthOf(worker).pace, 0.0, 0.0
	for i, outcome := range results.GetOutcomes() {
		if ranProperly(outcome) {
			seconds, pulls = seconds+float64(results.GetSeconds()[i]), pulls+1
		}
	}
	if seconds > 0 {
		last, now := &s.arms[arm].lastTiming, timing{pace: own, logSeconds: math.Log(seconds / pulls)}
		if last.pace != nil && last.pace != own {
			compare(now, *last)
		}
		*last = now
	}
	if own.comparisons == 0 {
		return 0
	}
	return float32(math.Exp(own.logSlowness))
}
