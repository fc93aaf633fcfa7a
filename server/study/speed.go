package study

import (
	"math"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// speed rates a worker only by comparing its time for an arm with another worker's time for the
// same arm, so that a slow arm does not make its worker look slow.
type speed struct {
	logSlowness float64
	comparisons float64
}

// timing is the latest time per pull of an arm, and whose it was.
type timing struct {
	speed      *speed
	logSeconds float64
}

// compare moves two ratings toward an observed difference, each as far as it is uncertain.
func compare(a, b timing) {
	const (
		memory      = 200 // comparisons; a machine's load changes
		maxSurprise = 1.5 // one freak pull must not decide a rating
	)
	surprise := (a.logSeconds - a.speed.logSlowness) - (b.logSeconds - b.speed.logSlowness)
	surprise = min(max(surprise, -maxSurprise), maxSurprise)
	doubtA, doubtB := 1/(1+a.speed.comparisons), 1/(1+b.speed.comparisons)
	a.speed.logSlowness += surprise * doubtA / (doubtA + doubtB + 1)
	b.speed.logSlowness -= surprise * doubtB / (doubtA + doubtB + 1)
	a.speed.comparisons, b.speed.comparisons = min(a.speed.comparisons+1, memory), min(b.speed.comparisons+1, memory)
}

// slownessOf estimates how many times slower than the others a worker is, so that costs can leave
// that out. It is zero, for unset, until the worker has been compared with another.
func (p *workerPool) slownessOf(worker *Worker, arm int, results *storev1.Closed) float32 {
	own, seconds, pulls := &p.healthOf(worker).speed, 0.0, 0.0
	for i, outcome := range results.GetOutcomes() {
		if ranProperly(outcome) && outcome != jackpotv1.Outcome_OUTCOME_STOPPED {
			seconds, pulls = seconds+float64(results.GetSeconds()[i]), pulls+1
		}
	}
	if seconds > 0 {
		last, now := p.timings[arm], timing{speed: own, logSeconds: math.Log(seconds / pulls)}
		if last.speed != nil && last.speed != own {
			compare(now, last)
		}
		p.timings[arm] = now
	}
	if own.comparisons == 0 {
		return 0
	}
	return float32(math.Exp(own.logSlowness))
}
