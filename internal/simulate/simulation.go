package simulate

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/memory"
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
	Traces   []Set
	Policies []*jackpotv1.Policy
	// Rounds are the budgets of each instance, positive and ascending. Without any, each trace has its defaults.
	Rounds []float64
	// Reps and Slots are at least 1.
	Reps, Slots int
	Seed        uint64
}

// Cell is the result of one policy on one instance of a trace at one budget.
type Cell struct {
	// Trace and Policy are positions in the plan.
	Trace, Policy int
	// Instance is empty where the trace names none.
	Instance string
	Rounds   float64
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
	budgets := 0
	for _, set := range plan.Traces {
		budgets += len(set) * len(plan.RoundsOf(set))
	}
	return float64(p.done.Load()) / float64(budgets*len(plan.Policies)*plan.Reps)
}

// RoundsOf gives the budgets of a trace.
func (p Plan) RoundsOf(set Set) []float64 {
	if len(p.Rounds) == 0 {
		return set.DefaultRounds()
	}
	return p.Rounds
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
	_, err := t.record(nil, rounds, 1)
	return err
}

func (t *Trace) record(chosen *jackpotv1.Policy, rounds float64, slots int) (*storev1.Study, error) {
	// Rounding must not cost the last pull of a budget that holds a whole number of them.
	const slack = 1 + 1e-12
	spec := &jackpotv1.StudySpec{Goal: t.Goal, Policy: chosen, Budget: &jackpotv1.Budget{ComputeSeconds: rounds * t.Round * slack}}
	if t.Anytime {
		spec.Budget = &jackpotv1.Budget{TimeSeconds: spec.GetBudget().GetComputeSeconds() / float64(slots)}
	}
	for i := range t.Arms {
		spec.Arms = append(spec.Arms, t.Arms[i].definition(t.Anytime))
	}
	return study.NewRecord(0, "", spec, 0)
}

// Run replays a plan on all cores. The cells come by trace, then budget, then policy, then instance.
// A cell depends on the seed, but not on the other traces and policies of the plan.
func Run(ctx context.Context, plan Plan, progress *Progress) ([]Cell, error) {
	var cells []Cell
	for number, set := range plan.Traces {
		row := make([]Cell, len(set))
		for _, rounds := range plan.RoundsOf(set) {
			for i, trace := range set {
				bound := trace.Clairvoyant(rounds)
				row[i] = Cell{Trace: number, Instance: trace.Instance, Rounds: rounds, Clairvoyant: bound, LeftOut: row[i].LeftOut || bound.TooShort}
			}
			for chosen := range plan.Policies {
				measured := slices.Clone(row)
				if err := plan.measure(ctx, set, chosen, measured, progress); err != nil {
					return nil, err
				}
				cells = append(cells, measured...)
			}
		}
	}
	return cells, nil
}

// measure fills the cells of a set's instances, for one policy at one budget.
func (p Plan) measure(ctx context.Context, set Set, chosen int, cells []Cell, progress *Progress) error {
	recommends, err := Recommends(p.Policies[chosen])
	if err != nil {
		return err
	}
	records := make([]*storev1.Study, len(set))
	for i, trace := range set {
		if records[i], err = trace.record(p.Policies[chosen], cells[i].Rounds, p.Slots); err != nil {
			return err
		}
	}
	// Cells get unrelated random numbers, so that their errors cancel in a mean over many.
	seed := fnv.New64a()
	fmt.Fprint(seed, p.Seed, cells[0].Rounds, set[0].Round, set[0].best)

	totals := make([][]sums, min(parts, p.Reps))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for part := range totals {
		totals[part] = make([]sums, len(set))
		random := rand.New(rand.NewPCG(seed.Sum64(), uint64(part)))
		group.Go(func() error {
			for rep := part; rep < p.Reps && ctx.Err() == nil; rep += parts {
				if err := set.replay(ctx, records, p.Slots, random, totals[part]); err != nil {
					return err
				}
				progress.done.Add(int64(len(set)))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, trace := range set {
		var total sums
		for _, part := range totals {
			total = sums{total.gain + part[i].gain, total.regret + part[i].regret, total.namedBest + part[i].namedBest}
		}
		cells[i].Policy, cells[i].Recommends = chosen, recommends
		cells[i].fill(trace, total, float64(p.Reps))
	}
	return nil
}

// replay meets the instances in a random order, and adds each one's result to its sums.
func (s Set) replay(ctx context.Context, records []*storev1.Study, slots int, random *rand.Rand, totals []sums) error {
	order := []int{0}
	if len(s) > 1 {
		order = random.Perm(len(s))
	}
	var learned memory.Memory
	for _, i := range order {
		names := make([]string, len(s[i].Arms))
		for arm := range names {
			names[arm] = s[i].Arms[arm].Name
		}
		r, err := newReplay(s[i], records[i], learned.Prior(names), slots, random)
		if err != nil {
			return err
		}
		if len(s) > 1 {
			r.recorder = &memory.Recorder{}
		}
		if err := r.run(ctx); err != nil {
			return err
		}
		if len(s) > 1 {
			learned.Add(names, r.recorder.Evidence())
		}
		r.addTo(&totals[i])
	}
	return nil
}

func (c *Cell) fill(trace *Trace, total sums, reps float64) {
	payoff := trace.worst + total.gain/reps
	c.MeanBest, c.Speedup = trace.Value(payoff), trace.Speedup(payoff, c.Rounds)
	c.Regret, c.NamedBest = total.regret/reps, total.namedBest/reps
}
