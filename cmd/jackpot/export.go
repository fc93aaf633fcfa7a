package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/internal/present/history"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func newExportCommand() *cobra.Command {
	var out string
	var progress bool
	cmd := studyCommand(&cobra.Command{
		Use:   "export [STUDY]",
		Short: "Print every pull as CSV",
		Long: `Print every recorded pull as CSV: arm, seed, value, seconds, outcome, and the
value of each range.`,
		Example: "  jackpot export cut | gzip > cut.csv.gz",
	}, func(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
		whole, study, err := fetchStudy(cmd, connection, name)
		if err != nil {
			return err
		}
		if err := checkOut(cmd, out, whole); err != nil {
			return err
		}
		list := func(ctx context.Context, request *jackpotv1.ListPullsRequest) (*jackpotv1.ListPullsResponse, error) {
			return connection.Studies.ListPulls(ctx, request)
		}
		write := history.WriteCSV
		if progress {
			write = history.WriteProgress
		}
		return output.Write(cmp.Or(out, output.Stdout), func(w io.Writer) error { return write(cmd.Context(), w, study, list) })
	})
	cmd.Flags().StringVar(&out, "out", "", "write to this `file` instead of stdout")
	cmd.Flags().BoolVar(&progress, "progress", false, "print each improvement within each pull: arm, run, seconds, value")
	addInstanceFlag(cmd)
	return cmd
}
