package server

import (
	"slices"

	"github.com/jackpot-search/jackpot/store"
)

const (
	sweepSeconds = 1.0
	// Uploads wait for a study to claim them until there has been none for this long.
	uploadSeconds = 600.0
)

// fileTable mirrors the store's files, the open round's changes included.
type fileTable struct {
	byHash map[string]*file
	// unheld are the only files that a sweep looks at.
	unheld     map[*file]bool
	lastUpload float64
	nextSweep  float64
}

type file struct {
	hash string
	size int64
	// content is set until a small file's round is stored.
	content   []byte
	unclaimed bool // it was uploaded for a study or a report that is still to come
	holders   int  // studies' outlines, and readers
}

func (c *coordinator) loadFiles() error {
	stored, err := c.store.Files()
	c.files = fileTable{byHash: map[string]*file{}, unheld: map[*file]bool{}, nextSweep: sweepSeconds}
	for _, blob := range stored {
		c.files.add(blob.Hash, blob.Size)
	}
	return err
}

func (t *fileTable) has(hash string) bool { return t.byHash[hash] != nil }

func (t *fileTable) add(hash string, size int64) *file {
	if !t.has(hash) {
		added := &file{hash: hash, size: size}
		t.byHash[hash], t.unheld[added] = added, true
	}
	return t.byHash[hash]
}

func (t *fileTable) addUpload(hash string, size int64, now float64) {
	t.add(hash, size).unclaimed, t.lastUpload = true, now
}

// claim leaves a file to live only as long as a study refers to it.
func (t *fileTable) claim(hash string) {
	if t.has(hash) {
		t.byHash[hash].unclaimed = false
	}
}

// exchange lets go of some files, and holds and returns those of the hashes that exist.
func (t *fileTable) exchange(release []*file, hashes []string) (held []*file) {
	for _, hash := range hashes {
		if file := t.byHash[hash]; file != nil {
			file.holders++
			delete(t.unheld, file)
			held = append(held, file)
		}
	}
	for _, file := range release {
		if file.holders--; file.holders == 0 {
			t.unheld[file] = true
		}
	}
	return held
}

func hashesOf(files []*file) []string {
	hashes := make([]string, len(files))
	for i, file := range files {
		hashes[i] = file.hash
	}
	return hashes
}

func (c *coordinator) putFile(hash string, content []byte) {
	if !c.files.has(hash) {
		added := c.files.add(hash, int64(len(content)))
		added.content, c.round.inline = content, append(c.round.inline, added)
		c.round.batch.PutFile(hash, content)
	}
}

// readFile hands over the file whose hash choose returns under the lock. It holds the file from
// that moment, so a better solution cannot sweep it away.
func (c *coordinator) readFile(choose func() (string, error), take func(chunk []byte) error) error {
	var read file
	var held []*file
	err := c.change(func() error {
		hash, err := choose()
		if err != nil {
			return err
		}
		if held = c.files.exchange(nil, []string{hash}); len(held) == 0 {
			return store.ErrNoFile
		}
		read = *held[0]
		return nil
	})
	if err != nil {
		return statusOf(err)
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.files.exchange(held, nil)
	}()
	if read.content != nil || read.size == 0 {
		return statusOf(take(read.content))
	}
	return statusOf(c.store.ReadFile(read.hash, take))
}

// sweepFiles deletes the files that nothing refers to, such as beaten solutions.
func (c *coordinator) sweepFiles() {
	c.files.nextSweep = c.now + sweepSeconds
	if c.offline && slices.ContainsFunc(c.names, func(name string) bool { return c.byName[name].dormant() }) {
		return // Its solutions are unknown. The next coordinator sweeps.
	}
	needed := map[string]bool{}
	for e := range c.loaded {
		for _, hash := range e.study.Solutions() {
			needed[hash] = true
		}
	}
	for file := range c.files.unheld {
		if awaited := file.unclaimed && c.now < c.files.lastUpload+uploadSeconds; !needed[file.hash] && !awaited {
			delete(c.files.byHash, file.hash)
			delete(c.files.unheld, file)
			c.round.batch.DeleteFile(file.hash)
		}
	}
}
