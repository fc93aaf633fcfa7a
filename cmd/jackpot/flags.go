package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/internal/portfolio"
)

// durationFlag reads durations as a portfolio does: 90s, 1h30m, 2d.
type durationFlag time.Duration

func (d *durationFlag) Set(text string) error {
	duration, err := portfolio.ParseDuration(text)
	*d = durationFlag(duration)
	return err
}

func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }

// acceptPortfolio gives a command the argument PORTFOLIO.
func acceptPortfolio(cmd *cobra.Command) {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("expected one portfolio file, got %d arguments; `jackpot init` writes an example", len(args))
		}
		return nil
	}
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
}

func addJSONFlag(cmd *cobra.Command, json *bool) {
	cmd.Flags().BoolVar(json, "json", false, "print one JSON object")
}
