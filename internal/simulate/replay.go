package simulate

import (
	"container/heap"
	"context"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/memory"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// replay is one study on a virtual worker, whose pulls are drawn from a trace. Pulls count in the
// order in which they start, so that the compute is the same on any number of slots.
type replay struct {
	trace  *Trace
	study  *study.Study
	worker *study.Worker
	// Each arm has its own stream, so that policies meet the same luck.
	streams []rand.PCG
	now     float64
	left    float64 // seconds; negative once a pull did not fit
	running jobs
	idle    []*job
	regret  float64
	// recorder is nil where no other instance learns from this one.
	recorder *memory.Recorder
}

// job is a lease that a slot is working on.
type job struct {
	lease  *study.Lease
	report jackpotv1.Report
	end    float64
}

func newReplay(trace *Trace, plan *storev1.Study, prior []float32, slots int, random *rand.Rand) (*replay, error) {
	core, err := study.New(study.Config{Record: &storev1.Study{Spec: plan.GetSpec(), Arms: plan.GetArms(), Prior: prior, Seed: random.Uint64()}})
	if err != nil {
		return nil, err
	}
	r := &replay{
		trace: trace, study: core, worker: &study.Worker{ID: 1, Slots: slots},
		streams: make([]rand.PCG, len(trace.Arms)), left: plan.GetSpec().GetBudget().GetComputeSeconds(),
	}
	for i := range r.streams {
		r.streams[i].Seed(random.Uint64(), random.Uint64())
	}
	core.Begin(0)
	core.Review(0, []*study.Worker{r.worker})
	return r, nil
}

func (r *replay) draw(arm int) Pull {
	pulls := r.trace.Arms[arm].Pulls
	return pulls[r.streams[arm].Uint64()%uint64(len(pulls))]
}

func (r *replay) run(ctx context.Context) error {
	if r.trace.Anytime {
		return r.runAnytime(ctx)
	}
	for r.fillSlots(); len(r.running) > 0; r.fillSlots() {
		done := heap.Pop(&r.running).(*job)
		r.now = done.end
		if _, err := r.study.Report(r.now, r.worker, done.lease, &done.report, "replayed"); err != nil {
			return err
		}
		r.study.TakeEvents() // Dropping them frees the report's slices for the next job.
		r.idle = append(r.idle, done)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) fillSlots() {
	for r.left > 0 && len(r.running) < r.worker.Slots {
		lease := r.study.Grant(r.now, study.Offer{Worker: r.worker, FleetSlots: r.worker.Slots})
		if lease == nil {
			return
		}
		heap.Push(&r.running, r.start(lease))
	}
}

func (r *replay) start(lease *study.Lease) *job {
	if len(r.idle) == 0 {
		r.idle = append(r.idle, &job{})
	}
	j := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	j.lease, j.end = lease, r.now
	report := &j.report
	report.Outcomes, report.Values, report.Seconds = report.Outcomes[:0], report.Values[:0], report.Seconds[:0]

	for range lease.Count {
		pull := r.draw(lease.Arm)
		if r.left -= float64(pull.Seconds); r.left < 0 {
			break
		}
		j.end += float64(pull.Seconds)
		report.Outcomes = append(report.Outcomes, pull.outcome())
		report.Values = append(report.Values, r.trace.Value(pull.Payoff))
		report.Seconds = append(report.Seconds, pull.Seconds)
		if r.recorder != nil {
			r.recorder.Observe(r.trace.Arms[lease.Arm].Name, []float64{pull.Payoff}, []float64{float64(pull.Seconds)})
		}
		r.regret += r.trace.bestMean - r.trace.Arms[lease.Arm].meanPayoff
	}
	return j
}

func (p Pull) outcome() jackpotv1.Outcome {
	switch {
	case p.Failed:
		return jackpotv1.Outcome_OUTCOME_ERROR
	case p.Payoff == policy.NoSolution:
		return jackpotv1.Outcome_OUTCOME_NO_SOLUTION
	}
	return jackpotv1.Outcome_OUTCOME_OK
}

// addTo adds a finished replay to the sums of its cell.
func (r *replay) addTo(total *sums) {
	if best := r.study.Best(); best != nil {
		total.gain += max(0, r.trace.Value(best.GetValue())-r.trace.worst)
	}
	total.regret += r.regret
	if named := r.study.Recommendation(); named != nil && r.trace.arm(named.GetArm()).meanPayoff == r.trace.bestMean {
		total.namedBest++
	}
}

// jobs is a heap with the first to end on top.
type jobs []*job

func (h jobs) Len() int           { return len(h) }
func (h jobs) Less(i, j int) bool { return h[i].end < h[j].end }
func (h jobs) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *jobs) Push(j any)        { *h = append(*h, j.(*job)) }

func (h *jobs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
