package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const maxRunningShown = 100

// run is the latest news of a running pull. It is not stored: a worker repeats it on a new stream.
type run struct {
	lease  *Lease
	worker *Worker
	offset int
	// reported is the age in its newest Progress, and began the time that follows from that.
	reported, began float64
	curve           *jackpotv1.Curve
	// place is its position in runTable.timed, or -1 once it has been told to stop.
	place int
}

// runTable holds the running pulls that have sent a Progress.
type runTable struct {
	byLease map[int64]*run
	// timed is the runs that go on, as a policy sees them, and owners their entries in the same order.
	timed  []policy.Run
	owners []*run
	// top is the best payoff that any has shown, and gainedAt the study's elapsed time by then.
	top, gainedAt float64
	topWorker     *Worker
	// reviewAt is when the policy may next look at them.
	reviewAt float64
}

// untime hides a run from the policy.
func (t *runTable) untime(r *run) {
	if r == nil || r.place < 0 {
		return
	}
	last := len(t.timed) - 1
	t.timed[r.place], t.owners[r.place] = t.timed[last], t.owners[last]
	t.owners[last].place = r.place
	t.timed, t.owners, r.place = t.timed[:last], t.owners[:last], -1
}

func (t *runTable) remove(lease *Lease) {
	if len(t.byLease) > 0 {
		t.untime(t.byLease[lease.Number])
		delete(t.byLease, lease.Number)
	}
}

// forgetTopIfGone lets the gains of other pulls count, once the worker that showed the top has gone.
func (t *runTable) forgetTopIfGone(before, now []*Worker) {
	if slices.Contains(before, t.topWorker) && !slices.Contains(now, t.topWorker) {
		t.top, t.topWorker = policy.NoSolution, nil
	}
}

// Progress takes news of a pull of an open lease, whose slices the study keeps. Solution is the hash
// of its confirmed solution, or empty; see Keeps. A late or repeated one does no harm.
func (s *Study) Progress(now float64, worker *Worker, lease *Lease, progress *jackpotv1.Progress, solution string) error {
	offset, seconds := int(progress.GetPull().GetOffset()), progress.GetSeconds()
	if offset < 0 || offset >= lease.Count || !(seconds >= 0 && seconds < maxSeconds) || !spec.CheckValue(progress.GetSolutionValue()) {
		return fmt.Errorf("lease %d: it has no pull %d of age %g and value %g", lease.Number, offset, seconds, progress.GetSolutionValue())
	}
	if err := checkCurve(progress.GetCurve()); err != nil {
		return fmt.Errorf("lease %d: %w", lease.Number, err)
	}
	s.advance(now)
	s.SetStaging(now, lease, false)
	if solution != "" {
		pull := s.pullOf(worker, lease, offset, progress.GetSolutionValue(), solution, progress.GetSolution().GetLog())
		if s.ImprovementIn([]float64{pull.GetValue()}) == 0 {
			s.improve(pull, lease.Arm, s.pulls+1)
		}
		s.rank(pull, true)
		s.unrankOutdone(lease.First+int64(offset), []float64{pull.GetValue()})
	}
	bound := s.boundOf(lease, progress.Bound)
	s.tighten(lease.Arm, bound, true)
	s.checkClaims()
	if r := s.runs.byLease[lease.Number]; !lease.lost && (r == nil || offset > r.offset || offset == r.offset && seconds >= r.reported) {
		s.follow(worker, lease, progress, bound)
	}
	s.settle()
	return nil
}

func (s *Study) follow(worker *Worker, lease *Lease, progress *jackpotv1.Progress, bound float64) {
	runs, a := &s.runs, &s.arms[lease.Arm]
	r := runs.byLease[lease.Number]
	if r == nil {
		r = &run{lease: lease, worker: worker, place: -1}
		runs.byLease[lease.Number] = r
		if lease.stop == nil {
			r.place, runs.timed, runs.owners = len(runs.timed), append(runs.timed, policy.Run{}), append(runs.owners, r)
		}
	}
	r.offset, r.reported, r.curve = int(progress.GetPull().GetOffset()), progress.GetSeconds(), progress.GetCurve()
	r.began = s.workers.now - r.reported
	if lease.started && r.began < lease.startedAt { // It began before the coordinator restarted.
		s.pending.slotStarts -= float64(lease.Slots) * (lease.startedAt - r.began)
		lease.startedAt = r.began
	}
	payoff := r.payoff(s.sign)
	if exceeds(payoff, max(runs.top, s.instance.payoffOf(s.instance.lastGain))) {
		runs.top, runs.gainedAt, runs.topWorker = payoff, s.elapsed, worker
	}
	if r.place < 0 {
		return
	}
	runs.timed[r.place] = policy.Run{
		Arm: lease.Arm, Seconds: r.reported, Curve: appendPoints(runs.timed[r.place].Curve[:0], r.curve, s.sign),
		Bounds:    withBound(runs.timed[r.place].Bounds, r.reported, bound),
		Stoppable: a.Timed && !a.Told, Fragile: progress.GetFragile() && !s.instance.takesFallback(a.Def),
	}
	// A value that is good enough ends the study only once it is confirmed, which a stop may do.
	leftAlone := a.Told || a.Def.GetTimeoutSeconds() > 0 || a.Def.GetNoTimeout()
	if reason, _ := s.goodEnough(payoff); reason != notEnded && s.Open() && !leftAlone && !progress.GetFragile() && !a.doubted && !s.endsNow() {
		s.stop(r)
	}
}

func (s *Study) endsNow() bool {
	reason, _ := s.limitReached()
	return reason != notEnded
}

func (r *run) payoff(sign float64) float64 {
	if values := r.curve.GetValues(); len(values) > 0 {
		return sign * values[len(values)-1]
	}
	return policy.NoSolution
}

func appendPoints(points []policy.Point, curve *jackpotv1.Curve, sign float64) []policy.Point {
	for i, value := range curve.GetValues() {
		points = append(points, policy.Point{Seconds: float64(curve.GetSeconds()[i]), Payoff: sign * value})
	}
	return points
}

func (s *Study) stop(r *run) {
	s.runs.untime(r)
	s.emit(&storev1.Event{Change: &storev1.Event_Stopped{Stopped: &storev1.Stopped{Number: r.lease.Number, Offset: int32(r.offset)}}})
}

func (s *stored) applyStopped(stopped *storev1.Stopped) error {
	lease := s.leases[stopped.GetNumber()]
	if lease == nil {
		return fmt.Errorf("lease %d cannot be stopped", stopped.GetNumber())
	}
	lease.stop = stopped
	return nil
}

// describeRunning lists the running pulls with the best values, and among equals the oldest.
func (s *Study) describeRunning(status *jackpotv1.StudyStatus) {
	runs := make([]*run, 0, len(s.runs.byLease))
	for _, r := range s.runs.byLease {
		runs = append(runs, r)
	}
	slices.SortFunc(runs, func(a, b *run) int {
		return cmp.Or(cmp.Compare(b.payoff(s.sign), a.payoff(s.sign)), cmp.Compare(a.lease.Number, b.lease.Number))
	})
	status.OmittedRunning = int32(max(0, len(runs)-maxRunningShown))
	for _, r := range runs[:min(len(runs), maxRunningShown)] {
		shown := &jackpotv1.RunningPull{
			Arm: s.arms[r.lease.Arm].Def.GetName(), Seed: s.seeds.Of(r.lease.First + int64(r.offset)), Worker: r.worker.Name,
			Seconds: s.workers.now - r.began, Curve: r.curve,
		}
		if payoff := r.payoff(s.sign); !math.IsInf(payoff, 0) {
			shown.Value = new(s.sign * payoff)
		}
		status.Running = append(status.Running, shown)
	}
}
