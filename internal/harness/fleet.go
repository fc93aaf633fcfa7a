package harness

import (
	"path/filepath"
	"slices"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
)

// Coordinator is a running `jackpot serve`.
type Coordinator struct {
	*Process
	// ClientAccess and WorkerAccess are the absolute paths of its access files.
	ClientAccess, WorkerAccess string
}

// Serve starts a coordinator, and returns once it listens. Without --dir among the flags it uses
// the box's default directory, so that the box's other commands find it. After Kill, another call
// restarts it.
func (b *Box) Serve(flags ...string) *Coordinator {
	b.t.Helper()
	dir := ".jackpot"
	if i := slices.Index(flags, "--dir"); i >= 0 {
		dir = flags[i+1]
	}
	process := b.Start(append([]string{"serve"}, flags...)...)
	process.AwaitStderr("add_workers_with")
	return &Coordinator{
		Process:      process,
		ClientAccess: filepath.Join(b.Path(dir), "client.access"),
		WorkerAccess: filepath.Join(b.Path(dir), "worker.access"),
	}
}

// Worker starts a worker in a box of its own.
func (c *Coordinator) Worker(flags ...string) *Process {
	c.t.Helper()
	return New(c.t).Start(append([]string{"worker", "--access", c.WorkerAccess}, flags...)...)
}

// Dial connects with the client token, until the test ends.
func (c *Coordinator) Dial() *client.Client {
	c.t.Helper()
	access, err := client.ReadAccess(c.ClientAccess)
	must.Succeed(c.t, err)
	connection, err := client.Dial(access)
	must.Succeed(c.t, err)
	c.t.Cleanup(func() { must.Succeed(c.t, connection.Close()) })
	return connection
}
