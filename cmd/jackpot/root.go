package main

import "github.com/spf13/cobra"

// Headings of the help.
const (
	groupStart  = "start"
	groupStudy  = "study"
	groupFleet  = "fleet"
	groupPolicy = "policy"
)

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "jackpot",
		Short: "Spend a compute budget on a portfolio of randomized solvers, and keep the best solution",
		Long: `jackpot spends a compute budget on a portfolio of randomized solvers and returns
the single best solution. It learns while it runs which solvers are likeliest to
beat the best so far, and moves the budget to them.

Start with "jackpot init", which writes a working portfolio.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("jackpot {{.Version}}\n")
	addGroup(root, groupStart, "On this machine:",
		newInitCommand(),
		newTryCommand(),
		newRunCommand(),
	)
	addGroup(root, groupStudy, "Studies:",
		newStatusCommand(),
		newWatchCommand(),
		newBestCommand(),
		newExportCommand(),
		newReportCommand(),
		newStopCommand(),
		newResumeCommand(),
		newDeleteCommand(),
		newBackupCommand(),
	)
	addGroup(root, groupFleet, "Fleets:",
		newServeCommand(),
		newWorkerCommand(),
		newSubmitCommand(),
		newWorkersCommand(),
		newLaunchCommand(),
	)
	addGroup(root, groupPolicy, "Policies:",
		newPoliciesCommand(),
		newSimulateCommand(),
	)
	root.AddCommand(newVersionCommand(), newAskerCommand())
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		command.GroupID = id
		root.AddCommand(command)
	}
}
