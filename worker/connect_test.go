package worker_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/worker"
)

func TestNewStreamListsAndResendsWhatIsNotAcknowledged(t *testing.T) {
	r, s, first := startScripted(t)
	first.brief()
	first.grant(lease(1, quick), lease(2, quick))
	first.report(1)
	first.report(2)
	first.acknowledge(1)
	first.grant(lease(3, gated), lease(4, quick))
	r.expectStart(3)
	first.end <- status.Error(codes.Unavailable, "restarting")

	second := await(t, s.calls)
	var held []int64
	for _, id := range second.hello.GetHeld() {
		held = append(held, id.GetNumber())
	}
	if slices.Sort(held); !slices.Equal(held, []int64{2, 3, 4}) || second.hello.GetId() != first.hello.GetId() {
		t.Errorf("the second hello is %v", second.hello)
	}
	r.release <- struct{}{}
	for _, number := range held {
		expectOutcomes(t, second.report(number), ok)
	}
}

func TestSilenceMeansRedial(t *testing.T) {
	_, s, first := startScripted(t, worker.ShortSilence)
	if second := await(t, s.calls); second.hello.GetId() != first.hello.GetId() {
		t.Errorf("the second hello is %v", second.hello)
	}
}

func TestOtherProtocolIsFatal(t *testing.T) {
	r, _, c := startScripted(t)
	c.end <- status.Error(codes.FailedPrecondition, "protocol 2")
	if err := await(t, r.ended); err == nil || !strings.Contains(err.Error(), "protocol 2") {
		t.Errorf("Run: %v", err)
	}
}

func startCoordinator(t *testing.T, config server.Config) (*server.Server, *client.Client) {
	host := get(server.Start(config))(t)
	connection := get(client.Dial(host.ClientAccess()))(t)
	t.Cleanup(func() {
		must.Succeed(t, connection.Close())
		must.Succeed(t, host.Close())
	})
	return host, connection
}

func createStudy(t *testing.T, connection *client.Client, pulls int64, arms ...*pb.Arm) {
	study := &pb.Study{Name: "s", Spec: &pb.StudySpec{Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: pulls}, Arms: arms}}
	get(connection.Studies.CreateStudy(t.Context(), &pb.CreateStudyRequest{Study: study}))(t)
}

func awaitFinish(t *testing.T, connection *client.Client) (latest *pb.StudyStatus) {
	harness.Eventually(t, "the study ends", func() bool {
		latest = get(connection.Studies.GetStudy(t.Context(), &pb.GetStudyRequest{Name: "s"}))(t).GetStatus()
		return latest.GetState() != pb.State_STATE_RUNNING
	})
	return latest
}

func TestWorkersFinishAStudyExactly(t *testing.T) {
	host, connection := startCoordinator(t, server.Config{Dir: t.TempDir()})
	const pulls = 20_000
	createStudy(t, connection, pulls, quick, &pb.Arm{Name: "wide", Solver: "quick", Slots: 2})
	workers := []*rig{startWorker(t, host.WorkerAccess()), startWorker(t, host.WorkerAccess(), slots(3))}
	if got := awaitFinish(t, connection); got.GetCounts().GetOk() != pulls || got.GetBest().GetValue() != float64(got.GetBest().GetSeed()) {
		t.Errorf("the study ended with %v and the best %v", got.GetCounts(), got.GetBest())
	}
	for _, r := range workers {
		r.stop()
		r.expectOrderlyEnd()
	}
}

func TestPullSpansARestartWithNewTokensAndAddress(t *testing.T) {
	dir := t.TempDir()
	host, connection := startCoordinator(t, server.Config{Dir: dir})
	const size = 3 * spec.MaxInlineBytes
	createStudy(t, connection, 1, &pb.Arm{Name: "a", Solver: "gated", Params: sized(size).GetParams()})
	var current atomic.Pointer[server.Server]
	current.Store(host)
	r := startWorker(t, client.Access{}, func(config *worker.Config) {
		config.Access = func() (client.Access, error) { return current.Load().WorkerAccess(), nil }
	})
	seed := await(t, r.started)

	must.Succeed(t, host.Close())
	r.release <- struct{}{}
	old, err := net.Listen("tcp", host.WorkerAccess().Address) // Whoever has the old port, the coordinator moves.
	moved, connection := startCoordinator(t, server.Config{Dir: dir, RotateTokens: true})
	if err == nil {
		must.Succeed(t, old.Close())
	}
	current.Store(moved)
	best := awaitFinish(t, connection).GetBest()
	if best.GetSeed() != seed || best.GetSolutionSha256() != hashOf(string(solutionOf(seed, size))) || len(r.started) > 0 {
		t.Errorf("the best is %v, want the first run of seed %d", best, seed)
	}
}

func TestWrongAccessIsFatal(t *testing.T) {
	host, _ := startCoordinator(t, server.Config{Dir: t.TempDir()})
	wrongToken, wrongCA := host.WorkerAccess(), host.WorkerAccess()
	wrongToken.Token, wrongCA.CA = "not-the-token", newScript(t).access.CA
	for cause, access := range map[string]client.Access{"token": wrongToken, "certificate": wrongCA} {
		err := await(t, startWorker(t, access).ended)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), access.Token) {
			t.Errorf("with a wrong %s, Run: %v", cause, err)
		}
	}
}

func TestAccessFileIsAwaited(t *testing.T) {
	path := filepath.Join(t.TempDir(), "worker.access")
	fromFile := func(config *worker.Config) { config.Access = worker.AccessFile(path) }
	if err := await(t, startWorker(t, client.Access{}, fromFile).ended); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("without the file, Run: %v", err)
	}

	s := newScript(t)
	startWorker(t, client.Access{}, func(config *worker.Config) {
		config.IdleExit = time.Hour
		config.Access = func() (client.Access, error) {
			access, err := client.ReadAccess(path)
			return access, errors.Join(err, s.access.Write(path))
		}
	})
	await(t, s.calls)
}

func TestIdleExitWithoutAnyContactIsAnError(t *testing.T) {
	host, _ := startCoordinator(t, server.Config{Dir: t.TempDir()})
	must.Succeed(t, host.Close())
	r := startWorker(t, host.WorkerAccess(), func(config *worker.Config) { config.IdleExit = time.Millisecond })
	if err := await(t, r.ended); err == nil || !strings.Contains(err.Error(), "never answered") {
		t.Errorf("Run: %v", err)
	}
}
