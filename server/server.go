// Package server is the coordinator: the gRPC services and the commit loop around the pure
// packages fleet and study.
//
// Handlers change the state in memory under one lock. One loop commits all that has changed since
// its last round in one transaction, and only then lets out the leases, acknowledgements and
// answers that depend on it.
package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/jackpot-search/jackpot/internal/access"
	"github.com/jackpot-search/jackpot/internal/datadir"
	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/store"
)

// The files in a coordinator's directory.
const (
	ClientAccessFile = datadir.ClientAccess
	WorkerAccessFile = datadir.WorkerAccess
	SecretsFile      = datadir.Secrets
	StoreFile        = datadir.Store
)

// Errors of Start.
var (
	ErrInUse   = store.ErrInUse
	ErrNoStore = store.ErrNoStore
)

const loopback = "127.0.0.1"

// Config is how a coordinator starts.
type Config struct {
	// Dir holds the store, the secrets and the access files.
	Dir string
	// Listen is host:port. The default is loopback; port 0 picks one, and the same after a restart.
	Listen string
	// Advertise is the host, or host:port, for the access files. The default is Listen's host, or
	// this machine's name where that is every interface.
	Advertise string
	// Dashboard is the host:port of the dashboard and the metrics, as Listen is. Empty serves neither.
	Dashboard string
	// Only names the one study that gets new pulls, where it is set.
	Only string
	// LocalWorker is the id of a worker in this process, whose leases are free at once after a crash.
	LocalWorker string
	// Offline is for a short command that finds no coordinator: it has a private port and tokens,
	// hands out no pulls, creates no store, and does not wait for one that is in use.
	Offline bool
	// RotateTokens replaces the tokens.
	RotateTokens bool
	// Log may be nil.
	Log *slog.Logger
	// Clock gives the time that budgets and deadlines follow. The default is time.Now.
	Clock func() time.Time
	// OnUnload, where set, is called when ended studies have left memory. It must not block.
	OnUnload func()
}

// Server is a running coordinator.
type Server struct {
	coordinator *coordinator
	secrets     *access.Secrets
	tls         *tls.Config
	grpc        *grpc.Server
	dashboard   dashboard
	address     string
	// serving runs the goroutines that own the listeners, and close them.
	serving   sync.WaitGroup
	closeOnce sync.Once
	closeErr  error
}

// Start opens the store, replays its running studies, listens, and writes the access files.
func Start(config Config) (*Server, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Clock == nil {
		config.Clock = time.Now
	}
	database, err := store.Open(config.Dir, store.Options{Brief: config.Offline})
	if err != nil {
		return nil, err
	}
	s := &Server{}
	if s.coordinator, err = newCoordinator(database, config); err != nil {
		return nil, errors.Join(err, database.Close())
	}
	go s.coordinator.run()
	if err := s.serve(config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) serve(config Config) (err error) {
	if config.Offline {
		s.secrets, err = access.NewSecrets()
	} else {
		s.secrets, err = access.LoadSecrets(filepath.Join(config.Dir, SecretsFile))
	}
	if err != nil {
		return err
	}
	if config.RotateTokens {
		s.secrets.RotateTokens()
	}
	listener, err := s.listen("grpc", config.Listen)
	if err != nil {
		return err
	}
	if err := s.identify(config, listener.Addr().(*net.TCPAddr)); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.grpc = s.newGRPCServer()
	// Calls wait until the access files are written: a worker whose token is refused reads its file only once more.
	defer s.serving.Go(func() { s.accept(listener, config.Log) })
	if config.Offline {
		return nil
	}
	if err := s.serveDashboard(config); err != nil {
		return err
	}
	return errors.Join(
		s.secrets.Save(filepath.Join(config.Dir, SecretsFile)),
		s.WorkerAccess().Write(filepath.Join(config.Dir, WorkerAccessFile)),
		s.ClientAccess().Write(filepath.Join(config.Dir, ClientAccessFile)),
	)
}

func (s *Server) accept(listener net.Listener, log *slog.Logger) {
	if err := s.grpc.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
		log.Error("the coordinator no longer accepts connections", "error", err)
	}
}

// listen takes, for port 0, the port that the listener of this name had last time, if it is free.
func (s *Server) listen(name, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(cmp.Or(address, loopback+":0"))
	if err != nil {
		return nil, fmt.Errorf("the address to listen on is host:port: %w", err)
	}
	var listener net.Listener
	if port == "0" {
		listener, _ = net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(s.secrets.Ports[name])))
	}
	if listener == nil {
		if listener, err = net.Listen("tcp", net.JoinHostPort(host, port)); err != nil {
			return nil, err
		}
	}
	s.secrets.Ports[name] = listener.Addr().(*net.TCPAddr).Port
	return listener, nil
}

// identify decides the address that others dial, and makes a certificate for it.
func (s *Server) identify(config Config, bound *net.TCPAddr) error {
	machine, err := os.Hostname()
	if err != nil {
		return err
	}
	host, port := bound.IP.String(), strconv.Itoa(bound.Port)
	if bound.IP.IsUnspecified() {
		host = machine
	}
	if advertised, advertisedPort, err := net.SplitHostPort(config.Advertise); err == nil {
		host, port = advertised, advertisedPort
	} else if config.Advertise != "" {
		host = config.Advertise
	}
	s.address = net.JoinHostPort(host, port)
	// The loopback names serve a tunnel, such as ssh -L or kubectl port-forward.
	s.tls, err = s.secrets.TLS(host, bound.IP.String(), "localhost", loopback, "::1")
	return err
}

func (s *Server) newGRPCServer() *grpc.Server {
	const window, streamWorkers = 4 << 20, 64
	server := grpc.NewServer(append(s.secrets.Interceptors(),
		grpc.Creds(credentials.NewTLS(s.tls)),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: protocol.MinPingSeconds * time.Second, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: protocol.ServerPingSeconds * time.Second, Timeout: protocol.ServerPingSeconds * time.Second}),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		// TLS buffers reads already, and thousands of workers would each pin a second buffer.
		grpc.ReadBufferSize(0),
		// Reusing goroutines saves growing a new stack on every call.
		grpc.NumStreamWorkers(streamWorkers),
		grpc.WaitForHandlers(true),
	)...)
	jackpotv1.RegisterStudyServiceServer(server, &studyService{coordinator: s.coordinator})
	jackpotv1.RegisterFileServiceServer(server, &fileService{coordinator: s.coordinator, secrets: s.secrets})
	jackpotv1.RegisterWorkServiceServer(server, &workService{coordinator: s.coordinator})
	healthv1.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)
	return server
}

// ClientAccess may do everything.
func (s *Server) ClientAccess() client.Access {
	return client.Access{Address: s.address, CA: s.secrets.CA, Token: s.secrets.Client}
}

// WorkerAccess may lease pulls and report on them.
func (s *Server) WorkerAccess() client.Access {
	return client.Access{Address: s.address, CA: s.secrets.CA, Token: s.secrets.Worker}
}

// Close ends all calls, commits what is left, and releases the store. Workers keep their leases.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		close(s.coordinator.closing)
		if s.grpc != nil {
			force := time.AfterFunc(time.Second, s.grpc.Stop)
			s.grpc.GracefulStop()
			force.Stop()
		}
		s.closeErr = errors.Join(s.dashboard.close(), s.coordinator.stop())
		s.serving.Wait()
	})
	return s.closeErr
}
