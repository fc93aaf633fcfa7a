package main

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/internal/present/page"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func newReportCommand() *cobra.Command {
	var out string
	cmd := studyCommand(&cobra.Command{
		Use:     "report [STUDY] --out FILE",
		Short:   "Write a study's page as one HTML file",
		Long:    "Write the dashboard's page of a study as one HTML file that needs no network.",
		Example: "  jackpot report cut --out cut.html",
		PreRunE: func(*cobra.Command, []string) error {
			if out == "" {
				return usageError(errors.New("report needs --out FILE"))
			}
			return nil
		},
	}, func(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
		study, err := connection.Get(cmd.Context(), name)
		if err != nil {
			return err
		}
		if err := checkOut(cmd, out, study); err != nil {
			return err
		}
		charts, err := connection.Studies.GetCharts(cmd.Context(), &jackpotv1.GetChartsRequest{Name: name})
		if err != nil {
			return err
		}
		return output.Write(out, func(w io.Writer) error { return page.Report(w, study, charts, time.Now()) })
	})
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write; - for stdout")
	return cmd
}
