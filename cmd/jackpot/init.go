package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/examples"
	"github.com/jackpot-search/jackpot/internal/spec"
)

func newInitCommand() *cobra.Command {
	var list bool
	var dir string
	all, err := examples.All()
	names := make([]string, len(all))
	for i, example := range all {
		names[i] = example.Name
	}
	cmd := &cobra.Command{
		Use:   "init [EXAMPLE]",
		Short: "Write a working portfolio into this directory",
		Long: `Write a working portfolio, with the files that it needs, into this directory.
The default, ` + examples.Default + `, needs nothing but jackpot. No file is overwritten.`,
		Example:   "  jackpot init --list\n  jackpot init partition --into mesh",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err != nil {
				return err
			}
			if list {
				return listExamples(cmd.OutOrStdout(), all)
			}
			name := append(args, examples.Default)[0]
			for _, example := range all {
				if example.Name == name {
					return writeExample(cmd, example, dir)
				}
			}
			return usageError(fmt.Errorf("unknown example %q%s; the examples are %s", name, spec.DidYouMean(name, names), strings.Join(names, ", ")))
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the examples")
	cmd.Flags().StringVar(&dir, "into", ".", "the `directory` to write into")
	return cmd
}

func listExamples(out io.Writer, all []examples.Example) error {
	terms := make([]terminal.Term, len(all))
	for i, example := range all {
		terms[i] = terminal.Term{Name: example.Name, Meaning: example.Summary}
	}
	_, err := io.WriteString(out, terminal.StyleOf(out).Terms(terms))
	return err
}

func writeExample(cmd *cobra.Command, example examples.Example, dir string) error {
	paths, err := example.Write(dir)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w, so nothing was written; choose another directory with --into", err)
	}
	if err != nil {
		return err
	}
	note(cmd, "Wrote %s. `jackpot init --list` has other examples. Next:", strings.Join(paths, ", "))
	_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Line(spec.Quote("jackpot", "run", filepath.Join(dir, examples.Portfolio))))
	return err
}
