package store

import (
	"errors"
	"fmt"
	"hash/crc32"
	"iter"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

// A block holds about this many pulls or events at most, which bounds a reader's memory.
const blockEntries = 1 << 15

// ErrNoStudy says that a study was deleted.
var ErrNoStudy = errors.New("the study is not in the store")

// Batch is changes that are committed together, in order. The zero value is empty.
type Batch struct {
	changes []func(*bolt.Tx) error
	number  uint64 // given at the first attempt to commit it
}

// Empty reports whether there is nothing to commit.
func (b *Batch) Empty() bool { return len(b.changes) == 0 }

func (b *Batch) add(change func(*bolt.Tx) error) { b.changes = append(b.changes, change) }

// Permanent reports whether a write that failed with this error would fail however often it is tried.
func Permanent(err error) bool {
	return errors.Is(err, ErrLost) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNoStudy) || errors.Is(err, proto.Error)
}

// Commit stores all of a batch or none. After an error, such as a full disk, it can be tried again
// before any other batch.
func (s *Store) Commit(batch *Batch) error {
	if batch.Empty() {
		return nil
	}
	return s.update(func(tx *bolt.Tx) error {
		// Where only the last sync failed, as it can on a full network or copy-on-write file system,
		// bbolt reports an error and yet keeps the changes. They then need nothing but a sync.
		meta := tx.Bucket(metaBucket)
		if batch.number != 0 && batch.number == meta.Sequence() {
			return nil
		}
		batch.number = meta.Sequence() + 1
		return errors.Join(meta.SetSequence(batch.number), batch.apply(tx))
	})
}

func (b *Batch) apply(tx *bolt.Tx) error {
	for _, change := range b.changes {
		if err := change(tx); err != nil {
			return err
		}
	}
	return nil
}

func putMessage(bucket *bolt.Bucket, key []byte, message proto.Message) error {
	payload, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(make([]byte, 0, proto.Size(message)+crc32.Size), message)
	if err != nil {
		return err
	}
	return put(bucket, key, payload)
}

// PutStudy creates or replaces a study's record and outline. They must not change until the batch
// is committed.
func (b *Batch) PutStudy(record *storev1.Study, outline *storev1.Outline) {
	b.add(func(tx *bolt.Tx) error {
		if _, err := tx.Bucket(logsBucket).CreateBucketIfNotExists(keyOf(record.GetId())); err != nil {
			return err
		}
		return putStudy(tx, record, outline)
	})
}

func putStudy(tx *bolt.Tx, record *storev1.Study, outline *storev1.Outline) error {
	key := keyOf(record.GetId())
	return errors.Join(putMessage(tx.Bucket(studiesBucket), key, record), putMessage(tx.Bucket(outlinesBucket), key, outline))
}

// DeleteStudy removes a study's record, outline and log.
func (b *Batch) DeleteStudy(id uint64) {
	key := keyOf(id)
	b.add(func(tx *bolt.Tx) error {
		return errors.Join(tx.Bucket(studiesBucket).Delete(key), tx.Bucket(outlinesBucket).Delete(key), tx.Bucket(logsBucket).DeleteBucket(key))
	})
}

// Append adds events to a study's log. They must not change until the batch is committed.
func (b *Batch) Append(id uint64, events []*storev1.Event) {
	start, entries := 0, 0
	for i, event := range events {
		entries += 1 + len(event.GetClosed().GetOutcomes())
		if entries >= blockEntries || i == len(events)-1 {
			b.appendBlock(id, &storev1.Block{Events: events[start : i+1]})
			start, entries = i+1, 0
		}
	}
}

func (b *Batch) appendBlock(id uint64, block *storev1.Block) {
	b.add(func(tx *bolt.Tx) error {
		log := tx.Bucket(logsBucket).Bucket(keyOf(id))
		if log == nil {
			return ErrNoStudy
		}
		log.FillPercent = 1
		number, err := log.NextSequence()
		if err != nil {
			return err
		}
		return putMessage(log, keyOf(number-1), block)
	})
}

func (s *Store) unmarshal(key, value []byte, message proto.Message) error {
	payload, err := s.payloadOf(key, value)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(payload, message); err != nil {
		return s.Damaged(err)
	}
	return nil
}

// Study returns a study's record.
func (s *Store) Study(id uint64) (*storev1.Study, error) {
	record, key := &storev1.Study{}, keyOf(id)
	return record, s.view(func(tx *bolt.Tx) error {
		if tx.Bucket(outlinesBucket).Get(key) == nil {
			return ErrNoStudy
		}
		return s.unmarshal(key, tx.Bucket(studiesBucket).Get(key), record)
	})
}

// Log yields a study's blocks, which count from 0, from the given one to the last. An error ends it.
func (s *Store) Log(id, from uint64) iter.Seq2[*storev1.Block, error] {
	return func(yield func(*storev1.Block, error) bool) {
		for {
			blocks, err := s.readBlocks(id, from)
			if err != nil {
				yield(nil, fmt.Errorf("read the history: %w", err))
				return
			}
			for _, block := range blocks {
				if !yield(block, nil) {
					return
				}
			}
			if len(blocks) == 0 {
				return
			}
			from += uint64(len(blocks))
		}
	}
}

// readBlocks reads as many blocks as suit one short transaction.
func (s *Store) readBlocks(id, from uint64) (blocks []*storev1.Block, err error) {
	const enoughBytes = 64 << 10
	err = s.view(func(tx *bolt.Tx) error {
		log := tx.Bucket(logsBucket).Bucket(keyOf(id))
		if log == nil {
			return ErrNoStudy
		}
		cursor := log.Cursor()
		_, value := cursor.Seek(keyOf(from))
		for read, number := 0, from; number < log.Sequence() && read < enoughBytes; number++ {
			blocks = append(blocks, &storev1.Block{})
			if err := s.unmarshal(keyOf(number), value, blocks[len(blocks)-1]); err != nil {
				return err
			}
			read += len(value)
			_, value = cursor.Next()
		}
		return nil
	})
	return blocks, err
}
