package main

import (
	"errors"
	"net"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/server"
)

// dirFlag is a store's directory. It refuses an empty one, which usually comes from an unset variable.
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
