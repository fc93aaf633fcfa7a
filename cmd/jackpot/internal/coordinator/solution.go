package coordinator

import (
	"bytes"
	"context"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Files names where to write what belongs to a study's best. An empty path asks for nothing.
type Files struct {
	Solution  string
	Incumbent string
	// Unconfirmed asks for the files of the unconfirmed pull instead.
	Unconfirmed bool
	// Rank, where it is above 1, asks for those of that runner-up.
	Rank int
	// Log gets what the pull printed, where it is set.
	Log *bytes.Buffer
}

// Pull is the pull whose files are meant, or nil.
func (f Files) Pull(study *jackpotv1.Study) *jackpotv1.Best {
	if f.Unconfirmed {
		return study.GetStatus().GetUnconfirmed().GetPull()
	}
	return wording.AtRank(study.GetStatus(), max(1, f.Rank))
}

// Answer is the hash of the best solution, or else of a proof's output. It is empty without either.
func Answer(study *jackpotv1.Study) string {
	if best := study.GetStatus().GetBest(); best != nil {
		return best.GetSolutionSha256()
	}
	return study.GetStatus().GetAnswerSha256()
}

// Save writes those of the files that the study has. A best that is beaten meanwhile loses its
// files, so it returns the state of the study that the written ones belong to.
func (c *Connection) Save(ctx context.Context, study *jackpotv1.Study, files Files) (*jackpotv1.Study, error) {
	for {
		// The solution comes last, since it may go to a pipe, where it cannot be taken back.
		pull, solution := files.Pull(study), Answer(study)
		if files.Unconfirmed || files.Rank > 1 {
			solution = pull.GetSolutionSha256()
		}
		err := c.saveFile(ctx, pull.GetGiven().GetSolutionSha256(), files.Incumbent)
		if log := files.Log; err == nil && log != nil {
			if log.Reset(); pull.GetLogSha256() != "" {
				err = c.Download(ctx, pull.GetLogSha256(), log)
			}
		}
		if err == nil {
			err = c.saveFile(ctx, solution, files.Solution)
		}
		if status.Code(err) != codes.NotFound {
			return study, err
		}
		newer, getErr := c.Refresh(ctx, study)
		if getErr != nil {
			return study, getErr
		}
		if now := files.Pull(newer); now.GetSeed() == pull.GetSeed() && now.GetValue() == pull.GetValue() && now.GetLogSha256() == pull.GetLogSha256() {
			return study, err
		}
		study = newer
	}
}

func (c *Connection) saveFile(ctx context.Context, hash, path string) error {
	if hash == "" || path == "" {
		return nil
	}
	return output.Write(path, func(w io.Writer) error { return c.Download(ctx, hash, w) })
}
