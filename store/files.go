package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	bolt "go.etcd.io/bbolt"
)

const (
	chunkBytes = 256 << 10
	// An upload is written in transactions of this size, between which results are committed.
	writeBytes = 16 * chunkBytes
)

// ErrNoFile says that no file has a hash.
var ErrNoFile = errors.New("the file is not in the store")

// Blob is stored content that becomes a file once a batch names it.
type Blob struct {
	Hash   string
	Size   int64
	number uint64
}

// Hash is the name of a file with that content.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// WriteBlob stores a stream of any length in bounded memory. Pass the blob to NameBlob or DropBlob.
func (s *Store) WriteBlob(content io.Reader) (Blob, error) {
	var blob Blob
	var part bytes.Buffer
	hash := sha256.New()
	for more := true; more; {
		part.Reset()
		length, err := part.ReadFrom(io.LimitReader(content, writeBytes))
		if err == nil {
			_, _ = hash.Write(part.Bytes()) // Writing to a hash never fails.
			err = s.extend(&blob, part.Bytes())
		}
		if err != nil {
			_ = s.update(func(tx *bolt.Tx) error { return dropChunks(tx, blob.number) }) // The next Open drops what is left.
			return Blob{}, err
		}
		more = length == writeBytes
	}
	blob.Hash = hex.EncodeToString(hash.Sum(nil))
	return blob, nil
}

func (s *Store) extend(blob *Blob, content []byte) error {
	longer := *blob
	err := s.update(func(tx *bolt.Tx) error { return longer.write(tx, content) })
	if err == nil {
		*blob = longer
	}
	return err
}

func (b *Blob) write(tx *bolt.Tx, content []byte) (err error) {
	blobs := tx.Bucket(blobsBucket)
	blobs.FillPercent = 1
	if b.number == 0 {
		if b.number, err = blobs.NextSequence(); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(content, chunkBytes) {
		payload := append(make([]byte, 0, len(chunk)+crc32.Size), chunk...)
		if err := put(blobs, keyOf(b.number, uint64(b.Size/chunkBytes)), payload); err != nil {
			return err
		}
		b.Size += int64(len(chunk))
	}
	return nil
}

// name makes the blob a file, or drops it where that file exists.
func (b *Blob) name(tx *bolt.Tx) error {
	files := tx.Bucket(filesBucket)
	if files.Get([]byte(b.Hash)) != nil {
		return dropChunks(tx, b.number)
	}
	return errors.Join(put(files, []byte(b.Hash), keyOf(b.number, uint64(b.Size))), files.SetSequence(files.Sequence()+1))
}

func dropChunks(tx *bolt.Tx, number uint64) error {
	blobs := tx.Bucket(blobsBucket)
	for chunk := uint64(0); blobs.Get(keyOf(number, chunk)) != nil; chunk++ {
		if err := blobs.Delete(keyOf(number, chunk)); err != nil {
			return err
		}
	}
	return nil
}

// NameBlob makes a blob the file of its hash.
func (b *Batch) NameBlob(blob Blob) { b.add(blob.name) }

// DropBlob frees a blob that was not named.
func (b *Batch) DropBlob(blob Blob) {
	if blob.number != 0 {
		b.add(func(tx *bolt.Tx) error { return dropChunks(tx, blob.number) })
	}
}

// PutFile stores a small file under its Hash.
func (b *Batch) PutFile(hash string, content []byte) {
	b.add(func(tx *bolt.Tx) error {
		blob := Blob{Hash: hash}
		if err := blob.write(tx, content); err != nil {
			return err
		}
		return blob.name(tx)
	})
}

// DeleteFile frees a file's space for reuse.
func (b *Batch) DeleteFile(hash string) {
	b.add(func(tx *bolt.Tx) error {
		files := tx.Bucket(filesBucket)
		entry := files.Get([]byte(hash))
		if entry == nil {
			return nil
		}
		return errors.Join(dropChunks(tx, binary.BigEndian.Uint64(entry)), files.Delete([]byte(hash)), files.SetSequence(files.Sequence()-1))
	})
}

func (s *Store) blobOf(hash, entry []byte) (Blob, error) {
	if entry == nil {
		return Blob{}, ErrNoFile
	}
	payload, err := s.payloadOf(hash, entry)
	if err != nil {
		return Blob{}, err
	}
	return Blob{Hash: string(hash), number: binary.BigEndian.Uint64(payload), Size: int64(binary.BigEndian.Uint64(payload[8:]))}, nil
}

// Files lists the stored files.
func (s *Store) Files() ([]Blob, error) {
	var files []Blob
	err := s.view(func(tx *bolt.Tx) error {
		return tx.Bucket(filesBucket).ForEach(func(hash, entry []byte) error {
			blob, err := s.blobOf(hash, entry)
			files = append(files, blob)
			return err
		})
	})
	return files, err
}

// ReadFile hands a file to a function, chunk by chunk. The function may keep them.
func (s *Store) ReadFile(hash string, take func(chunk []byte) error) error {
	for number, more := uint64(0), true; more; number++ {
		var chunk []byte
		err := s.view(func(tx *bolt.Tx) error {
			blob, err := s.blobOf([]byte(hash), tx.Bucket(filesBucket).Get([]byte(hash)))
			more = int64(number+1)*chunkBytes < blob.Size
			if err != nil || blob.Size == 0 {
				return err
			}
			key := keyOf(blob.number, number)
			payload, err := s.payloadOf(key, tx.Bucket(blobsBucket).Get(key))
			chunk = bytes.Clone(payload)
			return err
		})
		if err != nil {
			return err
		}
		if err := take(chunk); err != nil {
			return err
		}
	}
	return nil
}

// dropUnnamedBlobs frees what uploads left when the last coordinator died.
func (s *Store) dropUnnamedBlobs() error {
	files, err := s.Files()
	if err != nil {
		return err
	}
	named := map[uint64]bool{}
	for _, file := range files {
		named[file.number] = true
	}
	var batch Batch
	err = s.view(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(blobsBucket).Cursor()
		for key, _ := cursor.First(); key != nil; key, _ = cursor.Seek(keyOf(binary.BigEndian.Uint64(key) + 1)) {
			if number := binary.BigEndian.Uint64(key); !named[number] {
				batch.DropBlob(Blob{number: number})
			}
		}
		return nil
	})
	if err == nil {
		_ = s.Commit(&batch) // A full disk must not keep the store shut; the next Open tries again.
	}
	return err
}
