package main

import (
	"bytes"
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
	out                               string
	rank                              int
	incumbent, unconfirmed, log, json bool
}

func newBestCommand() *cobra.Command {
	var options bestOptions
	cmd := studyCommand(&cobra.Command{
		Use:   "best [STUDY]",
		Short: "Print the best value, and the command that gave it",
		Long: `Print the best value on the first line, and after it the shell commands that give
it again in a directory that holds the study's files. For a set, print the table
of its instances, and take --out as a folder.`,
		Example: "  jackpot best --out best.txt\n  jackpot best --rank 2 --log",
	}, options.show)
	cmd.Flags().StringVar(&options.out, "out", "", "write the solution to this `file`; with -, print it alone")
	cmd.Flags().BoolVar(&options.incumbent, "incumbent", false, "write the solution that the best pull started from to "+spec.IncumbentPath)
	cmd.Flags().BoolVar(&options.unconfirmed, "unconfirmed", false, "take a better value that is unconfirmed; its output may be incomplete")
	cmd.Flags().IntVar(&options.rank, "rank", 1, "take the `N`th best of the solutions that the portfolio's keep asks for")
	cmd.Flags().BoolVar(&options.log, "log", false, "print what the pull printed, in place of its value and command")
	addInstanceFlag(cmd)
	addJSONFlag(cmd, &options.json)
	return cmd
}

func (o *bestOptions) check() error {
	switch {
	case o.json && o.out == output.Stdout:
		return errors.New("--json goes to stdout, so --out needs a file")
	case o.log && o.out == output.Stdout:
		return errors.New("--log goes to stdout, so --out needs a file")
	case o.rank < 1:
		return fmt.Errorf("--rank %d: ranks count from 1, the best", o.rank)
	case o.rank > 1 && o.unconfirmed:
		return errors.New("only confirmed solutions have a rank, so --rank cannot go with --unconfirmed")
	}
	return nil
}

func (o *bestOptions) show(cmd *cobra.Command, connection *coordinator.Connection, name string) error {
	if err := o.check(); err != nil {
		return usageError(err)
	}
	whole, study, err := fetchStudy(cmd, connection, name)
	if err != nil {
		return err
	}
	if study.GetStatus().GetSet() != nil {
		return o.showSet(cmd, connection, study)
	}
	name = wording.Title(study)
	files := coordinator.Files{Solution: o.out, Unconfirmed: o.unconfirmed, Rank: o.rank}
	if o.log {
		files.Log = &bytes.Buffer{}
	}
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
		return o.print(cmd, study, best, files.Log)
	case o.rank > 1 && status.GetBest() != nil:
		return fmt.Errorf("study %s has no rank %d: it has %s, and its portfolio's keep is %d",
			name, o.rank, wording.Plural(int64(len(wording.Kept(status))), "distinct solution"), max(1, whole.GetSpec().GetKeep()))
	case o.unconfirmed:
		return fmt.Errorf("study %s has no unconfirmed value that beats its best", name)
	case status.GetState() != jackpotv1.State_STATE_FINISHED:
		return fmt.Errorf("study %s is %s and has no solution yet%s", name, wording.State(status.GetState()), unconfirmedLine(status))
	case outcome(study) == nil && o.rank > 1:
		return fmt.Errorf("study %s has no value, so it has no rank %d", name, o.rank)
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
	if o.incumbent || o.unconfirmed || o.log || o.rank > 1 || o.out == output.Stdout {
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

func (o *bestOptions) print(cmd *cobra.Command, study *jackpotv1.Study, best *jackpotv1.Best, log *bytes.Buffer) error {
	status := study.GetStatus()
	if !best.GetConfirmed() {
		note(cmd, "%s", wording.NotConfirmed)
	}
	if o.out == output.Stdout {
		return nil
	}
	command, err := repeat.Commands(study, best)
	if err != nil {
		return err
	}
	object := view.BestJSON(status.GetGoal(), best)
	if object["command"] = command; o.log {
		object["log"] = log.String()
	}
	if o.log && log.Len() == 0 {
		note(cmd, "There is no log: only commands and residents have one, where they print something.")
	}
	err = show(cmd, o.json, object, func(terminal.Style) string {
		if o.log {
			return terminal.Text(log.String())
		}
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
		if o.rank > 1 {
			note(cmd, "This is the start solution.")
		} else {
			note(cmd, "This is the start solution: no pull has beaten it.")
		}
		return
	}
	note(cmd, "Found by arm %s with seed %d.", best.GetArm(), best.GetSeed())
	if best.GetDefinition() == nil {
		note(cmd, "Its arm is too large to be listed with the study. This runs it again: %s", repeat.Try(study, best))
	}
	if arm := best.GetDefinition(); len(arm.GetEnv()) > 0 && spec.KindOf(arm) == spec.Command {
		note(cmd, "The command needs %s, as set by the portfolio's env. This sets them: %s",
			strings.Join(slices.Sorted(maps.Keys(arm.GetEnv())), ", "), repeat.Try(study, best))
	}
	// Ask gives the best to every pull, and only its program knows whether it used that.
	asked := best.GetDefinition() != nil && spec.KindOf(best.GetDefinition()) == spec.External
	switch given := best.GetGiven(); {
	case given != nil && !asked && !o.incumbent:
		note(cmd, "It started from a solution of value %s: --incumbent writes that to %s.", spec.FormatValue(given.GetValue()), spec.IncumbentPath)
	case given == nil && o.incumbent:
		note(cmd, "It started from no other solution, so %s was not written.", spec.IncumbentPath)
	}
}
