package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/internal/launch"
)

func newLaunchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "launch slurm|kubernetes",
		Short: "Start workers on a cluster",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError(errors.New("name the scheduler: `jackpot launch slurm` or `jackpot launch kubernetes`"))
		},
	}
	cmd.AddCommand(newLaunchSlurmCommand(), newLaunchKubernetesCommand())
	return cmd
}

func addFleetFlags(cmd *cobra.Command, fleet *launch.Fleet) {
	cmd.Flags().IntVar(&fleet.Workers, "workers", 1, "how many workers")
	cmd.Flags().IntVar(&fleet.Slots, "slots", 1, "each worker's cores, and so its pulls at once")
	cmd.Flags().StringArrayVar(&fleet.Labels, "label", nil, "a `label` of the workers that arms can require; may be repeated")
}

func newLaunchKubernetesCommand() *cobra.Command {
	var cluster launch.Kubernetes
	cmd := &cobra.Command{
		Use:   "kubernetes",
		Short: "Print manifests for a coordinator and its workers",
		Long: `Print manifests for a coordinator and its workers. They hold no secret: their
first lines give the command that hands the workers their access file.`,
		Example: "  jackpot launch kubernetes --image registry.example.org/solvers:1 --workers 20 --slots 4 >jackpot.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := cluster.Check()
			if err == nil && cluster.AccessFile != "" {
				err = launch.CheckAccess(cluster.AccessFile)
			}
			if err != nil {
				return usageError(err)
			}
			return cluster.Write(cmd.OutOrStdout())
		},
	}
	addFleetFlags(cmd, &cluster.Fleet)
	flags := cmd.Flags()
	flags.StringVar(&cluster.Image, "image", "jackpot:latest", "an `image` with jackpot and the solvers")
	flags.StringVar(&cluster.Name, "name", "jackpot", "the `prefix` of every object's name")
	flags.StringVar(&cluster.Namespace, "namespace", "", "the objects' `namespace` (default kubectl's)")
	flags.StringVar(&cluster.Memory, "memory", "", "each worker's memory request and limit, a `size` such as 4Gi")
	flags.StringVar(&cluster.Storage, "storage", "10Gi", "the `size` of the coordinator's volume")
	flags.StringVar(&cluster.AccessFile, "access", "", "print workers alone, for the coordinator of this worker.access `file`")
	return cmd
}
