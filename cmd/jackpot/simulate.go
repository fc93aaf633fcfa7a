package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/simulate"
	"github.com/jackpot-search/jackpot/policy/catalog"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	maxSimulatedReps  = 1_000_000
	maxSimulatedSlots = 100_000
)

type simulateFlags struct {
	plan     simulate.Plan
	policies []string
	goal     string
	json     bool
}

func newSimulateCommand() *cobra.Command {
	var flags simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate TRACE...",
		Short: "Compare policies on recorded pulls, without running a solver",
		Long: `Replays policies on traces: CSV files, plain or gzipped, with the columns arm,
value and seconds, as "jackpot export" writes them. With a column "run", as from
"jackpot export --progress", the rows are the improvements of long runs, which the
policy may stop. With a column "instance", they are a set of instances.

A round is what round robin spends on one pull of each arm. A speed-up of 3 means
that round robin needs three times the compute for as good a best value. The
clairvoyant bound spends everything on the best single arm, known in advance.`,
		Example: `  jackpot export > pulls.csv
  jackpot simulate pulls.csv --policy ladder,max-ucb --rounds 10,100
  jackpot simulate pulls.csv --policy 'ucb:bounds=[0,100]:c=2'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("expected at least one trace; `jackpot export` writes one")
			}
			return nil
		},
		RunE: flags.run,
	}
	cmd.Flags().StringArrayVar(&flags.policies, "policy", []string{catalog.Default}, "policies to compare, each as `NAME[:OPTION=VALUE]`, parted by commas")
	cmd.Flags().Float64SliceVar(&flags.plan.Rounds, "rounds", nil,
		"budgets, in `rounds`, parted by commas (default 10,30,100,300; for anytime runs 0.5,1,3,10; for a set 1,3,10)")
	cmd.Flags().IntVar(&flags.plan.Reps, "reps", 100, "replays of each policy on each trace and budget")
	cmd.Flags().Uint64Var(&flags.plan.Seed, "seed", 1, "the same seed gives the same figures")
	cmd.Flags().IntVar(&flags.plan.Slots, "slots", 1, "pulls that run at once, so that results come late")
	cmd.Flags().StringVar(&flags.goal, "goal", "minimize", "minimize or maximize")
	addJSONFlag(cmd, &flags.json)
	return cmd
}

func (f *simulateFlags) run(cmd *cobra.Command, paths []string) error {
	simulation := view.Simulation{Traces: paths, Policies: splitPolicies(strings.Join(f.policies, ","))}
	if err := f.completePlan(cmd.Context(), simulation); err != nil {
		if cmd.Context().Err() != nil {
			return err
		}
		return usageError(err)
	}
	// Replays make short-lived garbage over a small heap, which the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	var err error
	if simulation.Cells, err = runWithProgress(cmd.Context(), f.plan, terminal.NewRegion(cmd.ErrOrStderr())); err != nil {
		return err
	}
	return show(cmd, f.json, simulation.JSON(), simulation.Text)
}

func (f *simulateFlags) completePlan(ctx context.Context, simulation view.Simulation) error {
	plan := &f.plan
	slices.Sort(plan.Rounds)
	plan.Rounds = slices.Compact(plan.Rounds)
	goal := jackpotv1.Goal(jackpotv1.Goal_value["GOAL_"+strings.ToUpper(f.goal)])
	switch {
	case goal != jackpotv1.Goal_GOAL_MINIMIZE && goal != jackpotv1.Goal_GOAL_MAXIMIZE:
		return fmt.Errorf("--goal must be minimize or maximize, not %q", f.goal)
	case len(plan.Rounds) > 0 && !(plan.Rounds[0] > 0):
		return errors.New("--rounds must be positive numbers, as in 10,30,100")
	case plan.Reps < 1 || plan.Reps > maxSimulatedReps:
		return fmt.Errorf("--reps must be from 1 to %s", wording.Count(maxSimulatedReps))
	case plan.Slots < 1 || plan.Slots > maxSimulatedSlots:
		return fmt.Errorf("--slots must be from 1 to %s", wording.Count(maxSimulatedSlots))
	}
	for _, text := range simulation.Policies {
		chosen, err := parsePolicy(text)
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		plan.Policies = append(plan.Policies, chosen)
	}
	for _, path := range simulation.Traces {
		set, err := simulate.LoadSet(path, goal)
		if err != nil {
			return err
		}
		for _, trace := range set {
			if err := trace.Check(slices.Max(plan.RoundsOf(set))); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		plan.Traces = append(plan.Traces, set)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// splitPolicies parts a list at the commas that are not inside brackets.
func splitPolicies(list string) []string {
	var policies []string
	for part := range strings.SplitSeq(list, ",") {
		if last := len(policies) - 1; last >= 0 && strings.Count(policies[last], "[") > strings.Count(policies[last], "]") {
			policies[last] += "," + part
		} else {
			policies = append(policies, strings.TrimSpace(part))
		}
	}
	return policies
}

func parsePolicy(text string) (*jackpotv1.Policy, error) {
	parts := strings.Split(text, ":")
	if parts[0] == "" {
		return nil, errors.New("a policy has no name; `jackpot policies` lists them")
	}
	chosen := &jackpotv1.Policy{Name: parts[0], Options: map[string]string{}}
	for _, option := range parts[1:] {
		name, value, _ := strings.Cut(option, "=")
		chosen.Options[name] = value
	}
	_, err := simulate.Recommends(chosen)
	return chosen, err
}

func runWithProgress(ctx context.Context, plan simulate.Plan, region *terminal.Region) (cells []simulate.Cell, err error) {
	const barWidth = 30
	var progress simulate.Progress
	done := make(chan struct{})
	go func() {
		defer close(done)
		cells, err = simulate.Run(ctx, plan, &progress)
	}()
	defer region.Draw("")
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-done:
			return cells, err
		case <-ticks:
			share := progress.Share(plan)
			region.Draw(fmt.Sprintf("replaying %s %3.0f%%", region.Style().Bar(share, barWidth), 100*share))
		}
	}
}
