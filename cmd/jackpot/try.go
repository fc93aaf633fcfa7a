package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/trial"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/worker"
)

type tryFlags struct {
	arm, instance, out string
	params             []string
	seed               int32
	slots              int
	time               durationFlag
	given              pull.Incumbent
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

A pull is stopped after 10s once it has shown a value, and otherwise after 30s,
to show what a study would keep of it. With both --arm and --seed it runs to its end.

The exit status is 1 if an arm needs fixing, and 3 if none gave a value.`,
		Example: `  jackpot try portfolio.yaml
  jackpot try portfolio.yaml --arm kway --seed 81723`,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := flags.configure(cmd, args[0])
			if err != nil && cmd.Context().Err() == nil {
				return usageError(err)
			}
			if err != nil {
				return err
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
	cmd.Flags().Var(&flags.time, "time", "stop each pull after this long")
	cmd.Flags().StringArrayVar(&flags.params, "param", nil, "`KEY=VALUE` for a param, a range or {seconds} (default: the middle of a range)")
	cmd.Flags().StringVar(&flags.instance, "instance", "", "in a set, the instance of this `name` (default: the first)")
	cmd.Flags().StringVar(&flags.out, "out", "", "write the best pull's solution to this `file`")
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
		return config, errors.New("--best must give the value of the incumbent, as a finite number")
	}
	loaded, err := portfolio.Load(path, ownFiles(cmd)...)
	if err != nil {
		return config, err
	}
	if err := f.checkOut(cmd, loaded); err != nil {
		return config, err
	}
	for _, hint := range loaded.Hints {
		cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), hint))
	}
	config = trial.Config{
		Sources: loaded.Sources, Slots: f.slots, Out: f.out, Limits: f.limits(),
		Seed: cmp.Or(f.seed, rand.Int32N(spec.MaxPulls)+1), CompareSeeds: !isSet("seed"),
	}
	if isSet("best") {
		config.Given = &pull.Incumbent{Value: f.given.Value, Path: cmp.Or(f.given.Path, os.DevNull)}
		if _, err := os.Stat(config.Given.Path); err != nil {
			return config, fmt.Errorf("--incumbent: %w", err)
		}
	}
	if err := f.chooseArms(cmd, loaded.Study.GetSpec(), &config); err != nil {
		return config, err
	}
	if start := config.Spec.GetStart(); start != nil {
		config.Start = &pull.Incumbent{Value: start.GetValue(), Path: loaded.StartSource}
	}
	return config, trial.CheckStart(cmd.Context(), loaded)
}

func (f tryFlags) checkOut(cmd *cobra.Command, folio *portfolio.Portfolio) error {
	switch {
	case f.out == output.Stdout:
		return errors.New("the trial goes to stdout, so --out needs a file")
	case output.Overwritten(folio.Sources, []string{f.out}) != nil || output.Same(f.out, f.given.Path):
		return fmt.Errorf("--out %s is one of the input files; name another file", f.out)
	}
	return cmp.Or(checkOut(cmd, f.out), checkPortfolioOut(f.out, folio))
}

func (f tryFlags) limits() trial.Limits {
	if repeats := f.arm != "" && f.seed != 0; repeats || f.time > 0 {
		return trial.Limits{Shown: time.Duration(f.time), Silent: time.Duration(f.time)}
	}
	return trial.DefaultLimits
}

// chooseArms fills a trial's spec, arms and params.
func (f tryFlags) chooseArms(cmd *cobra.Command, studySpec *jackpotv1.StudySpec, config *trial.Config) (err error) {
	if instances := studySpec.GetInstances(); len(instances) > 0 || f.instance != "" {
		position := 0
		if f.instance != "" {
			if position, err = findInstance(studySpec, f.instance); err != nil {
				return err
			}
		} else {
			note(cmd, "Trying the first instance, %s; --instance names another.", instances[0].GetName())
		}
		studySpec = spec.ForInstance(studySpec, instances[position])
	}
	config.Spec = studySpec
	if config.Arms, err = spec.Expand(studySpec); err == nil && f.arm != "" {
		config.Arms, err = armsNamed(config.Arms, f.arm)
	}
	config.Params = map[string]string{}
	for _, param := range f.params {
		key, value, isPair := strings.Cut(param, "=")
		config.Params[key] = value
		if !isPair || !slices.ContainsFunc(config.Arms, func(arm spec.Arm) bool {
			_, has := arm.Def.GetParams()[key]
			return has || slices.Contains(spec.ChosenKeys(arm.Def), key)
		}) {
			return cmp.Or(err, fmt.Errorf("--param %s: expected KEY=VALUE, where KEY is a param or a range of an arm that is tried", param))
		}
	}
	return err
}

// armsNamed picks the arm of a name, or else those that a grid of that name expanded into.
func armsNamed(arms []spec.Arm, name string) (below []spec.Arm, err error) {
	var families []string
	for _, arm := range arms {
		if arm.Def.GetName() == name {
			return []spec.Arm{arm}, nil
		}
		if arm.Family == name {
			below = append(below, arm)
		}
		families = append(families, arm.Family)
	}
	if below == nil {
		return nil, fmt.Errorf("the portfolio has no arm %q%s", name, spec.DidYouMean(name, slices.Compact(families)))
	}
	return below, nil
}

// watchPulls prints a running pull's new values, at most every other second, and says once that a
// silent one still runs.
func watchPulls(cmd *cobra.Command) func(spec.Arm, *jackpotv1.Progress) {
	const firstSeconds, everySeconds, silentSeconds = 1, 2, 10
	type line struct{ seconds, value float64 }
	var mutex sync.Mutex
	told := map[string]*line{}
	return func(arm spec.Arm, progress *jackpotv1.Progress) {
		mutex.Lock()
		defer mutex.Unlock()
		name, seconds, values := arm.Def.GetName(), progress.GetSeconds(), progress.GetCurve().GetValues()
		switch last := told[name]; {
		case len(values) > 0:
			if value := values[len(values)-1]; last == nil && seconds >= firstSeconds || last != nil && value != last.value && seconds >= last.seconds+everySeconds {
				told[name] = &line{seconds, value}
				note(cmd, "%7s  %s is running, and has reached %s", wording.Duration(seconds), name, spec.FormatValue(value))
			}
			return
		case last != nil || seconds < silentSeconds:
			return
		case spec.KindOf(arm.Def) == spec.Resident:
			cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), "arm "+name+": "+wording.SilentResident))
		default:
			note(cmd, "Arm %s is still running. Ctrl-C stops it, and shows what it has printed.", name)
		}
		told[name] = &line{value: math.NaN()}
	}
}

func runTrial(cmd *cobra.Command, config trial.Config) error {
	printer := trial.NewPrinter(cmd.OutOrStdout(), config.Spec.GetGoal())
	config.Watch = watchPulls(cmd)
	best, err := trial.Run(cmd.Context(), config, printer.Print)
	if err != nil {
		return err
	}
	faulty, found := printer.Conclude()
	switch {
	case config.Out == "":
	case best == nil:
		note(cmd, "There is no confirmed solution, so %s was not written.", config.Out)
	case best.Doubt != "":
		note(cmd, "Wrote the unconfirmed solution of %s to %s.", best.Arm.Def.GetName(), config.Out)
	default:
		note(cmd, "Wrote the solution of %s to %s.", best.Arm.Def.GetName(), config.Out)
	}
	switch {
	case cmd.Context().Err() != nil:
		return &exitError{status: exitInterrupted}
	case faulty:
		return &exitError{status: exitFailed}
	case !found:
		return &exitError{status: exitNoSolution}
	}
	return nil
}
