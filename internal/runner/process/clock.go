package process

import (
	"sync"
	"time"
)

const (
	// The clock is read at least once in each clockInterval, so a gap of leastSuspend between two
	// readings means that this program did not run.
	clockInterval = 250 * time.Millisecond
	leastSuspend  = 1500 * time.Millisecond
)

// clock stands still while this program is suspended: by Ctrl-Z, a job scheduler or a paused VM.
type clock struct {
	stop func()

	mutex     sync.Mutex
	read      time.Time
	suspended time.Duration
}

func startClock() *clock {
	c := &clock{read: time.Now()}
	c.stop = repeat(clockInterval, func() { c.Now() })
	return c
}

// Now is the time less all suspends so far. Compare it only with other results of Now.
func (c *clock) Now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := time.Now()
	if gap := now.Sub(c.read); gap >= leastSuspend {
		c.suspended += gap
	}
	c.read = now
	return now.Add(-c.suspended)
}

// repeat calls a function at intervals, until stop is called.
func repeat(interval time.Duration, call func()) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				call()
			case <-stopped:
				return
			}
		}
	})
	return sync.OnceFunc(func() { close(stopped); running.Wait() })
}
