package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func addInstanceFlag(cmd *cobra.Command) {
	cmd.Flags().String("instance", "", "in a set, only the instance of this `name`")
}

// findInstance is the position in a spec of the instance that has a name, or that path.
func findInstance(studySpec *jackpotv1.StudySpec, name string) (int, error) {
	var names []string
	byPath := -1
	for i, instance := range studySpec.GetInstances() {
		if instance.GetName() == name {
			return i, nil
		}
		if names = append(names, instance.GetName()); instance.GetFile().GetPath() == name {
			byPath = i
		}
	}
	switch {
	case names == nil:
		return 0, usageError(fmt.Errorf("--instance %s: the study is not a set of instances", name))
	case byPath < 0:
		return 0, usageError(fmt.Errorf("the set has no instance %q%s", name, spec.DidYouMean(name, names)))
	}
	return byPath, nil
}

// fetchStudy returns the study of a name, with all of its instances, and the one to show: the same,
// or the instance that --instance names.
func fetchStudy(cmd *cobra.Command, connection *coordinator.Connection, name string) (whole, shown *jackpotv1.Study, err error) {
	if whole, err = connection.Get(cmd.Context(), name); err == nil {
		err = connection.AddInstances(cmd.Context(), whole)
	}
	flag := cmd.Flag("instance")
	if err != nil || flag == nil || !flag.Changed {
		return whole, whole, err
	}
	position, err := findInstance(whole.GetSpec(), flag.Value.String())
	if err != nil {
		return nil, nil, err
	}
	shown, err = fetchInstance(cmd.Context(), connection, whole, whole.GetSpec().GetInstances()[position].GetName())
	return whole, shown, err
}

func fetchInstance(ctx context.Context, connection *coordinator.Connection, set *jackpotv1.Study, name string) (*jackpotv1.Study, error) {
	for _, row := range set.GetStatus().GetInstances() {
		if row.GetName() != name || row.GetStudy() == "" {
			continue
		}
		study, err := connection.Get(ctx, row.GetStudy())
		if err != nil {
			return nil, err
		}
		return wording.WithinSet(study, set), nil
	}
	return nil, fmt.Errorf("instance %s has not been started", name)
}
