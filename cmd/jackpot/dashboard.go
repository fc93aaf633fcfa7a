package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/server"
)

const dashboardOff = "off"

// dashboardFlag is a listenFlag that can be switched off.
type dashboardFlag struct{ *listenFlag }

func (d dashboardFlag) Set(text string) error {
	if text == dashboardOff {
		*d.listenFlag = ""
		return nil
	}
	if err := d.listenFlag.Set(text); err != nil {
		return fmt.Errorf("%w; %q serves no dashboard", err, dashboardOff)
	}
	return nil
}

func addDashboardFlag(cmd *cobra.Command, config *server.Config) {
	config.Dashboard = "127.0.0.1:0"
	cmd.Flags().Var(dashboardFlag{(*listenFlag)(&config.Dashboard)}, "dashboard", "HOST:PORT of the dashboard and the metrics, or "+dashboardOff)
}

// offerDashboard prints the link, which holds the viewer token, on a terminal alone: any other
// stderr may be a log. It reports whether it did.
func offerDashboard(cmd *cobra.Command, host *server.Server) bool {
	offered := host.DashboardLink() != "" && terminal.StyleOf(cmd.ErrOrStderr()).IsTerminal()
	if offered {
		note(cmd, "Dashboard: %s", host.DashboardLink())
	}
	return offered
}

// announceRunDashboard says how to open a run's dashboard.
func announceRunDashboard(cmd *cobra.Command, host *server.Server, dir string) {
	if !offerDashboard(cmd, host) && host.DashboardURL() != "" {
		note(cmd, "Dashboard: %s (to sign in, open %s)", host.DashboardURL(), filepath.Join(dir, server.DashboardFile))
	}
}

// announceServeDashboard says how to open a coordinator's dashboard, and keeps a log structured.
func announceServeDashboard(cmd *cobra.Command, host *server.Server, config server.Config) {
	if !offerDashboard(cmd, host) && host.DashboardURL() != "" {
		config.Log.Info("dashboard", "url", host.DashboardURL(), "to_sign_in_open", filepath.Join(config.Dir, server.DashboardFile),
			"viewer_access", filepath.Join(config.Dir, server.ViewerAccessFile))
	}
}
