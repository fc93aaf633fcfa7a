package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/internal/present/history"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func newExportCommand() *cobra.Command {
	return studyCommand(&cobra.Command{
		Use:     "export [STUDY]",
		Short:   "Print every pull as CSV",
		Long:    "Print every recorded pull as CSV: arm, seed, value, seconds, outcome.",
		Example: "  jackpot export cut | gzip > cut.csv.gz",
	}, func(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
		list := func(ctx context.Context, request *jackpotv1.ListPullsRequest) (*jackpotv1.ListPullsResponse, error) {
			return connection.Studies.ListPulls(ctx, request)
		}
		return history.WriteCSV(cmd.Context(), cmd.OutOrStdout(), name, list)
	})
}
