package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime/debug"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, payload []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, payload)
}

// put stores a payload with its checksum. It may use the payload's spare capacity.
func put(bucket *bolt.Bucket, key, payload []byte) error {
	return bucket.Put(key, binary.BigEndian.AppendUint32(payload, checksum(key, payload)))
}

// payloadOf verifies a stored value's checksum, and returns the rest, which is valid until the
// transaction ends.
func (s *Store) payloadOf(key, value []byte) ([]byte, error) {
	end := len(value) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(value[end:]) != checksum(key, value[:end]) {
		return nil, s.Damaged("a record is missing or fails its checksum")
	}
	return value[:end], nil
}

// Damaged describes a fault in what was read from the store.
func (s *Store) Damaged(cause any) error {
	return fmt.Errorf("%s %w (%v); it is left as it is: restore a backup, or use another --dir", s.path, ErrDamaged, cause)
}

// catchDamage turns the panics and memory faults with which bbolt meets a damaged file into errors.
func (s *Store) catchDamage(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = s.Damaged(cause)
		}
	}()
	return use()
}

// check verifies the records.
func (s *Store) check(blobsToo bool) error {
	return s.view(func(tx *bolt.Tx) error {
		if err := s.checkLogs(tx); err != nil {
			return err
		}
		if outlines := tx.Bucket(outlinesBucket); outlines != nil && outlines.Stats().KeyN != tx.Bucket(studiesBucket).Stats().KeyN {
			return s.Damaged("a part of a study is missing")
		}
		buckets := [][]byte{studiesBucket}
		if blobsToo {
			buckets = append(buckets, blobsBucket)
		}
		for _, name := range buckets {
			if _, err := s.checkRecords(tx.Bucket(name)); err != nil {
				return err
			}
		}
		return s.checkFiles(tx)
	})
}

// readFormat refuses a format that is newer than this release's, or that lacks a bucket.
func (s *Store) readFormat() (found int, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if meta := tx.Bucket(metaBucket); meta != nil {
			found, _ = strconv.Atoi(string(meta.Get(formatKey))) // It stays 0 on an error.
		}
		if found < 1 {
			return s.Damaged("it names no format")
		}
		if found > format {
			return fmt.Errorf("%s has format %d, and this jackpot reads up to format %d: use a newer jackpot", s.path, found, format)
		}
		for _, name := range allBuckets {
			if wanted := found > 1 || !bytes.Equal(name, outlinesBucket); wanted != (tx.Bucket(name) != nil) {
				return s.Damaged(fmt.Sprintf("its bucket %q does not fit format %d", name, found))
			}
		}
		return nil
	})
	return found, err
}

// checkLogs makes sure that studies and logs come in pairs, and that no log has lost a block.
func (s *Store) checkLogs(tx *bolt.Tx) error {
	studies, logs := tx.Bucket(studiesBucket), tx.Bucket(logsBucket)
	unpaired := studies.Stats().KeyN
	err := logs.ForEachBucket(func(id []byte) error {
		unpaired--
		blocks, err := s.checkRecords(logs.Bucket(id))
		if err == nil && (studies.Get(id) == nil || blocks != logs.Bucket(id).Sequence()) {
			return s.Damaged("a part of a study is missing")
		}
		return err
	})
	if err == nil && unpaired != 0 {
		return s.Damaged("a study's history is missing")
	}
	return err
}

// checkFiles makes sure that no file is missing, and none has lost a chunk.
func (s *Store) checkFiles(tx *bolt.Tx) error {
	files := tx.Bucket(filesBucket)
	if uint64(files.Stats().KeyN) != files.Sequence() {
		return s.Damaged("a file is missing")
	}
	return files.ForEach(func(hash, entry []byte) error {
		blob, err := s.blobOf(hash, entry)
		for chunk := uint64(0); err == nil && int64(chunk)*chunkBytes < blob.Size; chunk++ {
			if tx.Bucket(blobsBucket).Get(keyOf(blob.number, chunk)) == nil {
				return s.Damaged("a part of a file is missing")
			}
		}
		return err
	})
}

func (s *Store) checkRecords(bucket *bolt.Bucket) (count uint64, err error) {
	err = bucket.ForEach(func(key, value []byte) error {
		count++
		_, err := s.payloadOf(key, value)
		return err
	})
	return count, err
}
