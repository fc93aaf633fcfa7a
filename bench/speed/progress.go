package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// fleetProgress has 10,000 workers in one long pull each, which send heartbeats and then progress.
func (b *bench) fleetProgress() {
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer c.kill()
	long := gridOf(1)
	long[0].Requires, long[0].NoTimeout = []string{"long"}, true
	c.create("long", &pb.StudySpec{Budget: &pb.Budget{TimeSeconds: 1e6}, Arms: long})
	var reporting atomic.Bool
	ctx, stop := b.attachFleet(fleetSize, func(ctx context.Context, name string, attached func()) error {
		return runLongPull(ctx, c.access, name, attached, &reporting)
	})
	defer stop()
	c.createAsked()

	var cores, rates [2]float64
	for i, reports := range []bool{false, true} {
		reporting.Store(reports)
		time.Sleep(protocol.HeartbeatSeconds * time.Second)
		cpu := c.cpuSeconds()
		time.Sleep(b.length)
		cores[i] = (c.cpuSeconds() - cpu) / b.length.Seconds()
		rates[i] = c.tellRate(1)
	}
	check(context.Cause(ctx))
	if status := c.status("long"); len(status.GetRunning())+int(status.GetOmittedRunning()) != fleetSize {
		check(fmt.Errorf("the status shows %d running pulls", len(status.GetRunning())+int(status.GetOmittedRunning())))
	}
	row("10,000 workers that each report progress once a second", fmt.Sprintf("%.2f cores", cores[1]), fmt.Sprintf("heartbeats alone: %.2f cores", cores[0]), "")
	rateRow("`Tell` with `next` on another study meanwhile, one client", rates[1], "beside heartbeats alone", rates[0])
}

// runLongPull is a worker whose one pull never ends.
func runLongPull(ctx context.Context, access client.Access, name string, attached func(), reporting *atomic.Bool) error {
	stream, closeStream, err := openWork(ctx, access)
	if err != nil {
		return err
	}
	defer closeStream()
	if err := stream.Send(&pb.WorkRequest{Hello: &pb.Hello{Protocol: client.Protocol, Id: name, Name: name, Slots: 1, Labels: []string{"long"}}}); err != nil {
		return err
	}
	var response *pb.WorkResponse
	for len(response.GetLeases()) == 0 {
		if response, err = stream.Recv(); err != nil {
			return err
		}
	}
	attached()
	go func() {
		for _, err := stream.Recv(); err == nil; {
			_, err = stream.Recv()
		}
	}()
	progress := &pb.Progress{Pull: &pb.PullID{Lease: response.GetLeases()[0].GetId()}, Curve: &pb.Curve{}}
	start, value := time.Now(), 0.0
	time.Sleep(rand.N(time.Second)) // Real workers do not report in step.
	for second := rand.IntN(protocol.HeartbeatSeconds); ctx.Err() == nil; second++ {
		if reporting.Load() {
			progress.Seconds, value = time.Since(start).Seconds(), value-rand.Float64()
			progress.Curve.Seconds, progress.Curve.Values = append(progress.Curve.Seconds, float32(progress.GetSeconds())), append(progress.Curve.Values, value)
			err = stream.Send(&pb.WorkRequest{Progress: []*pb.Progress{progress}})
		} else if second%protocol.HeartbeatSeconds == 0 {
			err = stream.Send(&pb.WorkRequest{})
		}
		if err != nil {
			return err
		}
		time.Sleep(time.Second)
	}
	return ctx.Err()
}

const improvementsPerSecond = 100_000

// manyImprovements times a solver that prints without pause, as one pull and alone.
func (b *bench) manyImprovements() {
	words := []string{get(os.Executable()), "-improve", fmt.Sprint(int(improvementsPerSecond * b.length.Seconds()))}
	alone := exec.CommandContext(b.ctx, words[0], words[1:]...)
	alone.Stdout = io.Discard // Not a file, so the solver writes to a pipe.
	aloneSeconds := b.time(alone).Seconds()

	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer c.kill()
	defer c.startWorker()()
	cpu := c.cpuSeconds()
	c.create("s", &pb.StudySpec{Budget: &pb.Budget{Pulls: 1}, Arms: []*pb.Arm{{Name: "a", Command: spec.Quote(words...), Objective: "^o {value}"}}})
	status := c.await("s")
	if status.GetBest().GetValue() != 1 {
		check(fmt.Errorf("the last improvement was lost: %v", status))
	}
	seconds := status.GetComputeSeconds()
	row("a solver that prints 100,000 improvements a second", fmt.Sprintf("%.2f s; the coordinator takes %.3f cores", seconds, (c.cpuSeconds()-cpu)/seconds),
		fmt.Sprintf("the solver alone, into a pipe: %.2f s", aloneSeconds), times(seconds/aloneSeconds))
}

// printImprovements writes each line at once. The work between lines never makes up for a slow write.
func printImprovements(count int) error {
	const writing = time.Microsecond // about what a write to a pipe takes
	for value := count; value > 0; value-- {
		for start := time.Now(); time.Since(start) < time.Second/improvementsPerSecond-writing; {
			continue
		}
		if _, err := fmt.Println("o", value); err != nil {
			return err
		}
	}
	return nil
}
