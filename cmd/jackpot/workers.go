package main

import (
	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
)

func newWorkersCommand() *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List the attached workers, with their load and errors",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withCoordinator(cmd, func(connection *coordinator.Connection) error {
				workers, err := connection.AllWorkers(cmd.Context())
				if err != nil {
					return err
				}
				if connection.Offline() {
					note(cmd, "No coordinator is running in %s.", connection.Target.Dir)
				}
				return show(cmd, json, view.WorkersJSON(workers), func(style terminal.Style) string { return view.Workers(style, workers) })
			})
		},
	}
	addTargetFlags(cmd)
	addJSONFlag(cmd, &json)
	return cmd
}
