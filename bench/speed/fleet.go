package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const fleetSize = 10_000

func (b *bench) largeFleets() {
	b.largeFleet("one study of 10 arms", 1, 1)
	b.largeFleet("1,000 studies of 10 arms", 1000, 1)
	b.largeFleet("one study of 10,000 arms", 1, 4)
}

// largeFleet attaches one-slot workers, each on a TLS connection of its own, that sleep through
// their pulls. They speak the protocol directly, since real ones would not fit one machine.
func (b *bench) largeFleet(title string, studies, gridKeys int) {
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer c.kill()
	for i := range studies {
		c.create(fmt.Sprint(i), &pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 1e6}, Arms: gridOf(gridKeys)})
	}

	var busy atomic.Int64
	ctx, stop := b.attachFleet(fleetSize, func(ctx context.Context, name string, attached func()) error {
		return (&sleeper{busy: &busy, attached: attached}).run(ctx, c.access, name)
	})
	defer stop()
	time.Sleep(b.length)

	start, cpu, samples, busySum := time.Now(), c.cpuSeconds(), 0, int64(0)
	for ; time.Since(start) < 2*b.length; samples++ {
		time.Sleep(20 * time.Millisecond)
		busySum += busy.Load()
	}
	check(context.Cause(ctx))
	share := float64(busySum) / float64(samples) / fleetSize
	row("10,000 workers with one-second pulls, "+title,
		fmt.Sprintf("slots %s busy; %s, %.2f cores", percent(share), humanize.Bytes(c.memory()), (c.cpuSeconds()-cpu)/time.Since(start).Seconds()),
		"100%", times(share))
}

// attachFleet starts simulated workers, a few at a time. The first that ends cancels the context.
func (b *bench) attachFleet(size int, work func(ctx context.Context, name string, attached func()) error) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(b.ctx)
	var group sync.WaitGroup
	dialing := make(chan struct{}, 64)
	for i := range size {
		dialing <- struct{}{}
		group.Go(func() {
			attached := sync.OnceFunc(func() { <-dialing })
			defer attached()
			cancel(work(ctx, fmt.Sprint(i), attached))
		})
	}
	return ctx, func() {
		cancel(nil)
		group.Wait()
	}
}

// openWork opens a worker's stream on a connection of its own.
func openWork(ctx context.Context, access client.Access) (stream pb.WorkService_WorkClient, closeStream func(), err error) {
	connection, err := client.Dial(access)
	if err != nil {
		return nil, nil, err
	}
	if stream, err = connection.Work.Work(ctx); err != nil {
		return nil, nil, errors.Join(err, connection.Close())
	}
	return stream, func() { _ = connection.Close() }, nil // The measurement is over.
}

type sleeper struct {
	busy      *atomic.Int64
	attached  func()
	sentAt    atomic.Int64
	roundTrip atomic.Int64
}

func (s *sleeper) run(ctx context.Context, access client.Access, name string) error {
	stream, closeStream, err := openWork(ctx, access)
	if err != nil {
		return err
	}
	defer closeStream()
	s.attached()
	request := &pb.WorkRequest{Hello: &pb.Hello{Protocol: client.Protocol, Id: name, Name: name, Slots: 1}}
	leases := make(chan *pb.Lease, 64)
	go func() {
		defer close(leases)
		for response, err := stream.Recv(); err == nil; response, err = stream.Recv() {
			if len(response.GetAcknowledged()) > 0 {
				s.roundTrip.Store(time.Now().UnixNano() - s.sentAt.Load())
			}
			for _, lease := range response.GetLeases() {
				leases <- lease
			}
		}
	}()
	for {
		s.sentAt.Store(time.Now().UnixNano())
		if err := stream.Send(request); err != nil {
			return err
		}
		lease, open := <-leases
		if !open {
			return fmt.Errorf("the stream of worker %s broke", name)
		}
		s.busy.Add(1)
		time.Sleep(time.Second)
		s.busy.Add(-1)
		report := &pb.Report{Lease: lease.GetId(), Outcomes: []pb.Outcome{pb.Outcome_OUTCOME_OK}, Values: []float64{rand.NormFloat64()}, Seconds: []float32{1}}
		if lease.Best == nil || report.Values[0] < lease.GetBest() {
			report.Solution = &pb.Solution{Source: &pb.Solution_Content{Content: []byte(name)}}
		}
		request = &pb.WorkRequest{Reports: []*pb.Report{report}, RoundTripSeconds: time.Duration(s.roundTrip.Load()).Seconds()}
	}
}
