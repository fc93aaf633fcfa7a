package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/server"
)

func newBackupCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "backup --out FILE",
		Short: "Copy the whole store, also while studies run",
		Long: `Copy the whole store, also while studies run. To restore it, put the copy into
an empty directory as ` + server.StoreFile + `, and pass that directory as --dir.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return usageError(errors.New("backup needs --out FILE"))
			}
			return withCoordinator(cmd, func(connection *coordinator.Connection) error {
				if err := checkOutAgainstAll(cmd, connection, out); err != nil {
					return err
				}
				return output.WritePrivate(out, func(w io.Writer) error { return connection.Backup(cmd.Context(), w) })
			})
		},
	}
	addTargetFlags(cmd)
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write; - for stdout")
	return cmd
}
