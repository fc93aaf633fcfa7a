package trial

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// Limits say when a trial stops a pull, as a study's policy or budget may. Zero is no limit.
type Limits struct {
	// Shown is for a pull that has shown a value, and Silent for one that has not.
	Shown, Silent time.Duration
}

// DefaultLimits keep a solver that runs for hours from holding up a trial.
var DefaultLimits = Limits{Shown: 10 * time.Second, Silent: 30 * time.Second}

// follow reports a running pull to Config.Watch, and stops it at a limit.
func (t *trial) follow(ctx context.Context, arm spec.Arm, results *pull.Results, stop func()) {
	const period = 100 * time.Millisecond
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	// A suspend drops ticks, so it is not charged to the pull.
	for waited := period; ; waited += period {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		progress, limit := results.Progress(), t.Limits.Silent
		if progress != nil {
			t.Watch(arm, progress)
		}
		if len(progress.GetCurve().GetValues()) > 0 {
			limit = t.Limits.Shown
		}
		if limit > 0 && waited >= limit {
			stop()
		}
	}
}

// choose stands in for the policy: it takes the middle of each range, and a length that ends before
// the trial's limit.
func (t *trial) choose(arm spec.Arm) map[string]string {
	var point []float64
	for _, span := range arm.Def.GetRanges() {
		middle := span.GetFrom()/2 + span.GetTo()/2
		if span.GetLog() {
			middle = math.Sqrt(span.GetFrom()) * math.Sqrt(span.GetTo())
		}
		if step := span.GetStep(); step > 0 {
			middle = span.GetFrom() + step*math.Floor((middle-span.GetFrom())/step)
		}
		// Twelve digits drop the error of the arithmetic.
		middle, _ = strconv.ParseFloat(strconv.FormatFloat(middle, 'g', 12, 64), 64)
		point = append(point, min(max(middle, span.GetFrom()), span.GetTo()))
	}
	var seconds float64
	if arm.Told {
		seconds = cmp.Or(t.Limits.Shown, DefaultLimits.Shown).Seconds() / 2
		for _, limit := range []float64{arm.Def.GetTimeoutSeconds(), t.Spec.GetBudget().GetTimeSeconds() / 2} {
			seconds = min(seconds, cmp.Or(limit, seconds))
		}
		seconds = math.Ceil(seconds) // Many solvers take only whole seconds.
	}
	return spec.Chosen(arm.Def, point, seconds)
}
