package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/asker"
)

// newAskerCommand is hidden, since its lines change together with the Python package that carries the binary.
func newAskerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "asker ACCESS",
		Short:  "Ask and tell by JSON lines on stdin and stdout, for the Python package",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		PreRun: outliveReaders,
		RunE: func(cmd *cobra.Command, args []string) error {
			// It ends with its input, and not at a signal: the program may have more to tell.
			return asker.Serve(context.WithoutCancel(cmd.Context()), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
