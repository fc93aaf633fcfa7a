package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/server/internal/fleet"
	"github.com/jackpot-search/jackpot/server/internal/metrics"
	"github.com/jackpot-search/jackpot/store"
)

const (
	tickPeriod  = 50 * time.Millisecond
	retryPeriod = 500 * time.Millisecond
	// A longer gap between two looks at the clock means that the process was paused. The pause
	// spends no study's time and expires no worker.
	longestStep = time.Second
)

// coordinator is the state that the services share.
type coordinator struct {
	store   *store.Store
	log     *slog.Logger
	metrics *metrics.Metrics
	offline bool
	only    string

	kicked  chan struct{} // there is something to commit
	closing chan struct{} // calls should end
	quit    chan struct{} // the loop should end
	stopped chan error

	mu       sync.Mutex
	fleet    *fleet.Fleet
	byName   map[string]*entry
	byID     map[uint64]*entry
	files    fileTable
	round    *round
	now      float64
	lastLook time.Time
	// failure is why the store cannot be written just now; failed is closed while it is set.
	failure error
	failed  chan struct{}
}

// round is what one commit stores, and what waits for it.
type round struct {
	batch store.Batch
	done  chan struct{}
}

func newRound() *round { return &round{done: make(chan struct{})} }

func newCoordinator(database *store.Store, config Config) (*coordinator, error) {
	serves := func(name string) bool { return !config.Offline && (config.Only == "" || name == config.Only) }
	c := &coordinator{
		store: database, log: config.Log, metrics: metrics.New(), offline: config.Offline, only: config.Only,
		kicked: make(chan struct{}, 1), closing: make(chan struct{}), quit: make(chan struct{}), stopped: make(chan error, 1),
		fleet:  fleet.New(fleet.Config{LocalWorker: config.LocalWorker, Serves: serves}),
		byName: map[string]*entry{}, byID: map[uint64]*entry{}, round: newRound(), failed: make(chan struct{}),
	}
	if err := errors.Join(c.loadFiles(), c.loadStudies()); err != nil {
		return nil, err
	}
	c.lastLook = time.Now()
	return c, nil
}

// lock takes the lock and reads the clock, which stands still while the store fails.
func (c *coordinator) lock() {
	c.mu.Lock()
	now := time.Now()
	if c.failure == nil {
		c.now += min(now.Sub(c.lastLook), longestStep).Seconds()
		c.fleet.SetTime(c.now)
	}
	c.lastLook = now
}

// change runs a function under the lock, and has its effects committed soon.
func (c *coordinator) change(do func() error) error {
	c.lock()
	defer c.kick()
	defer c.mu.Unlock()
	return do()
}

func (c *coordinator) kick() {
	select {
	case c.kicked <- struct{}{}:
	default:
	}
}

// transact is change, but returns only once all that the function saw or did is stored. Reads go
// through it too, so that nobody is told of a best that a crash could still take back.
func (c *coordinator) transact(ctx context.Context, do func() error) error {
	var done, failed chan struct{}
	err := c.change(func() error {
		if c.failure != nil {
			return c.failure
		}
		done, failed = c.round.done, c.failed
		return do()
	})
	if err != nil {
		return statusOf(err)
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return statusOf(ctx.Err())
	case <-failed:
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.failure == nil {
			return status.Error(codes.Unavailable, "the store could not be written for a moment")
		}
		return statusOf(c.failure)
	}
}

// run is the commit loop. Whatever arrives during one commit shares the next.
func (c *coordinator) run() {
	ticker := time.NewTicker(tickPeriod)
	defer ticker.Stop()
	for {
		var chores func()
		last := false
		select {
		case <-c.kicked:
			runtime.Gosched() // Calls that are ready to run join this commit, and do not wait for the next.
		case <-ticker.C:
			chores = c.tick
		case <-c.quit:
			chores, last = c.sweepFiles, true
		}
		if err := c.commit(chores); err != nil || last {
			c.stopped <- errors.Join(err, c.store.Close())
			return
		}
	}
}

func (c *coordinator) stop() error {
	close(c.quit)
	return <-c.stopped
}

func (c *coordinator) tick() {
	if c.offline {
		return
	}
	c.fleet.Tick()
	if c.now >= c.files.nextSweep {
		c.sweepFiles()
	}
}

// commit stores one round, and then lets out what waited for it. It fails only on closing.
func (c *coordinator) commit(chores func()) error {
	c.lock()
	if chores != nil {
		chores()
	}
	output := c.fleet.Flush()
	entries := c.record(output.Changes)
	current := c.round
	c.round = newRound()
	c.mu.Unlock()

	if err := c.persist(&current.batch); err != nil {
		return err
	}
	for _, change := range output.Changes {
		c.metrics.CountPulls(change.Events)
	}
	for _, delivery := range output.Deliveries {
		delivery.To.Deliver(delivery.Messages...)
	}
	close(current.done)

	if len(entries) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, e := range entries {
			e.markStored(c.log)
		}
	}
	return nil
}

// persist tries until the batch is stored, since a full disk may be cleared at any moment.
func (c *coordinator) persist(batch *store.Batch) error {
	if !batch.Empty() {
		defer c.metrics.TimeCommit(time.Now())
	}
	for attempt := 0; ; attempt++ {
		err := c.store.Commit(batch)
		if err == nil {
			if attempt > 0 {
				c.setFailure(nil)
			}
			return nil
		}
		err = fmt.Errorf("%w: %w", errUnwritable, err)
		if attempt == 0 {
			c.setFailure(err)
		}
		select {
		case <-time.After(retryPeriod):
		case <-c.quit:
			return err
		}
	}
}

func (c *coordinator) setFailure(err error) {
	c.lock()
	defer c.mu.Unlock()
	c.failure = err
	if err != nil {
		close(c.failed)
		c.log.Error("studies wait, and go on by themselves once the store can be written", "error", err)
		return
	}
	c.failed = make(chan struct{})
	c.log.Warn("the store can be written again")
}

// pause waits for a time or an event, unless the call or the coordinator ends first.
func (c *coordinator) pause(ctx context.Context, duration time.Duration, event <-chan struct{}) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-event:
	case <-ctx.Done():
		return statusOf(ctx.Err())
	case <-c.closing:
		return errClosing
	}
	return nil
}

// stored waits until every change so far is on disk.
func (c *coordinator) stored(ctx context.Context) error {
	return c.transact(ctx, func() error { return nil })
}
