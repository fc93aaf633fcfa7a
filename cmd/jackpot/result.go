package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// result is how run, submit and watch hand over a study that has ended.
type result struct {
	out  string
	json bool
}

func (r *result) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.out, "out", "", "write the best solution to this `file`; for a set, each instance's to NAME.sol in this folder")
	addJSONFlag(cmd, &r.json)
}

func (r *result) check(cmd *cobra.Command, studySpec *jackpotv1.StudySpec, stored ...*jackpotv1.Study) error {
	if r.out == output.Stdout {
		return usageError(errors.New("the result goes to stdout, so --out needs a file; `jackpot best --out -` prints the solution"))
	}
	return checkSolutionOut(cmd, r.out, studySpec, stored...)
}

// deliver writes --out and prints the result, also after a signal. Its error carries the exit status.
func (r *result) deliver(cmd *cobra.Command, connection *coordinator.Connection, study *jackpotv1.Study) error {
	if study.GetStatus().GetSet() != nil {
		return cmp.Or(r.deliverSet(cmd, connection, study), outcome(study))
	}
	study, saveErr := connection.Save(context.WithoutCancel(cmd.Context()), study, coordinator.Files{Solution: r.out})
	if err := printStudy(cmd, study, r.json, view.LeadingArms); err != nil {
		return err
	}
	switch {
	case saveErr != nil:
		return &exitError{exitFailed, fmt.Errorf("%w\nThe solution is stored: fetch it with `jackpot best --out FILE`", saveErr)}
	case r.out != "" && coordinator.Answer(study) == "":
		note(cmd, "There is no solution, so %s was not written.", r.out)
	case r.out != "" && study.GetStatus().GetBest() != nil && !study.GetStatus().GetBest().GetConfirmed():
		note(cmd, "Wrote the unconfirmed solution to %s.", r.out)
	case r.out != "":
		note(cmd, "Wrote the solution to %s.", r.out)
	}
	return outcome(study)
}

func (r *result) deliverSet(cmd *cobra.Command, connection *coordinator.Connection, set *jackpotv1.Study) error {
	ctx := context.WithoutCancel(cmd.Context())
	if err := connection.AddInstances(ctx, set); err != nil {
		return err
	}
	written, saveErr := connection.SaveSet(ctx, set, r.out)
	if err := printStudy(cmd, set, r.json, view.LeadingArms); err != nil {
		return err
	}
	if saveErr != nil {
		return &exitError{exitFailed, fmt.Errorf("%w\nThe solutions are stored: fetch them with `jackpot best --out FOLDER`", saveErr)}
	}
	if r.out != "" {
		note(cmd, "Wrote %s to %s.", wording.Plural(int64(written), "solution"), r.out)
		r.warnOfStaleFiles(cmd, set)
	}
	return nil
}

// warnOfStaleFiles names the files in a set's --out that would pass for solutions which the set lacks.
func (r *result) warnOfStaleFiles(cmd *cobra.Command, set *jackpotv1.Study) {
	for _, instance := range set.GetStatus().GetInstances() {
		if coordinator.InstanceAnswer(instance) != "" {
			continue
		}
		path := output.SolutionPath(r.out, instance.GetName())
		if _, err := os.Stat(path); err == nil {
			cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), fmt.Sprintf(
				"%s is an older file, and may not fit instance %q, which has no solution in this study", path, instance.GetName())))
		}
	}
}

// outcome is the exit status that a study's end calls for.
func outcome(study *jackpotv1.Study) error {
	status, name, set := study.GetStatus(), wording.Title(study), study.GetStatus().GetSet()
	switch {
	case study.GetStoreFault() != nil:
		return &exitError{exitFailed, fmt.Errorf("study %s is cut short, and its newest results are not saved: %s", name, study.GetStoreFault().GetCause())}
	case set != nil && (status.GetState() == jackpotv1.State_STATE_FINISHED || status.GetState() == jackpotv1.State_STATE_FAILED):
		if set.GetAnswered() == set.GetInstances() {
			return nil
		}
		return &exitError{exitNoSolution, fmt.Errorf("study %s: %s", name, wording.SetProgress(set))}
	case status.GetState() == jackpotv1.State_STATE_FAILED:
		return &exitError{exitFailed, fmt.Errorf("study %s failed: %s", name, status.GetMessage())}
	case status.GetState() != jackpotv1.State_STATE_FINISHED:
		return &exitError{status: exitInterrupted}
	case status.GetBest() != nil || status.GetEndReason() == jackpotv1.EndReason_END_REASON_PROVED:
		return nil
	case status.GetEndReason() == jackpotv1.EndReason_END_REASON_INFEASIBLE:
		return &exitError{exitNoSolution, fmt.Errorf("study %s has %s", name, wording.NoBest(status))}
	default:
		return &exitError{exitNoSolution, fmt.Errorf("study %s finished with no solution%s", name, unconfirmedLine(status))}
	}
}

// unconfirmedLine continues an error that says that there is no solution, where a value lacks only confirmation.
func unconfirmedLine(status *jackpotv1.StudyStatus) string {
	return strings.TrimSuffix("\n"+wording.Unconfirmed(status), "\n")
}

func printStudy(cmd *cobra.Command, study *jackpotv1.Study, json bool, armRows int) error {
	return show(cmd, json, view.StudyJSON(study), func(style terminal.Style) string { return view.Summary(style, study, armRows) })
}

// follow shows a study until it ends, and delivers it. A signal leaves the study running.
func (r *result) follow(cmd *cobra.Command, connection *coordinator.Connection, study *jackpotv1.Study) (err error) {
	if !coordinator.Running(study) {
		return r.deliverEnded(cmd, connection, study)
	}
	name := study.GetName()
	live := view.StartLive(terminal.NewRegion(cmd.ErrOrStderr()), study)
	study, err = connection.Follow(cmd.Context(), study, live)
	live.Close()
	if err == nil {
		if study.GetName() != name {
			note(cmd, "A fresh study has taken the name %s. This one was stopped, and is kept as %s.", name, study.GetName())
		}
		return r.deliver(cmd, connection, study)
	}
	if cmd.Context().Err() != nil {
		note(cmd, "Study %s is still running. `jackpot watch` follows it again, and `jackpot stop` stops it.", name)
	}
	return err
}

// deliverEnded delivers a study that had ended before the command started, after the notices that
// a live view would have shown.
func (r *result) deliverEnded(cmd *cobra.Command, connection *coordinator.Connection, study *jackpotv1.Study) error {
	printNotices(cmd, study)
	return r.deliver(cmd, connection, study)
}

func printNotices(cmd *cobra.Command, study *jackpotv1.Study) {
	cmd.PrintErr(new(view.Notices).Unseen(terminal.StyleOf(cmd.ErrOrStderr()), study.GetStatus()))
}
