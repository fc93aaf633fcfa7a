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
		whole, study, err := fetchStudy(cmd, connection, name)
		if err != nil {
			return err
		}
		if err := checkOut(cmd, out, whole); err != nil {
			return err
		}
		var charts *jackpotv1.Charts
		if study.GetStatus().GetSet() == nil {
			if charts, err = connection.Studies.GetCharts(cmd.Context(), &jackpotv1.GetChartsRequest{Name: study.GetName()}); err != nil {
				return err
			}
		}
		return output.Write(out, func(w io.Writer) error { return page.Report(w, study, charts, time.Now()) })
	})
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write; - for stdout")
	addInstanceFlag(cmd)
	return cmd
}
