package server

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

// contentsByHash holds the solutions that came inside one message.
type contentsByHash map[string][]byte

func (c contentsByHash) add(content []byte) (hash string) {
	hash = store.Hash(content)
	c[hash] = content
	return hash
}

// takeFrom leaves only the hash in a solution that came inline.
func (c contentsByHash) takeFrom(solution *jackpotv1.Solution) error {
	inline, isInline := solution.GetSource().(*jackpotv1.Solution_Content)
	if !isInline {
		return nil
	}
	if len(inline.Content) > spec.MaxInlineBytes {
		return invalid("a solution of more than %d bytes goes through UploadFile", spec.MaxInlineBytes)
	}
	solution.Source = &jackpotv1.Solution_Sha256{Sha256: c.add(inline.Content)}
	return nil
}

// withSolutions hands results to a study, which is nil where none awaits them. Those of their
// solutions that the study keeps are stored in the same commit. An empty hash is no solution.
func (c *coordinator) withSolutions(awaiting *study.Study, contents contentsByHash, take func() error, hashes ...string) error {
	for _, hash := range hashes {
		if _, inline := contents[hash]; awaiting != nil && hash != "" && !inline && !c.files.has(hash) {
			return status.Errorf(codes.Aborted, "the solution %s is not in the store: upload it, and report again", hash)
		}
	}
	if err := take(); err != nil {
		return invalid("%v", err)
	}
	for _, hash := range hashes {
		if content, inline := contents[hash]; !inline {
			c.files.claim(hash)
		} else if awaiting != nil && awaiting.Keeps(hash) {
			c.putFile(hash, content)
		}
	}
	return nil
}
