package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os"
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

// unseal returns the payload of a stored value. It lives as long as the transaction.
func (s *Store) unseal(key, value []byte) ([]byte, error) {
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

// guard turns the panics and memory faults with which bbolt meets a damaged file into errors.
func (s *Store) guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = s.Damaged(cause)
		}
	}()
	return use()
}

// checkHeaders reads bbolt's two meta pages. bbolt itself would take an empty file for a new one,
// and answer a bad header by silently dropping the last commit.
func (s *Store) checkHeaders() error {
	const start, pageSizeAt, pagesAt, checksumAt, length = 16, 8, 40, 56, 64
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	var pageSize, pages uint64
	for range 2 {
		header, hash := make([]byte, length), fnv.New64a()
		if _, err := file.ReadAt(header, int64(pageSize)+start); err != nil {
			return s.Damaged("it is truncated")
		}
		_, _ = hash.Write(header[:checksumAt]) // A hash takes every write.
		if hash.Sum64() != binary.NativeEndian.Uint64(header[checksumAt:]) {
			return s.Damaged("a header fails its checksum")
		}
		pageSize = uint64(binary.NativeEndian.Uint32(header[pageSizeAt:]))
		pages = max(pages, binary.NativeEndian.Uint64(header[pagesAt:]))
	}
	info, err := file.Stat()
	if err == nil && uint64(info.Size()) < pages*pageSize {
		return s.Damaged("it is truncated")
	}
	return err
}

// check verifies the format, every record, and last bbolt's own structure, whose check runs
// where a fault cannot be caught.
func (s *Store) check(blobsToo bool) error {
	return s.view(func(tx *bolt.Tx) error {
		for _, check := range []func(*bolt.Tx) error{s.checkFormat, s.checkLogs} {
			if err := check(tx); err != nil {
				return err
			}
		}
		sealed := [][]byte{studiesBucket, filesBucket}
		if blobsToo {
			sealed = append(sealed, blobsBucket)
		}
		for _, name := range sealed {
			if _, err := s.checkRecords(tx.Bucket(name)); err != nil {
				return err
			}
		}
		tx.Bucket(blobsBucket).Stats() // Touches the pages that were skipped.
		var fault error
		for err := range tx.Check() {
			fault = s.Damaged(err)
		}
		return fault
	})
}

func (s *Store) checkFormat(tx *bolt.Tx) error {
	if meta := tx.Bucket(metaBucket); meta != nil {
		found, err := strconv.Atoi(string(meta.Get(formatKey)))
		if err != nil || found < 1 {
			return s.Damaged("it names no format")
		}
		if found > format {
			return fmt.Errorf("%s has format %d, and this jackpot reads up to format %d: use a newer jackpot", s.path, found, format)
		}
	}
	for _, name := range allBuckets {
		if tx.Bucket(name) == nil {
			return s.Damaged(fmt.Sprintf("it has no bucket %q", name))
		}
	}
	return nil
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

func (s *Store) checkRecords(bucket *bolt.Bucket) (count uint64, err error) {
	err = bucket.ForEach(func(key, value []byte) error {
		count++
		_, err := s.unseal(key, value)
		return err
	})
	return count, err
}
