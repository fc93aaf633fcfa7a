package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/jackpot-search/jackpot/internal/runner/workdir"
)

// scratch is a worker's private directory. The worker holds a lock on it, which the kernel drops
// at the worker's death; that is how the next worker tells what it may clear.
type scratch struct {
	path string

	mu   sync.Mutex
	lock *os.File
}

// openScratch makes a directory under parent/jackpot-UID.
func openScratch(parent string) (*scratch, error) {
	root, err := privateRoot(parent)
	if err != nil {
		return nil, err
	}
	for {
		path, err := os.MkdirTemp(root, scratchPrefix())
		if err != nil {
			return nil, err
		}
		// Another worker may take a directory for a dead one's in the moment before it is locked.
		own, err := lockScratch(path)
		if !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, fs.ErrNotExist) {
			return own, err
		}
	}
}

// scratchPrefix names the host, since locks on a shared file system may not reach other hosts.
func scratchPrefix() string { return url.QueryEscape(hostName()) + "@" }

func privateRoot(parent string) (string, error) {
	root, err := filepath.Abs(filepath.Join(parent, fmt.Sprintf("jackpot-%d", os.Geteuid())))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(root)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is a link, or belongs to another user", root)
	}
	return root, os.Chmod(root, 0o700)
}

func lockScratch(path string) (*scratch, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		_, err = os.Lstat(path)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), lock.Close())
	}
	return &scratch{path: path, lock: lock}, nil
}

// restore makes the directory again, under the same name, if something has removed it.
func (s *scratch) restore() (restored bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	locked, err := s.lock.Stat()
	if err != nil {
		return false, err // The worker has ended.
	}
	if found, err := os.Lstat(s.path); err == nil && os.SameFile(found, locked) {
		return false, nil
	}
	if _, err := privateRoot(filepath.Dir(filepath.Dir(s.path))); err != nil {
		return false, err
	}
	if err := os.MkdirAll(s.path, 0o700); err != nil {
		return false, err
	}
	fresh, err := lockScratch(s.path)
	if err != nil {
		return false, err
	}
	_ = s.lock.Close() // Its directory is gone.
	s.lock = fresh.lock
	return true, nil
}

// clearDead removes what dead workers of this user and host left beside this directory.
func (s *scratch) clearDead() error {
	root := filepath.Dir(s.path)
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix()) {
			continue
		}
		if dead, lockErr := lockScratch(filepath.Join(root, entry.Name())); lockErr == nil {
			err = errors.Join(err, dead.remove())
		}
	}
	return err
}

func (s *scratch) remove() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.lock.Close()
	return workdir.RemoveAll(s.path)
}
