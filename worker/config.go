package worker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// Config describes a worker. Only Access is required.
type Config struct {
	// Access is called before each attempt to connect, so a coordinator may come back at another
	// address or with new tokens. See AccessFile.
	Access func() (client.Access, error)
	// ID owns the worker's leases, and must be secret. Default: random.
	ID string
	// Name is what users see. Default: the host and the process id.
	Name string
	// Slots is how many one-slot pulls run at once. Default: DefaultSlots.
	Slots int
	// Labels are matched against the `requires` of arms.
	Labels []string
	// Scratch is where the worker makes its private directory. Default: os.TempDir.
	Scratch string
	// Solvers adds to the built-in solvers, by the name that an arm gives as its `solver`.
	Solvers map[string]solver.Func
	// IdleExit ends a worker that has had nothing to run for so long. Default: never.
	// It also extends the few seconds for which a missing access file is awaited.
	IdleExit time.Duration
	// TimeLeft is how long the worker may live, as under a batch scheduler. It takes no pull whose
	// timeout outlasts that, and hands in its work shortly before. Default: no end.
	TimeLeft time.Duration
	// Log gets connections and troubles. Default: nothing is logged.
	Log *slog.Logger

	timing timing
}

// timing is how long a worker waits.
type timing struct {
	access    time.Duration // for an access file that is missing at the start
	heartbeat time.Duration // between heartbeats
	silence   time.Duration // for any message, before redialing
	retry     time.Duration // at most, between attempts to connect or to move a file
	rebrief   time.Duration // for a known study to be sent again on a new stream, before it is forgotten
	stop      time.Duration // for interrupted pulls to end
	handIn    time.Duration // for the last acknowledgements
	goodbye   time.Duration // for the coordinator to end the stream
}

// The last three add up to less than the 30 s that Slurm and Kubernetes allow after SIGTERM.
var defaultTiming = timing{
	access:    5 * time.Second,
	heartbeat: protocol.HeartbeatSeconds * time.Second,
	silence:   protocol.RedialSeconds * time.Second,
	retry:     protocol.RetrySeconds * time.Second,
	rebrief:   time.Minute,
	stop:      15 * time.Second,
	handIn:    10 * time.Second,
	goodbye:   2 * time.Second,
}

// AccessFile returns a Config.Access that reads the file at path.
func AccessFile(path string) func() (client.Access, error) {
	return func() (client.Access, error) { return client.ReadAccess(path) }
}

// Check reports the first mistake in the configuration.
func (c Config) Check() error {
	switch {
	case c.Access == nil:
		return errors.New("a worker needs access to a coordinator")
	case c.Slots < 0 || c.Slots > spec.MaxSlots:
		return fmt.Errorf("a worker has 1 to %d slots, not %d", spec.MaxSlots, c.Slots)
	case c.IdleExit < 0 || c.TimeLeft < 0:
		return errors.New("a worker's idle time and time left cannot be negative")
	}
	if err := spec.CheckName(c.Name); err != nil && c.Name != "" {
		return fmt.Errorf("bad name for a worker: %w", err)
	}
	for _, label := range c.Labels {
		if err := spec.CheckName(label); err != nil {
			return fmt.Errorf("bad label: %w", err)
		}
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.ID = cmp.Or(c.ID, rand.Text())
	c.Name = cmp.Or(c.Name, fmt.Sprintf("%s-%d", hostName(), os.Getpid()))
	c.Slots = cmp.Or(c.Slots, DefaultSlots())
	c.Scratch = cmp.Or(c.Scratch, os.TempDir())
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.timing = cmp.Or(c.timing, defaultTiming)
	return c
}

func hostName() string {
	name, _ := os.Hostname() // The name is empty after an error.
	return cmp.Or(name, "localhost")
}

// stopTime is when a worker that starts now must interrupt its pulls, to have handed them in by
// the end of its time. It is zero where the time has no end.
func (c Config) stopTime() time.Time {
	if c.TimeLeft == 0 {
		return time.Time{}
	}
	return time.Now().Add(UsableTime(c.TimeLeft))
}

// UsableTime is the part of Config.TimeLeft in which pulls run. The rest is for handing them in.
func UsableTime(timeLeft time.Duration) time.Duration {
	return timeLeft - min(timeLeft/4, defaultTiming.stop+defaultTiming.handIn+defaultTiming.goodbye)
}
