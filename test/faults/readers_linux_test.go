package faults

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// dialPlainly connects as a program without package client does, with windows of 64 KiB that a
// reader who stops soon fills. Its clock is off by the given time.
func dialPlainly(t *testing.T, coordinator *harness.Coordinator, skew time.Duration) (pb.StudyServiceClient, metadata.MD) {
	access, err := client.ReadAccess(coordinator.ClientAccess)
	must.Succeed(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), Time: func() time.Time { return time.Now().Add(skew) }}
	config.RootCAs.AppendCertsFromPEM([]byte(access.CA))
	connection, err := grpc.NewClient(access.Address,
		grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithStaticStreamWindowSize(64<<10), grpc.WithNoProxy())
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, connection.Close()) })
	return pb.NewStudyServiceClient(connection), metadata.Pairs("authorization", "Bearer "+access.Token)
}

// askAndTell runs leases of up to so many pulls, at two commits each, and returns the pulls.
func askAndTell(t *testing.T, connection *client.Client, leases int, maxPulls int32) (pulls int) {
	for range leases {
		lease, err := connection.Work.Ask(t.Context(), &pb.AskRequest{Study: "p", MaxPulls: maxPulls})
		must.Succeed(t, err)
		told := &pb.TellRequest{Study: "p", Lease: lease.GetLease()}
		for _, seed := range lease.GetSeeds() {
			told.Results = append(told.Results, &pb.Result{Value: new(float64(seed))})
		}
		_, err = connection.Work.Tell(t.Context(), told)
		must.Succeed(t, err)
		pulls += len(told.Results)
	}
	return pulls
}

// An open read transaction would keep old pages from reuse, and stop the store at its next growth.
func TestStalledReadersHoldNothingUp(t *testing.T) {
	s := newScene(t, "pulls: 100000000", "")
	// Arms that no worker runs make each status larger than a reader's window.
	var idleArms strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&idleArms, "\n  - {name: %0150d, command: 'echo {seed}'}", i)
	}
	s.portfolio("pulls: 100000000", "\n  - {name: told}"+idleArms.String())
	coordinator := s.Serve()
	s.submit()
	connection, history := coordinator.Dial(), 0
	for history < 300_000 {
		history += askAndTell(t, connection, 1, 30_000)
	}
	const leases = 300
	work := func() (took time.Duration, growth int64) {
		var before, after syscall.Stat_t
		must.Succeed(t, syscall.Stat(s.Path(".jackpot/jackpot.db"), &before))
		start := time.Now()
		askAndTell(t, connection, leases, 1)
		must.Succeed(t, syscall.Stat(s.Path(".jackpot/jackpot.db"), &after))
		return time.Since(start), 512 * (after.Blocks - before.Blocks)
	}
	usualTime, usualGrowth := work()

	resume := s.gate("reader")
	export := s.StartProgram("sh", "-c", "jackpot export | { read -r header; echo stalled >&2; flock --shared reader.gate wc -l; }")
	export.AwaitStderr("stalled")
	studies, token := dialPlainly(t, coordinator, 0)
	ctx := metadata.NewOutgoingContext(t.Context(), token)
	watch, err := studies.WatchStudy(ctx, &pb.WatchStudyRequest{Name: "p"})
	must.Succeed(t, err)
	_, err = watch.Recv()
	must.Succeed(t, err)
	backup, err := studies.Backup(ctx, &pb.BackupRequest{})
	must.Succeed(t, err)
	_, err = backup.Recv()
	must.Succeed(t, err)
	for range 5 { // The watcher is sent a few changes, and its window fills.
		askAndTell(t, connection, 1, 1)
		time.Sleep(300 * time.Millisecond)
	}

	stalledTime, stalledGrowth := work()
	t.Logf("%d leases took %v and %d bytes; with stalled readers, %v and %d bytes", leases, usualTime, usualGrowth, stalledTime, stalledGrowth)
	if stalledGrowth > usualGrowth+1<<20 || stalledTime > usualTime+margin {
		t.Error("stalled readers hold up the study")
	}
	growing, cancel := context.WithTimeout(t.Context(), 3*margin)
	defer cancel()
	large := make([]byte, 24<<20)
	if _, err := connection.UploadFrom(growing, io.NewSectionReader(bytes.NewReader(large), 0, int64(len(large)))); err != nil {
		t.Fatalf("the store cannot grow: %v", err)
	}
	resume()
	if rows := number(t, strings.TrimSpace(export.Wait().Expect(0).Stdout)); rows < history+leases {
		t.Errorf("the export went on to give %d of %d pulls", rows, history+leases)
	}
}
