package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// job is a lease with what it needs on this worker.
type job struct {
	lease     *jackpotv1.Lease
	arm       *arm
	incumbent *cachedFile // nil unless the arm builds on the best
	slots     int

	// interrupt is set when the job starts, and startedAt and then results soon after.
	startedAt time.Time
	interrupt context.CancelFunc
	results   atomic.Pointer[pull.Results]
}

// queue starts jobs strictly in order as slots come free. A job that needs many slots holds up
// those behind it, so small ones cannot starve it.
type queue struct {
	// run is called once for every job, in a goroutine of its own, and must call vacate. A job that
	// is cancelled while it waits takes no slot, and gets a context that has ended.
	run func(ctx context.Context, job *job, vacate func())
	// idle fires once there has been no job for idleAfter.
	idle      *time.Timer
	idleAfter time.Duration

	mu      sync.Mutex
	free    int
	waiting []*job
	running map[leaseKey]*job
	closed  bool
	// active counts the calls of run that have not returned, and stopped tells of the last one's
	// end after close.
	active  int
	stopped chan struct{}
}

func newQueue(slots int, idleAfter time.Duration, run func(context.Context, *job, func())) *queue {
	return &queue{
		run:       run,
		idle:      time.NewTimer(idleAfter),
		idleAfter: idleAfter,
		free:      slots,
		running:   map[leaseKey]*job{},
		stopped:   make(chan struct{}, 1),
	}
}

// add queues a job, which must not need more slots than there are.
func (q *queue) add(job *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		q.dismiss(job)
		return
	}
	q.idle.Stop()
	q.waiting = append(q.waiting, job)
	q.advance()
}

// cancel interrupts or dismisses these leases. None of them starts in a slot that another frees.
func (q *queue) cancel(leases []*jackpotv1.LeaseID) {
	cancelled := make(map[leaseKey]bool, len(leases))
	for _, id := range leases {
		cancelled[keyOf(id)] = true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancelWhere(func(key leaseKey) bool { return cancelled[key] })
}

// stop interrupts a pull for the policy, unless it has ended.
func (q *queue) stop(id *jackpotv1.PullID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if job := q.running[keyOf(id.GetLease())]; job != nil {
		if results := job.results.Load(); results != nil && results.Stop(int(id.GetOffset())) {
			job.interrupt()
		}
	}
}

// runningJobs lists the jobs that have their slots.
func (q *queue) runningJobs() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Collect(maps.Values(q.running))
}

// close cancels every job, present and future. The channel is ready once all present ones are over.
func (q *queue) close() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.cancelWhere(func(leaseKey) bool { return true })
	q.tellIfStopped()
	return q.stopped
}

func (q *queue) cancelWhere(match func(leaseKey) bool) {
	for key, job := range q.running {
		if match(key) {
			job.interrupt()
		}
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(job *job) bool {
		if !match(keyOf(job.lease.GetId())) {
			return false
		}
		q.dismiss(job)
		return true
	})
	q.advance()
}

func (q *queue) advance() {
	for len(q.waiting) > 0 && q.waiting[0].slots <= q.free {
		job := q.waiting[0]
		q.waiting[0], q.waiting = nil, q.waiting[1:]
		q.free -= job.slots
		ctx, interrupt := context.WithCancel(context.Background())
		job.interrupt, q.running[keyOf(job.lease.GetId())] = interrupt, job
		q.spawn(ctx, job, func() {
			interrupt()
			q.vacate(job)
		})
	}
}

func (q *queue) vacate(job *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.running, keyOf(job.lease.GetId()))
	q.free += job.slots
	q.advance()
	if len(q.running) == 0 {
		q.idle.Reset(q.idleAfter)
	}
}

func (q *queue) dismiss(job *job) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	q.spawn(ctx, job, func() {})
}

func (q *queue) spawn(ctx context.Context, job *job, vacate func()) {
	q.active++
	go func() {
		q.run(ctx, job, vacate)
		q.mu.Lock()
		defer q.mu.Unlock()
		q.active--
		q.tellIfStopped()
	}()
}

func (q *queue) tellIfStopped() {
	if q.closed && q.active == 0 {
		signal(q.stopped)
	}
}

// signal wakes the reader of a channel with room for one, without ever waiting for it.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
