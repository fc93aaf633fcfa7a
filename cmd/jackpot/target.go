package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	defaultDir     = ".jackpot"
	accessVariable = "JACKPOT_ACCESS"
	// namedStudies is how many names an error lists.
	namedStudies = 8
)

// addTargetFlags gives a client command --dir and --access, which targetOf reads.
func addTargetFlags(cmd *cobra.Command) {
	cmd.Flags().Var(new(dirFlag(defaultDir)), "dir", "the store, with or without a running coordinator")
	cmd.Flags().String("access", "", "a coordinator's client.access `file` (default $"+accessVariable+")")
	cmd.MarkFlagsMutuallyExclusive("dir", "access")
}

// targetOf lets either flag win over the environment.
func targetOf(cmd *cobra.Command) coordinator.Target {
	dir, access := cmd.Flag("dir"), cmd.Flag("access")
	switch {
	case dir.Changed:
		return coordinator.Target{Dir: dir.Value.String()}
	case access.Value.String() != "":
		return coordinator.Target{AccessFile: access.Value.String()}
	default:
		return coordinator.Target{AccessFile: os.Getenv(accessVariable), Dir: defaultDir}
	}
}

// withCoordinator runs a client command's action on a connection to its target.
func withCoordinator(cmd *cobra.Command, action func(*coordinator.Connection) error) error {
	target := targetOf(cmd)
	connection, err := coordinator.Open(cmd.Context(), target)
	if errors.Is(err, coordinator.ErrNoStore) {
		return fmt.Errorf("no coordinator is running in %s, and it holds no store; "+
			"start one with `jackpot run` or `jackpot serve`, or name another with --dir or --access", target.Dir)
	}
	if err != nil {
		return err
	}
	return closing(connection.Close, action(connection))
}

// closing releases something after an action, whose own error matters more.
func closing(release func() error, err error) error {
	if closeErr := release(); err == nil {
		return closeErr
	}
	return err
}

// studyCommand completes a client command that acts on the study named by its argument, or on the
// only one.
func studyCommand(cmd *cobra.Command, action func(cmd *cobra.Command, connection *coordinator.Connection, name string) error) *cobra.Command {
	acceptStudy(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withCoordinator(cmd, func(connection *coordinator.Connection) error {
			name, err := chooseStudy(cmd.Context(), connection, args, coordinator.Current)
			if err != nil {
				return err
			}
			return action(cmd, connection, name)
		})
	}
	return cmd
}

// acceptStudy gives a command its target's flags and the argument [STUDY].
func acceptStudy(cmd *cobra.Command) {
	addTargetFlags(cmd)
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.ValidArgsFunction = completeStudy
}

// chooseStudy returns the name in args, or else that of the only candidate.
func chooseStudy(ctx context.Context, connection *coordinator.Connection, args []string, candidates func([]*jackpotv1.Study) []*jackpotv1.Study) (string, error) {
	if len(args) > 0 {
		if err := spec.CheckName(args[0]); err != nil {
			return "", usageError(fmt.Errorf("bad STUDY: %w", err))
		}
		return args[0], nil
	}
	studies, err := connection.AllStudies(ctx)
	if err != nil {
		return "", err
	}
	switch only := candidates(studies); len(only) {
	case 0:
		return "", errors.New("there is no study yet; `jackpot run` or `jackpot submit` creates one")
	case 1:
		return only[0].GetName(), nil
	}
	names := studyNames(studies)
	if len(names) > namedStudies {
		names = append(names[:namedStudies], "...")
	}
	return "", usageError(fmt.Errorf("there are %d studies, so name one: %s", len(studies), strings.Join(names, ", ")))
}

func studyNames(studies []*jackpotv1.Study) []string {
	names := make([]string, len(studies))
	for i, study := range studies {
		names[i] = study.GetName()
	}
	return names
}

func completeStudy(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 {
		err := withCoordinator(cmd, func(connection *coordinator.Connection) error {
			studies, err := connection.AllStudies(cmd.Context())
			names = studyNames(studies)
			return err
		})
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
