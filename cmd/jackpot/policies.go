package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/policy/catalog"
)

func newPoliciesCommand() *cobra.Command {
	entries := catalog.All()
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return &cobra.Command{
		Use:       "policies [POLICY]",
		Short:     "List the policies, or show one's options",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			style := terminal.StyleOf(cmd.OutOrStdout())
			text := view.Policies(style, entries)
			if len(args) > 0 {
				i := slices.Index(names, args[0])
				if i < 0 {
					return usageError(fmt.Errorf("unknown policy %q; the policies are %s", args[0], strings.Join(names, ", ")))
				}
				text = view.Policy(style, entries[i])
			}
			_, err := io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
}
