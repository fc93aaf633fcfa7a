package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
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
	store    *store.Store
	log      *slog.Logger
	metrics  *metrics.Metrics
	offline  bool
	only     string
	clock    func() time.Time
	onUnload func()

	kicked  chan struct{} // there is something to commit
	closing chan struct{} // calls should end
	quit    chan struct{} // the loop should end
	stopped chan error
	// background ends with the coordinator, which then waits for the openers of instances.
	background    context.Context
	endBackground context.CancelFunc
	openers       sync.WaitGroup

	mu    sync.Mutex
	fleet *fleet.Fleet
	registry
	files      fileTable
	round      *round
	lastStored uint64 // the number of the newest round on disk
	now        float64
	lastLook   time.Time
	// failure is why the store cannot be written just now; failed is closed while it is set.
	failure error
	failed  chan struct{}
	// refusal is why a worker's solution last found no room. Small commits may still fit then.
	refusal   error
	refusedAt float64
}

// round is what one commit stores, and what waits for it.
type round struct {
	number uint64
	batch  store.Batch
	// inline are the files that it stores, which are read from memory until then.
	inline []*file
	done   chan struct{}
}

func newRound(number uint64) *round { return &round{number: number, done: make(chan struct{})} }

func newCoordinator(database *store.Store, config Config) (*coordinator, error) {
	serves := func(name string) bool { return !config.Offline && (config.Only == "" || name == config.Only) }
	c := &coordinator{
		store: database, log: config.Log, metrics: metrics.New(), offline: config.Offline, only: config.Only,
		clock: config.Clock, onUnload: config.OnUnload, lastLook: config.Clock(),
		kicked: make(chan struct{}, 1), closing: make(chan struct{}), quit: make(chan struct{}), stopped: make(chan error, 1),
		fleet:    fleet.New(fleet.Config{LocalWorker: config.LocalWorker, Serves: serves}),
		registry: newRegistry(), round: newRound(1), failed: make(chan struct{}),
	}
	c.background, c.endBackground = context.WithCancel(context.Background())
	if err := errors.Join(c.loadFiles(), c.loadStudies()); err != nil {
		return nil, err
	}
	return c, nil
}

// lock takes the lock and reads the clock, which stands still while the store fails.
func (c *coordinator) lock() {
	c.mu.Lock()
	now := c.clock()
	if c.failure == nil {
		c.now += max(0, min(now.Sub(c.lastLook), longestStep)).Seconds()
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

// transact is change, but returns only once all that the function saw or did is stored.
func (c *coordinator) transact(ctx context.Context, do func() error) error {
	for {
		stored, err := c.await(ctx, func() error {
			if c.failure != nil {
				return c.failure
			}
			return do()
		})
		if stored || err != nil {
			return err
		}
		do = func() error { return nil } // The next try reports the failure, unless it has passed.
	}
}

// read is transact for a function that changes nothing. The wait keeps anybody from hearing of a
// best that a crash could take back. While the store fails there is none, and explain says so.
func (c *coordinator) read(ctx context.Context, look func() error) error {
	for {
		marked := false
		stored, err := c.await(ctx, func() error {
			marked = c.failure != nil
			return look()
		})
		if stored || marked || err != nil {
			return err
		}
	}
}

// await runs a function under the lock, and waits until its round is stored or the store fails.
func (c *coordinator) await(ctx context.Context, do func() error) (stored bool, err error) {
	var done, failed chan struct{}
	err = c.change(func() error {
		done, failed = c.round.done, c.failed
		return do()
	})
	if err != nil {
		return false, statusOf(err)
	}
	select {
	case <-done:
		return true, nil
	case <-failed:
		return false, nil
	case <-ctx.Done():
		return false, statusOf(ctx.Err())
	}
}

// run is the commit loop. Whatever arrives during one commit shares the next.
func (c *coordinator) run() {
	ticker := time.NewTicker(tickPeriod)
	defer ticker.Stop()
	for {
		var periodic func()
		last := false
		select {
		case <-c.kicked:
			runtime.Gosched() // Calls that are ready to run join this commit, and do not wait for the next.
		case <-ticker.C:
			periodic = c.tick
		case <-c.quit:
			periodic, last = c.sweepFiles, true
		}
		if err := c.commit(periodic); err != nil || last {
			if c.offline {
				err = nil // Each call that wrote has had the error, and those that only read are not concerned.
			}
			c.stopped <- errors.Join(err, c.store.Close())
			return
		}
	}
}

func (c *coordinator) stop() error {
	c.mu.Lock()
	c.endBackground()
	c.mu.Unlock()
	c.openers.Wait()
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
func (c *coordinator) commit(periodic func()) error {
	c.lock()
	if periodic != nil {
		periodic()
	}
	output := c.fleet.Flush()
	entries := c.record(output.Changes)
	unloaded := c.unloadEnded()
	c.openInstances(output.Openings)
	current := c.round
	c.round = newRound(current.number + 1)
	c.mu.Unlock()
	if unloaded && c.onUnload != nil {
		c.onUnload()
	}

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
	if current.batch.Empty() {
		return nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastStored = current.number
	for _, e := range entries {
		e.markStored(c.log)
	}
	for _, file := range current.inline {
		file.content = nil
	}
	return nil
}

// persist tries until the batch is stored, since a full disk may be cleared at any moment. After a
// permanent failure it only waits for the close, while reads go on.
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
		var retry <-chan time.Time
		if !store.Permanent(err) {
			retry = time.After(retryPeriod)
		}
		if attempt == 0 || retry == nil {
			c.setFailure(err)
		}
		select {
		case <-retry:
		case <-c.quit:
			return err
		}
	}
}

func (c *coordinator) setFailure(err error) {
	c.lock()
	defer c.mu.Unlock()
	if (err == nil) != (c.failure == nil) {
		if err != nil {
			close(c.failed)
		} else {
			c.failed = make(chan struct{})
		}
	}
	switch c.failure = err; {
	case err == nil:
		c.log.Warn("the store can be written again")
	case store.Permanent(err):
		c.log.Error("no study can go on; results can still be read and backed up until the coordinator ends", "error", err)
	default:
		c.log.Error("studies wait, and go on by themselves once the store can be written", "error", err)
	}
}

// storeFault is nil while results are being stored.
func (c *coordinator) storeFault() *jackpotv1.StoreFault {
	// A worker repeats a refused upload sooner than this.
	const refusalSeconds = 20
	cause := c.failure
	if cause == nil && c.now < c.refusedAt+refusalSeconds {
		cause = c.refusal
	}
	if cause == nil {
		return nil
	}
	return &jackpotv1.StoreFault{Cause: cause.Error(), Permanent: store.Permanent(cause)}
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
		select {
		case <-event: // `run` closes its coordinator as soon as the study has ended.
		default:
			return errClosing
		}
	}
	return nil
}

// stored waits until every change so far is on disk.
func (c *coordinator) stored(ctx context.Context) error {
	return c.transact(ctx, func() error { return nil })
}
