// Package worker runs pulls for a coordinator.
//
// A worker keeps one stream open, and opens another whenever it breaks; pulls run on meanwhile.
// Each lease that arrives waits in the queue for its slots, gets its files from the cache, runs, and
// ends in one report, which is kept until the coordinator acknowledges it.
//
// A Go program can embed a worker with solvers of its own: see Config.Solvers and the example.
package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
)

type worker struct {
	Config
	stopAt time.Time // zero where the worker's time has no end

	held    *heldLeases
	queue   *queue
	studies *studies
	runners *runner.Set
	scratch *scratch
	cleanup sync.WaitGroup

	// connection is the latest one. It is set before the first lease arrives, and may be closed.
	connection   atomic.Pointer[client.Client]
	everAnswered atomic.Bool
	// lastRefusal keeps one bad input from being logged for each arm that reads it.
	lastRefusal atomic.Value
	// losses counts the times that files were found missing from the scratch directory.
	losses atomic.Int64
}

// Run works for a coordinator until ctx ends, or until Config.IdleExit or Config.TimeLeft says so.
// It then interrupts its pulls, hands in what they found, and returns nil.
//
// It waits for an absent coordinator, and fails only where the configuration or the access is
// wrong, the coordinator speaks another protocol, or its time ran out without any contact.
//
// Run raises GOMAXPROCS to two more than the slots, so that solvers cannot hold up the stream.
func Run(ctx context.Context, config Config) error {
	if err := config.Check(); err != nil {
		return err
	}
	config = config.withDefaults()
	stopAt := config.stopTime()
	access, err := awaitAccess(ctx, config)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	scratch, err := openScratch(config.Scratch)
	if err != nil {
		return fmt.Errorf("make a scratch directory: %w; choose another place with --scratch or TMPDIR", err)
	}
	reserveThreads(config.Slots)

	w := newWorker(config, stopAt, scratch)
	w.cleanup.Go(func() { w.warnIf(scratch.clearDead(), "cannot clear a dead worker's files") })
	err = w.serve(ctx, access)
	w.cleanup.Wait()
	w.warnIf(w.runners.Close(), "the guard process ended badly")
	w.warnIf(scratch.remove(), "cannot remove the scratch directory")
	return err
}

func newWorker(config Config, stopAt time.Time, scratch *scratch) *worker {
	w := &worker{Config: config, stopAt: stopAt, held: newHeldLeases(), runners: runner.NewSet(config.Slots, config.Solvers), scratch: scratch}
	w.queue = newQueue(config.Slots, config.IdleExit, w.work)
	w.studies = &studies{
		cache:   &cache{dir: scratch.path, download: w.download, files: map[string]*cachedFile{}},
		runners: w.runners,
		known:   map[uint64]*study{},
		cleanup: &w.cleanup,
	}
	return w
}

// serve works until there is a reason to leave, and leaves. The stream outlives ctx.
func (w *worker) serve(ctx context.Context, access client.Access) error {
	connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	var refusal error
	disconnected := make(chan struct{})
	go func() {
		defer close(disconnected)
		refusal = w.stayConnected(connected, access)
	}()

	w.awaitEnd(ctx, disconnected)
	w.leave(disconnected)
	hangUp()
	<-disconnected
	if refusal == nil && ctx.Err() == nil && !w.everAnswered.Load() {
		return fmt.Errorf("the coordinator at %s never answered; is it running, and can this host reach it?", access.Address)
	}
	return refusal
}

func (w *worker) awaitEnd(ctx context.Context, disconnected <-chan struct{}) {
	var idle, timeIsUp <-chan time.Time
	if w.IdleExit > 0 {
		idle = w.queue.idle.C
	}
	if !w.stopAt.IsZero() {
		timeIsUp = time.After(time.Until(w.stopAt))
	}
	select {
	case <-ctx.Done():
		w.Log.Info("leaving: told to stop")
	case <-idle:
		w.Log.Info("leaving: nothing to do", "idle", w.IdleExit)
	case <-timeIsUp:
		w.Log.Info("leaving: the worker's time is nearly up")
	case <-disconnected:
	}
}

// leave interrupts the pulls and hands in their results. Every wait has a limit.
func (w *worker) leave(disconnected <-chan struct{}) {
	w.held.leave()
	w.stopPulls()
	select {
	case <-w.held.settled:
	case <-disconnected:
	case <-time.After(w.timing.handIn):
		w.Log.Warn("some results were not acknowledged; their pulls will run again")
		return
	}
	select {
	case <-disconnected:
	case <-time.After(w.timing.goodbye):
	}
}

// stopPulls gives up only on solvers inside the worker. Child processes and their checks have limits
// of their own, and each report leaves as soon as it is ready.
func (w *worker) stopPulls() {
	hasProcess := func(job *job) bool { return spec.KindOf(job.arm.definition) != spec.Solver }
	for stopped := w.queue.close(); ; {
		select {
		case <-stopped:
			return
		case <-time.After(w.timing.stop):
		}
		if !slices.ContainsFunc(w.queue.runningJobs(), hasProcess) {
			w.Log.Warn("some pulls ignore the interruption")
			return
		}
	}
}

func (w *worker) warnIf(err error, message string) {
	if err != nil {
		w.Log.Warn(message, "error", err)
	}
}
