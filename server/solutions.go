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

// takeFrom leaves only the hash in the files that came inline.
func (c contentsByHash) takeFrom(files []*jackpotv1.Solution) error {
	for _, file := range files {
		if inline, isInline := file.GetSource().(*jackpotv1.Solution_Content); isInline {
			if len(inline.Content) > spec.MaxInlineBytes {
				return invalid("a solution of more than %d bytes goes through UploadFile", spec.MaxInlineBytes)
			}
			file.Source = &jackpotv1.Solution_Sha256{Sha256: c.add(inline.Content)}
		}
	}
	return nil
}

// appendFiles adds a solution and its log, where they are set.
func appendFiles(files []*jackpotv1.Solution, solution *jackpotv1.Solution) []*jackpotv1.Solution {
	for _, file := range [...]*jackpotv1.Solution{solution, solution.GetLog()} {
		if file != nil {
			files = append(files, file)
		}
	}
	return files
}

// filesOf lists a report's solutions and their logs.
func filesOf(report *jackpotv1.Report) []*jackpotv1.Solution {
	files := appendFiles(appendFiles(nil, report.GetSolution()), report.GetDoubt().GetOutput())
	for _, kept := range report.GetKept() {
		files = appendFiles(files, kept.GetSolution())
	}
	return files
}

// withSolutions hands results to a study, which is nil where none awaits them. Those of their
// solutions that the study keeps are stored in the same commit. An empty hash is no solution.
func (c *coordinator) withSolutions(awaiting *study.Study, contents contentsByHash, take func() error, files []*jackpotv1.Solution) error {
	for _, file := range files {
		hash := file.GetSha256()
		if _, inline := contents[hash]; awaiting != nil && hash != "" && !inline && !c.files.has(hash) {
			return status.Errorf(codes.Aborted, "the solution %s is not in the store: upload it, and report again", hash)
		}
	}
	if err := take(); err != nil {
		return invalid("%v", err)
	}
	for _, file := range files {
		hash := file.GetSha256()
		if content, inline := contents[hash]; !inline {
			c.files.claim(hash)
		} else if awaiting != nil && !c.files.has(hash) && awaiting.Keeps(hash) {
			c.putFile(hash, content)
		}
	}
	return nil
}
