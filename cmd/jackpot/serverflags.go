package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/server"
)

// dirFlag is a store's directory. An empty one is a script's unset variable.
type dirFlag string

func (d *dirFlag) Set(text string) error {
	if info, err := os.Stat(text); text == "" || (err == nil && !info.IsDir()) {
		return errors.New("expected a directory")
	}
	*d = dirFlag(text)
	return nil
}

func (d *dirFlag) String() string { return string(*d) }

func (*dirFlag) Type() string { return "directory" }

// listenFlag is an address to listen on.
type listenFlag string

func (l *listenFlag) Set(text string) error {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return errors.New("expected HOST:PORT, or :PORT for every interface; port 0 picks a free one")
	}
	*l = listenFlag(text)
	return nil
}

func (l *listenFlag) String() string { return string(*l) }

func (*listenFlag) Type() string { return "address" }

// addServerFlags gives a command the flags of the coordinator that it starts.
func addServerFlags(cmd *cobra.Command, config *server.Config, listenHelp string) {
	config.Dir = defaultDir
	cmd.Flags().Var((*dirFlag)(&config.Dir), "dir", "holds the store and the access files")
	cmd.Flags().Var((*listenFlag)(&config.Listen), "listen", listenHelp)
	cmd.Flags().StringVar(&config.Advertise, "advertise", "", "the `host` by which workers and clients reach this machine")
	addDashboardFlag(cmd, config)
}

// checkOut refuses, before any work is done, an output file that cannot or must not be written.
// An empty path asks for no file.
func checkOut(cmd *cobra.Command, path string) error {
	if path == "" {
		return nil
	}
	for _, own := range ownFiles(cmd) {
		if output.Same(path, own) {
			return usageError(fmt.Errorf("%s belongs to the coordinator; name another file", path))
		}
	}
	if err := output.Check(path); err != nil {
		return usageError(err)
	}
	return nil
}

// ownFiles are the store and the access files that a command works with.
func ownFiles(cmd *cobra.Command) []string {
	var files []string
	for _, name := range []string{
		server.StoreFile, server.SecretsFile, server.ClientAccessFile, server.WorkerAccessFile, server.ViewerAccessFile, server.DashboardFile,
	} {
		files = append(files, filepath.Join(cmd.Flag("dir").Value.String(), name))
	}
	if cmd.Flag("access") != nil && targetOf(cmd).AccessFile != "" {
		files = append(files, targetOf(cmd).AccessFile)
	}
	return files
}
