package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/trial"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/worker"
)

type tryFlags struct {
	arm   string
	seed  int32
	slots int
	given pull.Incumbent
}

func newTryCommand() *cobra.Command {
	var flags tryFlags
	cmd := &cobra.Command{
		Use:   "try PORTFOLIO",
		Short: "Run each arm once and show what it did; store nothing",
		Long: `Run each arm once, and show its command, its time, its value and the line that
the value came from, or else the end of its output and the likely cause. Arms
that build on the best run last, with the best of the others. Without --seed,
quick arms run up to three more times, to see whether their seed matters.

The exit status is 1 if an arm needs fixing, and 3 if none gave a value.`,
		Example: `  jackpot try portfolio.yaml
  jackpot try portfolio.yaml --arm kway --seed 81723`,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := flags.configure(cmd, args[0])
			if err != nil {
				return usageError(err)
			}
			return runTrial(cmd, config)
		},
	}
	acceptPortfolio(cmd)
	cmd.Flags().StringVar(&flags.arm, "arm", "", "try only the arm, or the grid, of this `name`")
	cmd.Flags().Int32Var(&flags.seed, "seed", 0, "the seed of every pull (default: a random one)")
	cmd.Flags().IntVar(&flags.slots, "slots", worker.DefaultSlots(), "how many pulls run at once")
	cmd.Flags().Float64Var(&flags.given.Value, "best", 0, "the `value` for arms that build on the best")
	cmd.Flags().StringVar(&flags.given.Path, "incumbent", "", "the `file` with that value's solution")
	return cmd
}

func (f tryFlags) configure(cmd *cobra.Command, path string) (config trial.Config, err error) {
	isSet := cmd.Flags().Changed
	switch {
	case isSet("seed") && (f.seed < 1 || f.seed > spec.MaxPulls):
		return config, fmt.Errorf("--seed must be from 1 to %d, not %d", spec.MaxPulls, f.seed)
	case f.slots < 1 || f.slots > spec.MaxSlots:
		return config, fmt.Errorf("--slots must be from 1 to %d, not %d", spec.MaxSlots, f.slots)
	case isSet("incumbent") && !isSet("best") || !spec.CheckValue(f.given.Value):
		return config, errors.New("--best must give the value of the incumbent, of a size below 1e20")
	}
	loaded, err := portfolio.Load(path)
	if err != nil {
		return config, err
	}
	for _, hint := range loaded.Hints {
		cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), hint))
	}
	config = trial.Config{
		Spec: loaded.Study.GetSpec(), Sources: loaded.Sources, Slots: f.slots,
		Seed: cmp.Or(f.seed, rand.Int32N(spec.MaxPulls)+1), CompareSeeds: !isSet("seed"),
	}
	if isSet("best") {
		config.Given = &pull.Incumbent{Value: f.given.Value, Path: cmp.Or(f.given.Path, os.DevNull)}
		if _, err := os.Stat(config.Given.Path); err != nil {
			return config, fmt.Errorf("--incumbent: %w", err)
		}
	}
	if config.Arms, err = spec.Expand(config.Spec); err != nil || f.arm == "" {
		return config, err
	}
	config.Arms, err = armsNamed(config.Arms, f.arm)
	return config, err
}

// armsNamed picks the arm of a name, or else those that a grid of that name expanded into.
func armsNamed(arms []spec.Arm, name string) (below []spec.Arm, err error) {
	var families []string
	for _, arm := range arms {
		if arm.Def.GetName() == name {
			return []spec.Arm{arm}, nil
		}
		if strings.HasPrefix(arm.Def.GetName(), name+"/") {
			below = append(below, arm)
		}
		families = append(families, arm.Family)
	}
	if below == nil {
		return nil, fmt.Errorf("the portfolio has no arm %q%s", name, spec.DidYouMean(name, slices.Compact(families)))
	}
	return below, nil
}

func runTrial(cmd *cobra.Command, config trial.Config) error {
	printer := trial.NewPrinter(cmd.OutOrStdout(), config.Spec.GetGoal())
	config.Slow = func(arm spec.Arm) {
		if spec.KindOf(arm.Def) == spec.Resident {
			cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), "arm "+arm.Def.GetName()+": "+wording.SilentResident))
			return
		}
		note(cmd, "Arm %s is still running. Ctrl-C stops it, and shows what it has printed.", arm.Def.GetName())
	}
	if err := trial.Run(cmd.Context(), config, printer.Print); err != nil {
		return err
	}
	switch faulty, found := printer.Conclude(); {
	case cmd.Context().Err() != nil:
		return &exitError{status: exitInterrupted}
	case faulty:
		return &exitError{status: exitFailed}
	case !found:
		return &exitError{status: exitNoSolution}
	}
	return nil
}
