package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/present/repeat"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

type bestOptions struct {
	out                          string
	incumbent, unconfirmed, json bool
}

func newBestCommand() *cobra.Command {
	var options bestOptions
	cmd := studyCommand(&cobra.Command{
		Use:   "best [STUDY]",
		Short: "Print the best value, and the command that gave it",
		Long: `Print the best value on the first line, and after it the shell commands that give
it again in a directory that holds the study's files. For a set, print the table
of its instances, and take --out as a folder.`,
		Example: "  jackpot best --out best.txt",
	}, options.show)
	cmd.Flags().StringVar(&options.out, "out", "", "write the solution to this `file`; with -, print it alone")
	cmd.Flags().BoolVar(&options.incumbent, "incumbent", false, "write the solution that the best pull started from to "+spec.IncumbentPath)
	cmd.Flags().BoolVar(&options.unconfirmed, "unconfirmed", false, "take the better value of a pull that was cut short; its output may be incomplete")
	addInstanceFlag(cmd)
	addJSONFlag(cmd, &options.json)
	return cmd
}

func (o *bestOptions) show(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
	if o.json && o.out == output.Stdout {
		return usageError(errors.New("--json goes to stdout, so --out needs a file"))
	}
	whole, study, err := fetchStudy(cmd, connection, name)
	if err != nil {
		return err
	}
	if study.GetStatus().GetSet() != nil {
		return o.showSet(cmd, connection, study)
	}
	name = wording.Title(study)
	files := coordinator.Files{Solution: o.out, Unconfirmed: o.unconfirmed}
	if o.incumbent {
		files.Incumbent = spec.IncumbentPath
	}
	if err := cmp.Or(checkOut(cmd, files.Solution, whole), checkOut(cmd, files.Incumbent, whole)); err != nil {
		return err
	}
	if study, err = connection.Save(cmd.Context(), study, files); err != nil {
		return err
	}
	if fault := study.GetStoreFault(); fault != nil {
		note(cmd, "The newest results are not saved: %s.", fault.GetCause())
	}
	status := study.GetStatus()
	switch best := files.Pull(study); {
	case best != nil:
		return o.print(cmd, study, best)
	case o.unconfirmed:
		return fmt.Errorf("study %s has no unconfirmed value that beats its best", name)
	case status.GetState() != jackpotv1.State_STATE_FINISHED:
		return fmt.Errorf("study %s is %s and has no solution yet%s", name, wording.State(status.GetState()), unconfirmedLine(status))
	case outcome(study) == nil:
		note(cmd, "Study %s has no value: %s. --out writes the output of that pull.", name, status.GetMessage())
		if o.json {
			return view.WriteJSON(cmd.OutOrStdout(), view.Object{"value": nil})
		}
	}
	return outcome(study)
}

// showSet gives the result so far, as run would at the end.
func (o *bestOptions) showSet(cmd *cobra.Command, connection *coordinator.Connection, set *jackpotv1.Study) error {
	if o.incumbent || o.unconfirmed || o.out == output.Stdout {
		return usageError(fmt.Errorf("study %s is a set, so name one instance with --instance", set.GetName()))
	}
	r := result{out: o.out, json: o.json}
	if err := r.check(cmd, set.GetSpec(), set); err != nil {
		return err
	}
	if err := r.deliverSet(cmd, connection, set); err != nil || coordinator.Running(set) || set.GetStatus().GetState() == jackpotv1.State_STATE_STOPPED {
		return err
	}
	return outcome(set)
}

func (o *bestOptions) print(cmd *cobra.Command, study *jackpotv1.Study, best *jackpotv1.Best) error {
	status := study.GetStatus()
	if !best.GetConfirmed() {
		note(cmd, "%s", wording.CutShort)
	}
	if o.out == output.Stdout {
		return nil
	}
	command, err := repeat.Commands(study, best)
	if err != nil {
		return err
	}
	object := view.BestJSON(status.GetGoal(), best)
	object["command"] = command
	err = show(cmd, o.json, object, func(terminal.Style) string {
		return terminal.Indent("", wording.Result(status.GetGoal(), best.GetValue())+"\n"+terminal.Text(command)) + "\n"
	})
	o.explain(cmd, study, best)
	if doubt := wording.Unconfirmed(status); doubt != "" && !o.unconfirmed {
		note(cmd, "%s", doubt)
	}
	return err
}

// explain says where a best came from, and what its command needs.
func (o *bestOptions) explain(cmd *cobra.Command, study *jackpotv1.Study, best *jackpotv1.Best) {
	if wording.IsStart(best) {
		note(cmd, "This is the start solution: no pull has beaten it.")
		return
	}
	note(cmd, "Found by arm %s with seed %d.", best.GetArm(), best.GetSeed())
	if arm := best.GetDefinition(); len(arm.GetEnv()) > 0 && spec.KindOf(arm) == spec.Command {
		note(cmd, "The command needs %s, as set by the portfolio's env. This sets them: %s",
			strings.Join(slices.Sorted(maps.Keys(arm.GetEnv())), ", "), repeat.Try(study, best))
	}
	switch given := best.GetGiven(); {
	case given != nil && !o.incumbent:
		note(cmd, "It started from a solution of value %s: --incumbent writes that to %s.", spec.FormatValue(given.GetValue()), spec.IncumbentPath)
	case given == nil && o.incumbent:
		note(cmd, "It started from no other solution, so %s was not written.", spec.IncumbentPath)
	}
}
