package main

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/worker"
)

func newWorkerCommand() *cobra.Command {
	var config worker.Config
	var accessFile string
	var logs logFormat
	cmd := &cobra.Command{
		Use:   "worker --access FILE",
		Short: "Run pulls for a coordinator",
		Long: `Run pulls for a coordinator, which sends the commands and their input files.

A worker keeps running while the coordinator is away. On SIGTERM or Ctrl-C it
stops its solvers, hands in what they found, and exits 0.`,
		Example: "  jackpot worker --access .jackpot/worker.access --slots 8 --label gpu",
		Args:    cobra.NoArgs,
		PreRun:  outliveReaders,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if accessFile = cmp.Or(accessFile, os.Getenv(accessVariable)); accessFile == "" {
				return usageError(errors.New("name the coordinator's worker.access file with --access or $" + accessVariable))
			}
			config.Access, config.Log = worker.AccessFile(accessFile), logs.logger(cmd)
			if left := slurmTimeLeft(); left > 0 {
				config.TimeLeft = min(left, cmp.Or(config.TimeLeft, left))
			}
			if err := config.Check(); err != nil {
				return usageError(err)
			}
			return worker.Run(cmd.Context(), config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&accessFile, "access", "", "a coordinator's worker.access `file` (default $"+accessVariable+")")
	flags.IntVar(&config.Slots, "slots", 0, "pulls to run at once (default the cores that the process may use)")
	flags.StringArrayVar(&config.Labels, "label", nil, "a `label` that arms can require; may be repeated")
	flags.StringVar(&config.Name, "name", "", "the worker's `name` in messages (default the host and the process id)")
	flags.StringVar(&config.Scratch, "scratch", "", "the `directory` under which pulls run (default $TMPDIR)")
	flags.Var((*durationFlag)(&config.IdleExit), "idle-exit", "exit after so long with nothing to run (default never)")
	flags.Var((*durationFlag)(&config.TimeLeft), "time", "hand in all work and exit within this time (default the rest of a Slurm job)")
	logs.addFlag(cmd)
	return cmd
}

// slurmTimeLeft is zero outside a job of Slurm 23.02 or later.
func slurmTimeLeft() time.Duration {
	end, err := strconv.ParseInt(os.Getenv("SLURM_JOB_END_TIME"), 10, 64)
	if err != nil {
		return 0
	}
	return max(time.Until(time.Unix(end, 0)), 0)
}
