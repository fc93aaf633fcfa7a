package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
)

// show prints a result on stdout, in one of its two forms.
func show(cmd *cobra.Command, json bool, object view.Object, text func(terminal.Style) string) error {
	if json {
		return view.WriteJSON(cmd.OutOrStdout(), object)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text(terminal.StyleOf(cmd.OutOrStdout())))
	return err
}

// note says something on stderr that is neither a result nor an error.
func note(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(terminal.Text(fmt.Sprintf(format, args...)))
}
