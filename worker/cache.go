package worker

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// cache keeps inputs and incumbents on disk, each once, for as long as anything uses them.
type cache struct {
	dir string
	// download verifies the hash. It starts the file over where it has to try again.
	download func(ctx context.Context, hash string, into func() (io.Writer, error)) error

	mu    sync.Mutex
	files map[string]*cachedFile
}

// cachedFile is a file that somebody needs. It may not have been downloaded yet.
type cachedFile struct {
	cache *cache
	hash  string
	users int // needs cache.mu

	turn    chan struct{} // a lock on downloading that a context can give up waiting for
	present atomic.Bool
}

// claim keeps the file with this hash until release. The hash must have passed spec.CheckHash.
func (c *cache) claim(hash string) *cachedFile {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := c.files[hash]
	if file == nil {
		file = &cachedFile{cache: c, hash: hash, turn: make(chan struct{}, 1)}
		c.files[hash] = file
	}
	file.users++
	return file
}

func (f *cachedFile) release() {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if f.users--; f.users == 0 {
		delete(f.cache.files, f.hash)
		_ = os.Remove(f.path()) // It may never have been fetched.
	}
}

func (f *cachedFile) path() string { return filepath.Join(f.cache.dir, f.hash) }

// isLost reports a file that was fetched, and that something else has removed since.
func (f *cachedFile) isLost() bool {
	if f == nil || !f.present.Load() {
		return false
	}
	_, err := os.Lstat(f.path())
	return errors.Is(err, fs.ErrNotExist)
}

// fetch returns once the file is whole at its path. Callers take turns: the first downloads, and if
// it fails, perhaps because its lease is gone, the next tries for itself.
func (f *cachedFile) fetch(ctx context.Context) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if f.present.Load() && !f.isLost() {
		return nil
	}
	f.present.Store(false)
	file, err := os.OpenFile(f.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	err = f.cache.download(ctx, f.hash, func() (io.Writer, error) {
		return io.NewOffsetWriter(file, 0), file.Truncate(0)
	})
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(f.path()))
	}
	f.present.Store(true)
	return nil
}
