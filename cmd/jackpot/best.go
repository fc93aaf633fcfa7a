package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

type bestOptions struct {
	out             string
	incumbent, json bool
}

func newBestCommand() *cobra.Command {
	var options bestOptions
	cmd := studyCommand(&cobra.Command{
		Use:   "best [STUDY]",
		Short: "Print the best value, and the command that gave it",
		Long: `Print the best value on the first line, and after it the shell commands that give
it again in a directory that holds the study's files.`,
		Example: "  jackpot best --out best.txt",
	}, options.show)
	cmd.Flags().StringVar(&options.out, "out", "", "write the solution to this `file`; with -, print it alone")
	cmd.Flags().BoolVar(&options.incumbent, "incumbent", false, "write the solution that the best pull started from to "+spec.IncumbentPath)
	addJSONFlag(cmd, &options.json)
	return cmd
}

func (o *bestOptions) show(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
	if o.json && o.out == output.Stdout {
		return usageError(errors.New("--json goes to stdout, so --out needs a file"))
	}
	if err := checkOut(cmd, o.out); err != nil {
		return err
	}
	study, err := connection.Get(cmd.Context(), name)
	if err != nil {
		return err
	}
	if study, err = connection.Save(cmd.Context(), study, o.files()); err != nil {
		return err
	}
	best := study.GetStatus().GetBest()
	switch state := study.GetStatus().GetState(); {
	case best != nil:
		return o.print(cmd, best)
	case state != jackpotv1.State_STATE_FINISHED:
		return fmt.Errorf("study %s is %s and has no solution yet", name, wording.State(state))
	case outcome(study) == nil:
		note(cmd, "Study %s has no value: %s. --out writes the output of that pull.", name, study.GetStatus().GetMessage())
		if o.json {
			return view.WriteJSON(cmd.OutOrStdout(), view.Object{"value": nil})
		}
	}
	return outcome(study)
}

func (o *bestOptions) files() coordinator.Files {
	if o.incumbent {
		return coordinator.Files{Solution: o.out, Incumbent: spec.IncumbentPath}
	}
	return coordinator.Files{Solution: o.out}
}

func (o *bestOptions) print(cmd *cobra.Command, best *jackpotv1.Best) error {
	if o.out == output.Stdout {
		return nil
	}
	command, err := view.Repeat(best)
	if err != nil {
		return err
	}
	object := view.BestJSON(best)
	object["command"] = command
	err = show(cmd, o.json, object, func(terminal.Style) string {
		return terminal.Indent("", spec.FormatValue(best.GetValue())+"\n"+terminal.Text(command)) + "\n"
	})
	note(cmd, "Found by arm %s with seed %d.", best.GetArm(), best.GetSeed())
	switch given := best.GetGiven(); {
	case given != nil && !o.incumbent:
		note(cmd, "It started from a solution of value %s: --incumbent writes that to %s.", spec.FormatValue(given.GetValue()), spec.IncumbentPath)
	case given == nil && o.incumbent:
		note(cmd, "It started from no other solution, so %s was not written.", spec.IncumbentPath)
	}
	return err
}
