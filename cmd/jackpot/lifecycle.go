package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func newStopCommand() *cobra.Command {
	return studyCommand(&cobra.Command{
		Use:   "stop [STUDY]",
		Short: "Interrupt a study's solvers, and keep what they have found",
	}, func(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
		study, err := connection.Studies.StopStudy(cmd.Context(), &jackpotv1.StopStudyRequest{Name: name})
		if err != nil {
			return err
		}
		return printState(cmd, study)
	})
}

func newResumeCommand() *cobra.Command {
	return studyCommand(&cobra.Command{
		Use:   "resume [STUDY]",
		Short: "Continue a stopped or failed study",
	}, func(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
		study, err := connection.Studies.ResumeStudy(cmd.Context(), &jackpotv1.ResumeStudyRequest{Name: name})
		if err != nil {
			return err
		}
		if study.GetStatus().GetState() == jackpotv1.State_STATE_FINISHED {
			note(cmd, "To go on, raise the budget in the portfolio, and run or submit it again.")
		}
		noteIfIdle(cmd, connection, study)
		return printState(cmd, study)
	})
}

func printState(cmd *cobra.Command, study *jackpotv1.Study) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s is %s after %s\n", terminal.Line(study.GetName()),
		wording.State(study.GetStatus().GetState()), wording.Plural(study.GetStatus().GetPulls(), "pull"))
	return err
}

func newDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [STUDY]",
		Short: "Delete a study with its history and its solution",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withCoordinator(cmd, func(connection *coordinator.Connection) error {
				// Deleting cannot be undone, so the name may be left out only where no other study exists,
				// not even one that --fresh has kept.
				name, err := chooseStudy(cmd.Context(), connection, args, func(all []*jackpotv1.Study) []*jackpotv1.Study { return all })
				if err != nil {
					return err
				}
				if _, err := connection.Studies.DeleteStudy(cmd.Context(), &jackpotv1.DeleteStudyRequest{Name: name}); err != nil {
					return err
				}
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is deleted\n", terminal.Line(name))
				return err
			})
		},
	}
	acceptStudy(cmd)
	return cmd
}
