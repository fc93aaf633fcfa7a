package simulate

import (
	"context"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// The policy looks at the runs each time that the youngest has aged by a tenth, but no more than
// this often in the mean length of a run.
const reviewGrowth, reviewsPerRun = 0.1, 200

// liveRun is a recorded run on a slot.
type liveRun struct {
	Pull
	lease *study.Lease
	start float64
}

func (l *liveRun) end() float64 { return l.start + float64(l.Seconds) }

func (l *liveRun) curveBy(age float64) *jackpotv1.Curve {
	shown := l.shownBy(age)
	return &jackpotv1.Curve{Seconds: l.curve.GetSeconds()[:shown], Values: l.curve.GetValues()[:shown]}
}

// runAnytime keeps all slots busy until the time is up. The study sees each run only up to its age.
func (r *replay) runAnytime(ctx context.Context) (err error) {
	var runs []*liveRun
	deadline := r.study.Record().GetSpec().GetBudget().GetTimeSeconds()
	leastStep := min(r.trace.Round/float64(len(r.trace.Arms)), deadline) / reviewsPerRun
	for reviewAt := 0.0; r.now < deadline; {
		if runs = r.startRuns(runs); len(runs) == 0 {
			return nil
		}
		next := deadline
		for _, run := range runs {
			next = min(next, run.end())
		}
		// Runs are in the order of their starts.
		if step := max(leastStep, reviewGrowth*(r.now-runs[len(runs)-1].start)); reviewAt <= r.now || reviewAt > r.now+step {
			reviewAt = r.now + step
		}
		if r.now = min(next, reviewAt); r.now < next {
			if err := r.review(runs); err != nil {
				return err
			}
		}
		runs = slices.DeleteFunc(runs, func(run *liveRun) bool {
			over := r.now >= min(run.end(), deadline) || run.lease.Stopped() != nil
			if over && err == nil {
				err = r.report(run)
			}
			return over
		})
		r.study.TakeEvents()
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) startRuns(runs []*liveRun) []*liveRun {
	for len(runs) < r.worker.Slots {
		lease := r.study.Grant(r.now, study.Offer{Worker: r.worker, FleetSlots: r.worker.Slots, MaxPulls: 1})
		if lease == nil {
			break
		}
		r.study.Start(r.now, lease)
		r.regret += r.trace.bestMean - r.trace.Arms[lease.Arm].meanPayoff
		runs = append(runs, &liveRun{Pull: r.draw(lease.Arm), lease: lease, start: r.now})
	}
	return runs
}

// review shows the study each run up to its age, with no delay, and lets its policy stop runs.
func (r *replay) review(runs []*liveRun) error {
	for _, run := range runs {
		age := r.now - run.start
		if err := r.study.Progress(r.now, r.worker, run.lease, &jackpotv1.Progress{Seconds: age, Curve: run.curveBy(age)}, ""); err != nil {
			return err
		}
	}
	r.study.Review(r.now, []*study.Worker{r.worker})
	return nil
}

func (r *replay) report(run *liveRun) error {
	pull, outcome, curve := run.Pull, run.outcome(), run.curve
	if r.now < run.end() {
		pull, outcome, curve = r.trace.cut(pull, r.now-run.start), jackpotv1.Outcome_OUTCOME_INTERRUPTED, run.curveBy(r.now-run.start)
		if run.lease.Stopped() != nil {
			outcome = jackpotv1.Outcome_OUTCOME_STOPPED
		}
	}
	_, err := r.study.Report(r.now, r.worker, run.lease, &jackpotv1.Report{
		Outcomes: []jackpotv1.Outcome{outcome}, Values: []float64{r.trace.Value(pull.Payoff)}, Seconds: []float32{pull.Seconds}, Curve: curve,
	}, "replayed")
	return err
}
