package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const idleAdvice = "`jackpot serve` or `jackpot run` continues it"

func newWatchCommand() *cobra.Command {
	var r result
	cmd := studyCommand(&cobra.Command{
		Use:    "watch [STUDY]",
		PreRun: outliveReaders,
		Short:  "Show a study live until it ends",
		Long: `Show a study live until it ends, then print its result and exit as run would.
It outlasts a restart of the coordinator. Ctrl-C leaves the study running.`,
	}, func(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
		study, _, err := fetchStudy(cmd, connection, name)
		if err != nil {
			return err
		}
		if err := r.check(cmd, study.GetSpec(), study); err != nil {
			return err
		}
		if coordinator.Running(study) && connection.Offline() {
			return fmt.Errorf("study %s has not ended, but no coordinator is running in %s; %s", name, connection.Target.Dir, idleAdvice)
		}
		return r.follow(cmd, connection, study)
	})
	r.addFlags(cmd)
	return cmd
}

// noteIfIdle explains why a study that is called running makes no progress.
func noteIfIdle(cmd *cobra.Command, connection *coordinator.Connection, study *jackpotv1.Study) {
	if coordinator.Running(study) && connection.Offline() {
		note(cmd, "No coordinator is running in %s, so study %s waits; %s.", connection.Target.Dir, study.GetName(), idleAdvice)
	}
}
