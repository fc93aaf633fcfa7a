package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/must"
)

const (
	// patience bounds every wait. It is long, since it is reached only by a test that fails.
	patience     = 2 * time.Minute
	cleanupTime  = 5 * time.Second
	pollInterval = 10 * time.Millisecond
)

// Box is an empty working directory in which to run jackpot.
type Box struct {
	Dir string
	// Env is added to the environment of the processes that start from now on.
	Env []string

	t testing.TB
}

// New returns a box with its own TMPDIR, where a user's JACKPOT_ACCESS has no effect.
func New(t testing.TB) *Box {
	return &Box{t: t, Dir: t.TempDir(), Env: []string{"TMPDIR=" + t.TempDir(), "JACKPOT_ACCESS="}}
}

// Path is the absolute path of a file in the box. An absolute name stays as it is.
func (b *Box) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Dir, name)
}

// Write creates a file and its directories. One that starts with "#!" gets the run bit.
func (b *Box) Write(name, text string) {
	b.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	must.Succeed(b.t, os.MkdirAll(filepath.Dir(b.Path(name)), 0o755))
	must.Write(b.t, b.Path(name), text, mode)
}

// Read returns a file's content.
func (b *Box) Read(name string) string {
	b.t.Helper()
	content, err := os.ReadFile(b.Path(name))
	must.Succeed(b.t, err)
	return string(content)
}

// Exists reports whether there is a file.
func (b *Box) Exists(name string) bool {
	_, err := os.Stat(b.Path(name))
	return err == nil
}

// Run runs jackpot to its end.
func (b *Box) Run(args ...string) Result {
	b.t.Helper()
	return b.Start(args...).Wait()
}

// Expect runs jackpot, and ends the test unless it exits with the given status.
func (b *Box) Expect(status int, args ...string) Result {
	b.t.Helper()
	return b.Run(args...).Expect(status)
}

// Eventually waits until a condition holds, and ends the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := giveUpAt(t); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// giveUpAt ends a wait before `go test` times out, which would skip the cleanup of processes.
func giveUpAt(t testing.TB) time.Time {
	end := time.Now().Add(patience)
	if test, ok := t.(*testing.T); ok {
		if deadline, has := test.Deadline(); has && deadline.Add(-cleanupTime).Before(end) {
			return deadline.Add(-cleanupTime)
		}
	}
	return end
}
