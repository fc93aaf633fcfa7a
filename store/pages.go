package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"

	"golang.org/x/sys/unix"
)

// The layout of bbolt's file, version 2.
const (
	pageHeaderBytes, elementBytes, bucketHeaderBytes = 16, 16, 16
	branchPage, leafPage, freelistPage               = 0x01, 0x02, 0x10
	bucketElement                                    = 0x01
	// Offsets in a meta page.
	pageSizeAt, rootAt, freelistAt, pageCountAt, commitAt, metaChecksumAt, metaBytes = 24, 32, 48, 56, 64, 72, 80
)

var native = binary.NativeEndian

// checkUnopened is checkPages for a file that another process may be writing.
func (s *Store) checkUnopened(whole bool) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return fmt.Errorf("%s %w", s.path, ErrInUse)
	}
	return s.checkPages(whole)
}

// checkPages verifies the structure of the file before bbolt follows it. bbolt would take an empty
// file for a new one, answer a bad header by silently dropping the last commit, and meet a bad
// pointer with an endless loop or, in its own check, a fault that cannot be caught. Unless whole
// is set, it skips the studies' records and logs and the files' contents, which are the bulk.
func (s *Store) checkPages(whole bool) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return s.Damaged(errTruncated)
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("map %s: %w", s.path, err)
	}
	// An offset that leads out of bounds panics, which catchDamage reports as damage too.
	return errors.Join(s.catchDamage(func() error {
		if err := (&pageWalk{data: data, whole: whole}).all(); err != nil {
			return s.Damaged(err)
		}
		return nil
	}), unix.Munmap(data))
}

var (
	errTruncated = errors.New("it is truncated")
	errStructure = errors.New("its pages do not fit together")
)

// pageWalk accounts for every page exactly once: as a header, as free, or in the tree.
type pageWalk struct {
	data     []byte
	whole    bool
	pageSize uint64
	seen     []bool
	unseen   uint64
}

func (w *pageWalk) all() error {
	var newest []byte
	for range 2 {
		if uint64(len(w.data)) < w.pageSize+metaBytes {
			return errTruncated
		}
		meta, hash := w.data[w.pageSize:], fnv.New64a()
		_, _ = hash.Write(meta[pageHeaderBytes:metaChecksumAt]) // Writing to a hash never fails.
		if hash.Sum64() != native.Uint64(meta[metaChecksumAt:]) {
			return errors.New("a header fails its checksum")
		}
		if newest == nil || native.Uint64(meta[commitAt:]) > native.Uint64(newest[commitAt:]) {
			newest = meta
		}
		w.pageSize = uint64(native.Uint32(meta[pageSizeAt:]))
	}
	w.unseen = native.Uint64(newest[pageCountAt:])
	if uint64(len(w.data)) < w.unseen*w.pageSize {
		return errTruncated
	}
	w.seen = make([]bool, w.unseen)
	fits := w.mark(0) && w.mark(1) && w.freelist(native.Uint64(newest[freelistAt:])) && w.subtree(native.Uint64(newest[rootAt:]), nil)
	if !fits || w.whole && w.unseen != 0 {
		return errStructure
	}
	return nil
}

func (w *pageWalk) mark(id uint64) bool {
	if id >= uint64(len(w.seen)) || w.seen[id] {
		return false
	}
	w.seen[id] = true
	w.unseen--
	return true
}

// page returns a page with its overflow pages, or nil.
func (w *pageWalk) page(id uint64) []byte {
	if !w.mark(id) || native.Uint64(w.data[id*w.pageSize:]) != id {
		return nil
	}
	end := id + 1 + uint64(native.Uint32(w.data[id*w.pageSize+12:]))
	for overflow := id + 1; overflow < end; overflow++ {
		if !w.mark(overflow) {
			return nil
		}
	}
	return w.data[id*w.pageSize : end*w.pageSize : end*w.pageSize]
}

func kindAndCount(page []byte) (kind uint16, count uint64) {
	return native.Uint16(page[8:]), uint64(native.Uint16(page[10:]))
}

func (w *pageWalk) freelist(id uint64) bool {
	page := w.page(id)
	if page == nil {
		return false
	}
	kind, count := kindAndCount(page)
	ids := page[pageHeaderBytes:]
	if count == 0xffff {
		count, ids = native.Uint64(ids), ids[8:]
	}
	for i := range count {
		if !w.mark(native.Uint64(ids[8*i:])) {
			return false
		}
	}
	return kind == freelistPage
}

func (w *pageWalk) subtree(id uint64, firstKey []byte) bool {
	page := w.page(id)
	return page != nil && w.node(page, firstKey)
}

// node checks a branch or a leaf. Its parent, if any, names its first key.
func (w *pageWalk) node(page, firstKey []byte) bool {
	kind, count := kindAndCount(page)
	for i := range count {
		element := page[pageHeaderBytes+i*elementBytes:]
		var key []byte
		switch kind {
		case branchPage:
			key = element[native.Uint32(element):][:native.Uint32(element[4:])]
			if !w.subtree(native.Uint64(element[8:]), key) {
				return false
			}
		case leafPage:
			entry, keyBytes := element[native.Uint32(element[4:]):], native.Uint32(element[8:])
			key = entry[:keyBytes]
			if value := entry[keyBytes:][:native.Uint32(element[12:])]; native.Uint32(element)&bucketElement != 0 && !w.bucket(key, value) {
				return false
			}
		}
		if i == 0 && firstKey != nil && !bytes.Equal(key, firstKey) {
			return false
		}
	}
	return kind == leafPage || kind == branchPage && count > 0
}

func (w *pageWalk) bucket(name, value []byte) bool {
	if !w.whole && (bytes.Equal(name, studiesBucket) || bytes.Equal(name, logsBucket) || bytes.Equal(name, blobsBucket)) {
		return true
	}
	if root := native.Uint64(value); root != 0 {
		return w.subtree(root, nil)
	}
	return w.node(value[bucketHeaderBytes:len(value):len(value)], nil)
}
