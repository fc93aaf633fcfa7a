package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jackpot-search/jackpot/internal/access"
	"github.com/jackpot-search/jackpot/internal/datadir"
	"github.com/jackpot-search/jackpot/proto/client"
	"github.com/jackpot-search/jackpot/server/internal/web"
)

// The dashboard's files in a coordinator's directory. Both hold the viewer token.
const (
	ViewerAccessFile = datadir.ViewerAccess
	// DashboardFile forwards a browser to the dashboard, while that is served.
	DashboardFile = datadir.Dashboard
)

const forwardHead = `<!doctype html><title>jackpot</title><meta http-equiv="refresh"`

// dashboard is the HTTP server beside the gRPC one.
type dashboard struct {
	http                   *http.Server
	url, link, forwardFile string
}

// DashboardURL holds no token. It is empty without a dashboard.
func (s *Server) DashboardURL() string { return s.dashboard.url }

// DashboardLink holds the viewer token, so it belongs in no log and on no command line.
func (s *Server) DashboardLink() string { return s.dashboard.link }

// serveDashboard speaks plain HTTP on loopback, where a browser would warn of the certificate, and
// TLS on any other address.
func (s *Server) serveDashboard(config Config) error {
	s.dashboard.forwardFile = filepath.Join(config.Dir, DashboardFile)
	err := removeForwardFile(s.dashboard.forwardFile)
	if config.Dashboard == "" {
		return removeIfThere(filepath.Join(config.Dir, ViewerAccessFile)) // The error above is ignored: a leftover page does no harm.
	}
	if err != nil {
		return err
	}
	listener, err := s.listen("dashboard", config.Dashboard)
	if err != nil {
		return fmt.Errorf("the dashboard: %w", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	address, scheme := bound.String(), "http://"
	var names []string
	if !bound.IP.IsLoopback() {
		var identity *tls.Config
		if names, err = dashboardNames(config, bound); err == nil {
			identity, err = s.secrets.TLS(append([]string{"localhost", loopback, "::1"}, names...)...)
		}
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		listener = tls.NewListener(listener, identity)
		address, scheme = net.JoinHostPort(names[0], strconv.Itoa(bound.Port)), "https://"
	}

	source := dashboardSource{&studyService{coordinator: s.coordinator}}
	s.dashboard.url, s.dashboard.link = scheme+address+"/", web.Link(scheme+address, config.Only, s.secrets.Viewer)
	s.dashboard.http = &http.Server{
		Handler: web.NewHandler(web.Config{
			Source: source, Metrics: s.coordinator.metrics.Handler(source.Overview),
			Admits: s.admitsViewer, Secret: s.secrets.Viewer, Loopback: bound.IP.IsLoopback(), Names: names,
			Closing: s.coordinator.closing, Log: config.Log,
		}),
		ReadTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		// Failed handshakes are normal here, until a browser has accepted the certificate.
		ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
	}
	s.serving.Go(func() {
		if err := s.dashboard.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Log.Error("the dashboard no longer accepts connections", "error", err)
		}
	})
	forward := fmt.Sprintf(forwardHead+` content="0;url=%[1]s"><a href="%[1]s">Open the dashboard</a>`+"\n",
		html.EscapeString(s.dashboard.link))
	return errors.Join(
		os.WriteFile(s.dashboard.forwardFile, []byte(forward), 0o600),
		client.Access{Address: address, CA: s.secrets.CA, Token: s.secrets.Viewer}.Write(filepath.Join(config.Dir, ViewerAccessFile)),
	)
}

// dashboardNames are the hosts by which others reach a dashboard off loopback, the one to tell them first.
func dashboardNames(config Config, bound *net.TCPAddr) ([]string, error) {
	advertised, _, err := net.SplitHostPort(config.Advertise)
	if err != nil {
		advertised = config.Advertise
	}
	given, _, _ := net.SplitHostPort(config.Dashboard) // It has been listened on.
	if bound.IP.IsUnspecified() {
		given = ""
	}
	machine, err := os.Hostname()
	return []string{cmp.Or(advertised, given, machine), given, machine}, err
}

func (s *Server) admitsViewer(token string) bool {
	role := s.secrets.RoleOfToken(token)
	return role == access.Viewer || role == access.Client
}

// close gives open pages a moment to take the final state.
func (d *dashboard) close() error {
	const timeout = 300 * time.Millisecond
	if d.http == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	err := d.http.Shutdown(ctx)
	if err != nil {
		err = d.http.Close()
	}
	return errors.Join(err, removeIfThere(d.forwardFile))
}

// removeForwardFile removes what a killed coordinator left, but no page of the user's.
func removeForwardFile(path string) error {
	if page, err := os.ReadFile(path); err == nil && len(page) > 0 && !bytes.HasPrefix(page, []byte(forwardHead)) {
		return fmt.Errorf("the dashboard would overwrite %s; move that file, use another directory, or turn the dashboard off", path)
	}
	return removeIfThere(path)
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
