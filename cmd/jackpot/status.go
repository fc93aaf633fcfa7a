package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

type statusOptions struct {
	json, list, arms bool
	further          *jackpotv1.Budget
}

func newStatusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:   "status [STUDY]",
		Short: "Show where a study stands, and whether more compute is worth it",
		Long: `Show where a study stands, and whether more compute is worth it.
Without STUDY, show the only one, or list them where there are several.`,
		Example: "  jackpot status cut --forecast 1h",
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.list && len(args) > 0 {
				return usageError(errors.New("--list lists all studies, so it takes no STUDY"))
			}
			return withCoordinator(cmd, func(connection *coordinator.Connection) error { return options.show(cmd, connection, args) })
		},
	}
	acceptStudy(cmd)
	addJSONFlag(cmd, &options.json)
	cmd.Flags().BoolVar(&options.list, "list", false, "list all studies, also those that --fresh has kept")
	cmd.Flags().BoolVar(&options.arms, "arms", false, "show every arm, with the best that it would reach alone")
	cmd.Flags().Func("forecast", "forecast a further `budget`: 5000 (pulls), 1h, or compute=8h", func(text string) (err error) {
		options.further, err = parseFurther(text)
		return err
	})
	addInstanceFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("list", "instance")
	cmd.MarkFlagsMutuallyExclusive("list", "arms")
	cmd.MarkFlagsMutuallyExclusive("list", "forecast")
	return cmd
}

func (o *statusOptions) show(cmd *cobra.Command, connection *coordinator.Connection, args []string) error {
	ctx := cmd.Context()
	if len(args) == 0 && !o.arms && o.further == nil && !cmd.Flag("instance").Changed {
		studies, err := connection.AllStudies(ctx)
		if err != nil {
			return err
		}
		if o.list || len(coordinator.Current(studies)) != 1 {
			return show(cmd, o.json, view.StudiesJSON(studies), func(style terminal.Style) string { return view.Studies(style, studies) })
		}
	}
	name, err := chooseStudy(ctx, connection, args, coordinator.Current)
	if err != nil {
		return err
	}
	_, study, err := fetchStudy(cmd, connection, name)
	if err == nil && o.further != nil {
		study.Status.Forecast, err = connection.Studies.ForecastStudy(ctx, &jackpotv1.ForecastStudyRequest{Name: study.GetName(), Further: o.further})
	}
	if err != nil {
		return err
	}
	if !o.json {
		printNotices(cmd, study)
	}
	noteIfIdle(cmd, connection, study)
	if o.arms {
		return printStudy(cmd, study, o.json, view.AllArms)
	}
	return printStudy(cmd, study, o.json, view.LeadingArms)
}

// parseFurther reads one limit of a budget. Without a key, a number is pulls and a duration is time.
func parseFurther(text string) (*jackpotv1.Budget, error) {
	key, amount, keyed := strings.Cut(text, "=")
	if !keyed {
		key, amount = "", text
	}
	pulls, notNumber := strconv.ParseFloat(amount, 64)
	duration, notDuration := portfolio.ParseDuration(amount)
	isPulls := notNumber == nil && pulls >= 1 && pulls <= spec.MaxPulls && pulls == math.Trunc(pulls)
	isDuration := notDuration == nil && duration > 0
	switch {
	case isPulls && (!keyed || key == "pulls"):
		return &jackpotv1.Budget{Pulls: int64(pulls)}, nil
	case isDuration && (!keyed || key == "time"):
		return &jackpotv1.Budget{TimeSeconds: duration.Seconds()}, nil
	case isDuration && key == "compute":
		return &jackpotv1.Budget{ComputeSeconds: duration.Seconds()}, nil
	}
	return nil, errors.New("expected a number of pulls (5000), a time (1h30m), or compute (compute=8h)")
}
