// Package store keeps studies, their logs of events, and files in one bbolt database.
//
// Every value carries a checksum of itself and its key, since bbolt checks only its own headers.
// No transaction stays open while a caller's function runs, so a slow reader never holds up the
// writer or swells the file.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/jackpot-search/jackpot/internal/datadir"
)

// FileName is the database's name in its directory.
const FileName = datadir.Store

// format changes, with a migration, whenever an older release could misread what is stored.
const format = 2

var (
	// ErrInUse says that another process holds the store.
	ErrInUse = errors.New("is in use by another jackpot")
	// ErrNoStore says that a directory has none.
	ErrNoStore = errors.New("has no store")
	// ErrDamaged says that stored bytes are not those that were written.
	ErrDamaged = errors.New("is damaged")
	// ErrLost says that an open store's file is no longer this process's to write.
	ErrLost = errors.New("was removed, moved or taken over by another host")
)

var (
	metaBucket     = []byte("meta")     // formatKey -> decimal text, with no checksum in any format; its sequence counts batches
	studiesBucket  = []byte("studies")  // study id -> storev1.Study
	outlinesBucket = []byte("outlines") // study id -> storev1.Outline; since format 2
	logsBucket     = []byte("logs")     // study id -> a bucket of block number -> storev1.Block
	filesBucket    = []byte("files")    // SHA-256 in hex -> blob number and size; its sequence counts them
	blobsBucket    = []byte("blobs")    // blob number and chunk number -> bytes
	formatKey      = []byte("format")
	allBuckets     = [][]byte{metaBucket, studiesBucket, logsBucket, filesBucket, blobsBucket, outlinesBucket}
)

// Store is safe for concurrent use.
type Store struct {
	db    *bolt.DB
	path  string
	claim *claim
	file  fs.FileInfo
	// checked checks the whole store, once. Nothing is written before it has passed.
	checked func() error
}

// Options say how to open a store.
type Options struct {
	// Brief is for a short command: it creates nothing, does not wait for another holder, and
	// checks only what it reads until it first writes.
	Brief bool
}

// Open opens or creates the store of a directory, checks it, and converts an older format.
// A store that it refuses is not changed.
func Open(dir string, options Options) (*Store, error) {
	s := &Store{path: filepath.Join(dir, FileName)}
	wait := time.Second // A short command may hold it just now.
	if options.Brief {
		wait = time.Nanosecond
		if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s %w", dir, ErrNoStore)
		}
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	var err error
	if s.claim, err = claimDir(dir, wait); err != nil {
		return nil, err
	}
	if err := s.open(wait, options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) open(wait time.Duration, options Options) error {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		if err := create(s.path); err != nil {
			return fmt.Errorf("create %s: %w", s.path, err)
		}
	}
	if err := s.checkUnopened(!options.Brief); err != nil {
		return err
	}
	err := s.catchDamage(func() (err error) {
		s.db, err = bolt.Open(s.path, 0o600, &bolt.Options{Timeout: wait, FreelistType: bolt.FreelistMapType})
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return fmt.Errorf("%s %w", s.path, ErrInUse)
	}
	if err != nil {
		return err
	}
	s.db.AllocSize = 4 << 20
	if s.file, err = os.Stat(s.path); err != nil {
		return err
	}
	found, err := s.readFormat()
	if err != nil {
		return err
	}
	s.checked = sync.OnceValue(func() error {
		if options.Brief {
			if err := s.checkPages(true); err != nil {
				return err
			}
		}
		return s.check(!options.Brief)
	})
	if found < format {
		if err := s.migrate(); err != nil {
			return err
		}
	}
	if options.Brief {
		return nil
	}
	if err := s.checked(); err != nil {
		return err
	}
	return s.dropUnnamedBlobs()
}

// create builds the database under another name, so that a file of this name is never half made,
// and an empty one is known to be truncated.
func create(path string) error {
	draft := path + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range allBuckets {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(format)))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Close waits for open transactions.
func (s *Store) Close() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.claim.release())
}

// Snapshot returns a consistent copy of the database, as a file without a name. Copying to disk
// first keeps the transaction short, however slowly the copy is read.
func (s *Store) Snapshot() (*os.File, error) {
	if err := s.checked(); err != nil {
		return nil, err
	}
	snapshot, err := s.copyInto(filepath.Dir(s.path))
	if err == nil {
		return snapshot, nil
	}
	// A backup is needed most when the store's own directory is full or gone.
	snapshot, tempErr := s.copyInto(os.TempDir())
	if tempErr != nil {
		return nil, fmt.Errorf("a backup starts with a copy beside the store, or else in TMPDIR: %w", errors.Join(err, tempErr))
	}
	return snapshot, nil
}

func (s *Store) copyInto(dir string) (*os.File, error) {
	snapshot, err := os.CreateTemp(dir, "backup-")
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Remove(snapshot.Name()), s.view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(snapshot)
		return err
	}))
	if err == nil {
		_, err = snapshot.Seek(0, 0)
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}

func (s *Store) view(read func(*bolt.Tx) error) error {
	return s.catchDamage(func() error { return s.db.View(read) })
}

func (s *Store) update(write func(*bolt.Tx) error) error {
	if err := s.checked(); err != nil {
		return err
	}
	// Writes to a deleted file would succeed, and be lost at the exit.
	if named, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(named, s.file) {
		return fmt.Errorf("%s %w", s.path, ErrLost)
	}
	if err := s.claim.confirm(); err != nil {
		return err
	}
	return s.catchDamage(func() error { return s.db.Update(write) })
}

// keyOf packs numbers so that keys sort as the numbers do.
func keyOf(numbers ...uint64) []byte {
	var key []byte
	for _, number := range numbers {
		key = binary.BigEndian.AppendUint64(key, number)
	}
	return key
}
