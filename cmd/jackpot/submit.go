package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
)

func newSubmitCommand() *cobra.Command {
	var s submission
	var wait bool
	cmd := &cobra.Command{
		Use:   "submit PORTFOLIO",
		Short: "Send a study to a coordinator",
		Long: `Send a study to a coordinator, with its input files. Where one of that name
exists, it is brought up to date and resumed. Without --wait, print its name.`,
		Example: "  jackpot submit portfolio.yaml --access client.access --wait --out best.txt",
		PreRun:  outliveReaders,
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.out != "" && !wait {
				return usageError(errors.New("--out needs --wait; or fetch the solution later with `jackpot best --out FILE`"))
			}
			if err := s.load(cmd, args[0]); err != nil {
				return err
			}
			if wait {
				return s.submitAndWait(cmd)
			}
			return withCoordinator(cmd, func(connection *coordinator.Connection) error { return s.submit(cmd, connection) })
		},
	}
	s.addFlags(cmd)
	addTargetFlags(cmd)
	cmd.Flags().BoolVar(&wait, "wait", false, "show the study until it ends; Ctrl-C leaves it running")
	return cmd
}

func (s *submission) submit(cmd *cobra.Command, connection *coordinator.Connection) error {
	study, err := s.start(cmd, connection)
	if err != nil {
		return err
	}
	printNotices(cmd, study)
	if coordinator.Running(study) && !connection.Offline() {
		note(cmd, "Submitted. `jackpot watch` follows the study.")
	}
	noteIfIdle(cmd, connection, study)
	return show(cmd, s.json, view.StudyJSON(study), func(terminal.Style) string { return terminal.Line(study.GetName()) + "\n" })
}

func (s *submission) submitAndWait(cmd *cobra.Command) error {
	connection, err := coordinator.OpenRunning(cmd.Context(), targetOf(cmd))
	if err != nil {
		return err
	}
	study, err := s.start(cmd, connection)
	if err == nil {
		err = s.follow(cmd, connection, study)
	}
	return closing(connection.Close, err)
}
