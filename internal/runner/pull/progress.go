package pull

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// LongPull is the age from which a pull shows its progress. Quicker ones are seen only in reports.
const LongPull = 150 * time.Millisecond

// Confirmed is a running pull's value together with its solution.
type Confirmed struct {
	Value    float64
	Solution *Solution
	// Offset is the pull's position in its batch.
	Offset int
}

func (c *Confirmed) remove() {
	if c != nil {
		c.Solution.Remove()
	}
}

// runningPull is what the pull under way has shown.
type runningPull struct {
	running bool
	offset  int
	// The pull began when the clock showed start plus earlier.
	start   time.Time
	earlier time.Duration
	clock   func() time.Time
	// backToBack says that the next pull begins as this one ends.
	backToBack bool

	news
}

type news struct {
	// eventful is set with any of the other fields, so that a quick pull's end costs one test.
	eventful  bool
	curve     *jackpotv1.Curve
	bound     *float64
	confirmed *Confirmed
	fragile   bool
	// seen says that Progress has shown the pull, and stopped that the policy has stopped it.
	seen, stopped bool
}

func (p *runningPull) age() time.Duration { return p.clock().Sub(p.start) - p.earlier }

// EndStaging says that the inputs are in place. Begin and BeginAll imply it.
func (r *Results) EndStaging() { r.staged.Store(true) }

// Staging reports whether the batch still waits for its inputs.
func (r *Results) Staging() bool { return !r.staged.Load() }

// Begin says that the next pull has run since a time on a clock. Until Add, further calls do nothing.
func (r *Results) Begin(start time.Time, clock func() time.Time) {
	r.EndStaging()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if p := &r.current; !p.running {
		p.running, p.offset, p.start, p.clock = true, r.Count(), start, clock
	}
}

// BeginAll is Begin for each pull of a batch, where they follow each other without a pause.
func (r *Results) BeginAll(start time.Time) {
	r.EndStaging()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.current = runningPull{running: true, offset: r.Count(), start: start, clock: time.Now, backToBack: true}
}

func (p *runningPull) end(duration time.Duration) {
	if p.running = p.backToBack; p.running {
		p.offset, p.earlier = p.offset+1, p.earlier+duration
	}
}

// update changes the running pull, if there is one.
func (r *Results) update(change func(*runningPull)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.current.running {
		r.current.eventful = true
		change(&r.current)
	}
}

// Improve notes a value of the running pull, confirmed or not. One that is no improvement is ignored.
func (r *Results) Improve(value float64) {
	r.update(func(p *runningPull) { r.extendCurve(p.age(), value) })
}

// extendCurve moves the last point while it is within 10% of the one before, so that a curve grows
// with the logarithm of the pull's age.
func (r *Results) extendCurve(age time.Duration, value float64) {
	const spacing, finestSeconds = 1.1, 0.01
	if r.satisfies() || !spec.CheckValue(value) {
		return
	}
	if r.current.curve == nil {
		r.current.curve = &jackpotv1.Curve{}
	}
	curve, seconds := r.current.curve, float32(age.Seconds())
	count := len(curve.GetValues())
	if count > 0 {
		if !spec.Better(r.goal, value, curve.GetValues()[count-1]) {
			return
		}
		seconds = max(seconds, curve.GetSeconds()[count-1])
	}
	if count > 1 && seconds < curve.GetSeconds()[count-2]*spacing+finestSeconds {
		count--
	}
	curve.Seconds, curve.Values = append(curve.Seconds[:count], seconds), append(curve.Values[:count], value)
}

// Bound notes a bound on the optimum that the running pull has proven.
func (r *Results) Bound(bound float64) {
	if spec.CheckValue(bound) && !r.satisfies() {
		r.update(func(p *runningPull) { p.bound = r.tighter(p.bound, &bound) })
	}
}

func (r *Results) tighter(a, b *float64) *float64 {
	if a == nil || b != nil && spec.Better(r.goal, *a, *b) {
		return b
	}
	return a
}

// SetFragile says whether a stop now would leave the running pull's latest value unconfirmed.
func (r *Results) SetFragile(fragile bool) { r.update(func(p *runningPull) { p.fragile = fragile }) }

// Wants reports whether Confirm would keep a solution of this value.
func (r *Results) Wants(value float64) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.wants(value)
}

func (r *Results) wants(value float64) bool {
	p := &r.current
	if !p.running || !spec.CheckValue(value) || !r.isWanted(value) {
		return false
	}
	return p.confirmed == nil || !r.satisfies() && spec.Better(r.goal, value, p.confirmed.Value)
}

// Confirm takes a whole solution of the running pull, which then counts however the pull ends.
func (r *Results) Confirm(value float64, solution *Solution) {
	solution.Log = r.hidden(solution.Log)
	r.update(func(p *runningPull) {
		if !r.wants(value) {
			return
		}
		if r.satisfies() {
			value = 0
		}
		r.extendCurve(p.age(), value)
		p.confirmed.remove()
		p.confirmed, solution = &Confirmed{Value: value, Solution: solution, Offset: p.offset}, nil
	})
	solution.Remove()
}

// Retract drops the running pull's confirmed solution, which its output has since rejected.
func (r *Results) Retract() {
	r.update(func(p *runningPull) {
		p.confirmed.remove()
		p.confirmed = nil
	})
}

// Confirmed returns the running pull's best confirmed solution, where that is wanted, or nil.
// Its file goes when a better one comes.
func (r *Results) Confirmed() *Confirmed {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.current.confirmed
}

// HasConfirmed reports whether the running pull has confirmed a solution of this value.
func (r *Results) HasConfirmed(value float64) bool {
	confirmed := r.Confirmed()
	return confirmed != nil && confirmed.Value == value
}

// Progress describes the running pull, without its lease and its solution. It is nil unless a pull
// has run for LongPull. No pull is asked for after one that it has described.
func (r *Results) Progress() *jackpotv1.Progress {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	p := &r.current
	if !p.running || p.age() < LongPull {
		return nil
	}
	p.eventful, p.seen = true, true
	return &jackpotv1.Progress{
		Pull: &jackpotv1.PullID{Offset: int32(p.offset)}, Seconds: p.age().Seconds(),
		Curve: proto.CloneOf(p.curve), Bound: p.bound, Fragile: p.fragile,
	}
}

// Stop reports whether the pull at this position runs. If so, the caller ends the batch's context,
// and the pull's outcome is then "stopped" in place of "interrupted".
func (r *Results) Stop(offset int) (runs bool) {
	r.update(func(p *runningPull) {
		runs = p.offset == offset
		p.stopped = p.stopped || runs
	})
	return runs
}

// End follows the batch. It forgets a pull that has begun and was not added, but keeps what that confirmed.
func (r *Results) End() {
	r.update(func(p *runningPull) {
		if p.confirmed != nil {
			r.Early = p.confirmed
		}
		r.closed = r.closed || p.seen || r.Early != nil
		*p = runningPull{}
	})
}

// endRunning merges what a pull showed while it ran with how it ended.
func (r *Results) endRunning(result Result, solution *Solution) (Result, *Solution) {
	p := &r.current
	failed := result.Outcome == jackpotv1.Outcome_OUTCOME_ERROR
	switch early := p.confirmed; {
	case early == nil:
	case failed || result.Doubt != "" && spec.Better(r.goal, result.Value, early.Value):
		r.Early = early
	case result.HasValue && result.Doubt == "" && result.Value == early.Value && (solution == nil || solution.Path == "" && len(solution.Content) == 0):
		solution = early.Solution // The pull has not repeated it.
	case result.HasValue && result.Doubt == "" && !spec.Better(r.goal, early.Value, result.Value):
		early.remove()
	default:
		solution.Remove()
		solution = early.Solution
		result.Value, result.HasValue, result.Doubt, result.Proof = early.Value, true, "", noProof
		if result.Outcome == jackpotv1.Outcome_OUTCOME_NO_SOLUTION {
			result.Outcome = jackpotv1.Outcome_OUTCOME_OK
		}
		if r.satisfies() {
			result = asAnswer(result)
		}
	}
	if p.stopped && result.Outcome == jackpotv1.Outcome_OUTCOME_INTERRUPTED {
		result.Outcome = jackpotv1.Outcome_OUTCOME_STOPPED
	}
	if !failed {
		r.Report.Bound = r.tighter(r.Report.Bound, p.bound)
	}
	if p.seen || p.stopped || p.curve != nil && result.Duration >= LongPull {
		if result.HasValue {
			r.extendCurve(result.Duration, result.Value)
		}
		r.Report.Curve, r.closed = p.curve, r.closed || p.seen || p.stopped
	}
	p.news = news{}
	return result, solution
}
