package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// A pull that lasts this long has been seen running.
	visibleSeconds = 0.2
	// Under a budget of at least this many seconds {seconds} is always whole, as many solvers demand.
	wholeSecondsFrom = 20.0
	// Each running pull beyond this many delays the next review, so that reviews take little of a core.
	freeReviews, reviewPausePerRun = 200, 0.001
)

// situation says what is left of the budget, and what runs.
func (s *Study) situation() policy.Situation {
	now := policy.Situation{
		Spent: s.compute + s.runningCompute(), Left: math.Inf(1), SecondsLeft: math.Inf(1), Slots: max(1, s.fleetSlots),
		Kept: s.instance.payoffOf(s.instance.best()), Running: s.runs.timed, Stopping: len(s.runs.byLease) - len(s.runs.timed),
	}
	if limit := s.plannedCompute(); limit > 0 {
		now.Left = max(0, limit-now.Spent)
		now.SecondsLeft = now.Left
	}
	if limit := s.budget.GetTimeSeconds(); limit > 0 {
		now.SecondsLeft = min(now.SecondsLeft, max(0, limit-s.elapsed))
		now.Left = min(now.Left, max(0, limit-s.elapsed)*float64(now.Slots))
	}
	if s.siblings != nil {
		if _, _, limit := s.siblings.set.setLimits(); limit > 0 {
			now.SecondsLeft = min(now.SecondsLeft, max(0, limit-s.siblings.set.elapsed))
			now.Left = min(now.Left, now.SecondsLeft*float64(now.Slots))
		}
	}
	return now
}

// withBound adds a run's latest bound to its earlier ones. Of those at nearly one age it keeps the last.
func withBound(bounds []policy.Point, seconds, bound float64) []policy.Point {
	const nearly = 1.05
	switch n := len(bounds); {
	case math.IsInf(bound, 1) || n > 0 && bound >= bounds[n-1].Payoff:
		return bounds
	case n > 1 && seconds < nearly*bounds[n-2].Seconds:
		bounds = bounds[:n-1]
	}
	return append(bounds, policy.Point{Seconds: seconds, Payoff: bound})
}

// reviewRuns lets the policy stop running pulls.
func (s *Study) reviewRuns() {
	if s.timer == nil || len(s.runs.timed) == 0 || s.workers.now < s.runs.reviewAt {
		return
	}
	s.runs.reviewAt = s.workers.now + min(reviewPausePerRun*float64(len(s.runs.timed)-freeReviews), s.elapsed/20)
	for i, r := range s.runs.owners {
		age := s.workers.now - r.began
		s.runs.timed[i].Suits = func(arm int) bool { return s.arms[arm].need.metBy(r.worker, s.workers.now) }
		s.runs.timed[i].Seconds, s.runs.timed[i].Unheard = age, min(age-r.reported, protocol.ProgressSeconds(age)+protocol.LookSeconds)
	}
	s.markBlockers()
	s.timer.Plan(s.situation())
	var stopped []*run // A stop reorders the table.
	for _, at := range s.timer.Review() {
		if s.runs.timed[at].Stoppable && !slices.Contains(stopped, s.runs.owners[at]) {
			stopped = append(stopped, s.runs.owners[at])
		}
	}
	for _, r := range stopped {
		s.stop(r)
	}
}

// markBlockers tells the policy which runs keep a wide lease waiting: on each worker the youngest
// whose stops would let it start.
func (s *Study) markBlockers() {
	candidates := map[*Worker][]*run{}
	for _, r := range s.runs.byLease {
		if r.place >= 0 {
			s.runs.timed[r.place].Blocking, s.runs.timed[r.place].BlocksTrial = 0, false
		}
		if r.worker.Waiting != nil && (r.place < 0 || s.runs.timed[r.place].Stoppable && (len(r.curve.GetValues()) > 0 || s.satisfies())) {
			candidates[r.worker] = append(candidates[r.worker], r)
		}
	}
	for worker, runs := range candidates {
		// Those that were told to stop come first.
		slices.SortFunc(runs, func(a, b *run) int {
			return cmp.Or(cmp.Compare(min(a.place, 0), min(b.place, 0)), cmp.Compare(b.lease.Number, a.lease.Number))
		})
		lacking, waiting := worker.Lacking, worker.Waiting
		last := slices.IndexFunc(runs, func(r *run) bool { lacking -= r.lease.Slots; return lacking <= 0 })
		for _, r := range runs[:last+1] {
			if r.place >= 0 {
				s.runs.timed[r.place].Blocking = s.workers.now - worker.WaitingSince
				s.runs.timed[r.place].BlocksTrial = waiting.Study == r.lease.Study && s.arms[waiting.Arm].pulls == 0
			}
		}
	}
}

// longestTold is the most that a new pull of an arm may be told to last, or zero where it is too
// late for one. It leaves the solver a moment to start and to write its solution.
func (s *Study) longestTold(a *arm, worker *Worker) float64 {
	return s.longestBeside(s.Usage(), a, worker)
}

// longestBeside is longestTold, given the compute that other pulls have had or been promised.
func (s *Study) longestBeside(usage float64, a *arm, worker *Worker) float64 {
	longest := s.situation().SecondsLeft
	if limit := s.plannedCompute(); limit > 0 {
		longest = min(longest, (limit-usage)/float64(a.slots))
	}
	if worker.EndsAt > 0 {
		longest = min(longest, worker.EndsAt-s.workers.now)
	}
	if timeout := a.Def.GetTimeoutSeconds(); timeout > 0 {
		longest = min(longest, timeout)
	}
	if longest -= min(max(longest/50, min(0.2, longest/5)), 10); longest < s.shortestTold(a) {
		return 0
	}
	return longest
}

// Told reports whether the lease's pull is told its length.
func (l *Lease) Told() bool { return l.chosen.GetSeconds() > 0 }

// EndsInTime reports whether a lease that starts only now could still be told the same length.
func (s *Study) EndsInTime(worker *Worker, lease *Lease) bool {
	usage := s.compute + max(s.pending.expected-lease.Seconds*float64(lease.Slots), s.runningCompute())
	return lease.chosen.GetSeconds() <= s.longestBeside(usage, &s.arms[lease.Arm], worker)
}

// tooLateFor reports whether an arm must be told its length, and the budget has too little left for that.
func (s *Study) tooLateFor(a *arm) bool { return a.Told && s.longestTold(a, &Worker{}) == 0 }

func (s *Study) shortestTold(a *arm) float64 {
	compute, set := s.plannedCompute(), s.record.GetSetBudget()
	// A turn is no budget that the user chose, so it brings fractions only where a whole second may not fit.
	if compute >= 2*float64(a.slots) && lower(set.GetTimeSeconds(), set.GetComputeSeconds()) >= wholeSecondsFrom {
		compute = s.computeLimit()
	}
	for _, limit := range []float64{s.budget.GetTimeSeconds(), compute, 10 * a.Def.GetTimeoutSeconds()} {
		if limit > 0 && limit < wholeSecondsFrom {
			return limit / wholeSecondsFrom
		}
	}
	return 1
}

// secondsFor is the value of {seconds} for a new pull. Where the policy has no say, it is the arm's
// timeout, or else an even share of the budget.
func (s *Study) secondsFor(a *arm, worker *Worker) float64 {
	seconds := math.Inf(1)
	if now := s.situation(); a.Timed && s.timer != nil {
		seconds = s.timer.Length(a.number)
	} else if a.Timed {
		seconds = (now.Spent + now.Left) / float64(len(s.arms)*a.slots)
	}
	seconds = min(max(seconds, s.shortestTold(a)), s.longestTold(a, worker))
	if seconds >= 1 {
		return math.Floor(seconds)
	}
	return max(1, math.Floor(seconds*1000)) / 1000
}

// showRun tells the policy how a lease's last finished pull went, where that was a long one.
func (s *stored) showRun(a *arm, closed *storev1.Closed, finished int) {
	seconds, value := float64(closed.GetSeconds()[finished-1]), closed.GetValues()[finished-1]
	// A pull that ends well before the length that it was told has ended by itself.
	cut := a.Told && seconds > 0.8*closed.GetChosen().GetSeconds() || closed.GetOutcomes()[finished-1] == jackpotv1.Outcome_OUTCOME_STOPPED
	if s.timer == nil || finished < len(closed.GetOutcomes()) || !cut && closed.GetCurve() == nil && seconds < visibleSeconds {
		return
	}
	points := appendPoints(nil, closed.GetCurve(), s.sign)
	if payoff := s.sign * value; !math.IsNaN(payoff) && (len(points) == 0 || payoff > points[len(points)-1].Payoff) {
		points = append(points, policy.Point{Seconds: seconds, Payoff: payoff})
	}
	s.timer.ObserveRun(policy.Run{Arm: a.number, Seconds: seconds, Curve: points, Cut: cut})
}
