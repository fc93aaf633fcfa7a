package store

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The directory may be a user's own, and lapsed claims are deleted, so no other file may start so.
	claimPrefix = FileName + ".held-by."
	// A claim is renewed this often, and lapses this long after its last renewal.
	claimRenewal, claimLife = 2 * time.Second, 30 * time.Second
)

// claim keeps other hosts out of a directory on a shared file system, where locks may be local to
// one host. It is an empty file, named after the host, whose time the holder keeps fresh. Times
// are compared only with other files' times, so the hosts' clocks need not agree.
type claim struct {
	file *os.File
	stop chan struct{}

	mu      sync.Mutex
	renewed time.Time
}

func claimDir(dir string, wait time.Duration) (*claim, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	c := &claim{stop: make(chan struct{})}
	path := filepath.Join(dir, claimPrefix+url.PathEscape(host))
	for deadline := time.Now().Add(wait); ; time.Sleep(10 * time.Millisecond) {
		if err = c.lock(path); err == nil {
			break
		}
		if !errors.Is(err, ErrInUse) || time.Now().After(deadline) {
			return nil, err
		}
	}
	if err := c.evictOthers(dir); err != nil {
		return nil, errors.Join(err, c.release())
	}
	go c.keepFresh()
	return c, nil
}

// lock keeps out the other processes of this host.
func (c *claim) lock(path string) (err error) {
	if c.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	err = unix.Flock(int(c.file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
		return errors.Join(fmt.Errorf("lock %s: %w", path, err), c.file.Close())
	}
	if err != nil || c.renew() != nil { // The last holder removes the file as it lets go.
		return errors.Join(fmt.Errorf("%s %w", filepath.Dir(path), ErrInUse), c.file.Close())
	}
	return nil
}

// evictOthers removes lapsed claims, and fails at a live one. Of two hosts that claim at once, at
// least one sees the other.
func (c *claim) evictOthers(dir string) error {
	own, err := os.Stat(c.file.Name())
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		host, isClaim := strings.CutPrefix(entry.Name(), claimPrefix)
		if !isClaim || entry.Name() == own.Name() {
			continue
		}
		if other, err := entry.Info(); err == nil && own.ModTime().Sub(other.ModTime()) < claimLife {
			return fmt.Errorf("%s %w, on the host %s; if that one has died, its claim lapses within %v", dir, ErrInUse, host, claimLife)
		}
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *claim) keepFresh() {
	ticker := time.NewTicker(claimRenewal)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = c.renew() // confirm reports a failure that lasts.
		case <-c.stop:
			return
		}
	}
}

func (c *claim) renew() error {
	held, err := c.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(c.file.Name()); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, named) {
		return fmt.Errorf("%s %w", filepath.Dir(c.file.Name()), ErrLost)
	}
	started := time.Now()
	if err := unix.Utimes(c.file.Name(), nil); err != nil { // nil asks for the file server's own time.
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.renewed = started.Round(0) // The wall clock, which also counts a suspended machine's sleep.
	return nil
}

// confirm stops a holder that was paused from writing after its claim has gone to another.
func (c *claim) confirm() error {
	c.mu.Lock()
	age := time.Since(c.renewed)
	c.mu.Unlock()
	if age.Abs() < claimLife/3 {
		return nil
	}
	return c.renew()
}

func (c *claim) release() error {
	close(c.stop)
	if c.renew() != nil {
		return c.file.Close()
	}
	return errors.Join(os.Remove(c.file.Name()), c.file.Close())
}
