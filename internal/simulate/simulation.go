package simulate

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

const (
	maxReplayPulls = 1e9
	// A cell's repetitions are summed in this many parts on any machine, so that rounding is the same.
	parts = 64
)

// Plan is what to simulate: every policy on every trace, at every budget.
type Plan struct {
	Traces   []*Trace
	Policies []*jackpotv1.Policy
	// Rounds are the budgets, positive and ascending.
	Rounds []float64
	// Reps and Slots are at least 1.
	Reps, Slots int
	Seed        uint64
}

// Cell is the result of one policy on one trace at one budget.
type Cell struct {
	// Trace and Policy are positions in the plan.
	Trace, Policy int
	Rounds        float64
	// MeanBest is in the user's units.
	MeanBest, Speedup float64
	Clairvoyant       Bound
	// LeftOut is set where the trace is too short for this budget or a smaller one.
	LeftOut bool

	// Recommends is set for a policy that seeks the best mean, which the other two figures judge.
	Recommends bool
	// Regret is a replay's mean pseudo-regret, in the user's units.
	Regret float64
	// NamedBest is the share of the replays that recommended an arm with the best mean.
	NamedBest float64
}

// Progress counts replays. It can be read while they run.
type Progress struct{ done atomic.Int64 }

// Share is the part of a plan that is done.
func (p *Progress) Share(plan Plan) float64 {
	return float64(p.done.Load()) / float64(len(plan.Traces)*len(plan.Policies)*len(plan.Rounds)*plan.Reps)
}

// sums adds up replays.
type sums struct{ gain, regret, namedBest float64 }

// Recommends checks a policy with its options, and reports whether it seeks the best mean.
func Recommends(chosen *jackpotv1.Policy) (bool, error) {
	setup := policy.Setup{Arms: make([]policy.Arm, 1), Rand: rand.New(rand.NewPCG(0, 0))}
	built, err := catalog.New(chosen.GetName(), chosen.GetOptions(), setup)
	_, recommends := built.(policy.Recommender)
	return recommends, err
}

// Check refuses a budget at which one replay might never end, or a study that is too large.
func (t *Trace) Check(rounds float64) error {
	for i := range t.Arms {
		if pulls := rounds * t.Round / t.Arms[i].meanSeconds; pulls > maxReplayPulls {
			return fmt.Errorf("%g rounds are %.3g pulls of arm %.200q, and the limit is %.0g; ask for fewer", rounds, pulls, t.Arms[i].Name, maxReplayPulls)
		}
	}
	_, err := t.record(nil, rounds)
	return err
}

func (t *Trace) record(chosen *jackpotv1.Policy, rounds float64) (*storev1.Study, error) {
	// Rounding must not cost the last pull of a budget that holds a whole number of them.
	const slack = 1 + 1e-12
	spec := &jackpotv1.StudySpec{Goal: t.Goal, Policy: chosen, Budget: &jackpotv1.Budget{ComputeSeconds: rounds * t.Round * slack}}
	for i := range t.Arms {
		spec.Arms = append(spec.Arms, t.Arms[i].definition())
	}
	return study.NewRecord(0, "", spec, 0)
}

// Run replays a plan on all cores. The cells come by trace, then budget, then policy. A cell
// depends on the seed, but not on the other traces and policies of the plan.
func Run(ctx context.Context, plan Plan, progress *Progress) ([]Cell, error) {
	var cells []Cell
	for number, trace := range plan.Traces {
		leftOut := false
		for _, rounds := range plan.Rounds {
			bound := trace.Clairvoyant(rounds)
			leftOut = leftOut || bound.TooShort
			for chosen := range plan.Policies {
				cell := Cell{Trace: number, Policy: chosen, Rounds: rounds, Clairvoyant: bound, LeftOut: leftOut}
				if err := plan.measure(ctx, &cell, progress); err != nil {
					return nil, err
				}
				cells = append(cells, cell)
			}
		}
	}
	return cells, nil
}

func (p Plan) measure(ctx context.Context, cell *Cell, progress *Progress) (err error) {
	trace, chosen := p.Traces[cell.Trace], p.Policies[cell.Policy]
	if cell.Recommends, err = Recommends(chosen); err != nil {
		return err
	}
	record, err := trace.record(chosen, cell.Rounds)
	if err != nil {
		return err
	}
	// Cells get unrelated luck, so that their errors cancel in a mean over many.
	luck := fnv.New64a()
	fmt.Fprint(luck, p.Seed, cell.Rounds, trace.Round, trace.best)

	totals := make([]sums, min(parts, p.Reps))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for part := range totals {
		random := rand.New(rand.NewPCG(luck.Sum64(), uint64(part)))
		group.Go(func() error {
			for rep := part; rep < p.Reps && ctx.Err() == nil; rep += parts {
				r, err := newReplay(trace, record, p.Slots, random)
				if err != nil {
					return err
				}
				if err := r.run(ctx); err != nil {
					return err
				}
				r.addTo(&totals[part])
				progress.done.Add(1)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	cell.fill(trace, totals, float64(p.Reps))
	return nil
}

func (c *Cell) fill(trace *Trace, totals []sums, reps float64) {
	var total sums
	for _, part := range totals {
		total = sums{total.gain + part.gain, total.regret + part.regret, total.namedBest + part.namedBest}
	}
	payoff := trace.worst + total.gain/reps
	c.MeanBest, c.Speedup = trace.Value(payoff), trace.Speedup(payoff, c.Rounds)
	c.Regret, c.NamedBest = total.regret/reps, total.namedBest/reps
}
