package server

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/store"
)

const (
	sweepSeconds = 1.0
	// Uploads wait for a study to claim them until there has been none for this long.
	uploadSeconds = 600.0
)

// fileTable mirrors the store's files, the open round's changes included.
type fileTable struct {
	byHash     map[string]*file
	lastUpload float64
	nextSweep  float64
}

type file struct {
	size      int64
	unclaimed bool // it was uploaded for a study or a report that is still to come
	readers   int
}

func (c *coordinator) loadFiles() error {
	stored, err := c.store.Files()
	c.files = fileTable{byHash: map[string]*file{}, nextSweep: sweepSeconds}
	for _, blob := range stored {
		c.files.byHash[blob.Hash] = &file{size: blob.Size}
	}
	return err
}

func (t *fileTable) has(hash string) bool { return t.byHash[hash] != nil }

func (t *fileTable) addUpload(hash string, size int64, now float64) {
	if !t.has(hash) {
		t.byHash[hash] = &file{size: size}
	}
	t.byHash[hash].unclaimed, t.lastUpload = true, now
}

// claim leaves a file to live only as long as a study refers to it.
func (t *fileTable) claim(hash string) {
	if t.has(hash) {
		t.byHash[hash].unclaimed = false
	}
}

func (c *coordinator) putFile(hash string, content []byte) {
	if !c.files.has(hash) {
		c.files.byHash[hash] = &file{size: int64(len(content))}
		c.round.batch.PutFile(hash, content)
	}
}

// sweepFiles deletes the files that nothing refers to, such as beaten solutions.
func (c *coordinator) sweepFiles() {
	c.files.nextSweep = c.now + sweepSeconds
	needed := map[string]bool{}
	for _, e := range c.byID {
		for _, input := range e.record.GetSpec().GetFiles() {
			needed[input.GetSha256()] = true
		}
		for _, hash := range e.solutions() {
			needed[hash] = true
		}
	}
	for hash, file := range c.files.byHash {
		awaited := file.unclaimed && c.now < c.files.lastUpload+uploadSeconds
		if !needed[hash] && !awaited && file.readers == 0 {
			delete(c.files.byHash, hash)
			c.round.batch.DeleteFile(hash)
		}
	}
}

// solution is a reported solution with its hash, which is empty where there is none.
type solution struct {
	hash    string
	content []byte
	inline  bool
}

// solutionOf hashes an inline solution, so call it outside the lock.
func solutionOf(reported *jackpotv1.Solution) (solution, error) {
	content, inline := reported.GetSource().(*jackpotv1.Solution_Content)
	if !inline {
		return solution{hash: reported.GetSha256()}, nil
	}
	if len(content.Content) > spec.MaxInlineBytes {
		return solution{}, invalid("a solution of more than %d bytes goes through UploadFile", spec.MaxInlineBytes)
	}
	return solution{hash: store.Hash(content.Content), content: content.Content, inline: true}, nil
}

// withSolution runs a report, and stores its solution in the same commit where that is kept.
func (c *coordinator) withSolution(reported solution, report func(hash string) (keep bool, err error)) error {
	if !reported.inline && reported.hash != "" && !c.files.has(reported.hash) {
		return status.Errorf(codes.Aborted, "the solution %s is not in the store: upload it, and report again", reported.hash)
	}
	keep, err := report(reported.hash)
	if err != nil {
		return invalid("%v", err)
	}
	if !reported.inline {
		c.files.claim(reported.hash)
	} else if keep {
		c.putFile(reported.hash, reported.content)
	}
	return nil
}
