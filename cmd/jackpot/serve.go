package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/server"
)

func newServeCommand() *cobra.Command {
	var config server.Config
	var logs logFormat
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a coordinator, which hands studies' pulls to workers",
		Long: `Run a coordinator, which keeps studies and hands their pulls to workers.

Once it listens it writes client.access and worker.access into --dir. Whoever
has client.access can run commands on every worker.`,
		Example: "  jackpot serve --listen :7600 --advertise head.example.org",
		Args:    cobra.NoArgs,
		PreRun:  outliveReaders,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config.Log = logs.logger(cmd)
			tuneMemory(cmd.Context(), &config)
			host, err := server.Start(config)
			if err != nil {
				return err
			}
			announceServeDashboard(cmd, host, config)
			config.Log.Info("serving", "address", host.ClientAccess().Address,
				"client_access", filepath.Join(config.Dir, server.ClientAccessFile), "add_workers_with", workerCommand(config.Dir))
			<-cmd.Context().Done()
			config.Log.Info("shutting down")
			if err := host.Close(); err != nil {
				return &exitError{exitFailed, err}
			}
			return nil
		},
	}
	addServerFlags(cmd, &config, "HOST:PORT to listen on (default loopback, and a free port)")
	cmd.Flags().BoolVar(&config.RotateTokens, "rotate-tokens", false, "replace the tokens, so that old access files stop working")
	logs.addFlag(cmd)
	return cmd
}

// workerCommand attaches a worker to the coordinator of a directory.
func workerCommand(dir string) string {
	return spec.Quote("jackpot", "worker", "--access", filepath.Join(dir, server.WorkerAccessFile))
}
