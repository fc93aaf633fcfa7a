package pull

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// ranked is one of the best distinct solutions. Solution is nil for one that the coordinator has.
type ranked struct {
	Confirmed
	fingerprint uint64
}

// ToBeat is the value past which a confirmed solution is wanted: the best, or where the study keeps
// several, the last of them once there are that many.
func (r *Results) ToBeat() (float64, bool) {
	switch {
	case r.keep <= 1:
		return r.best, r.hasBest
	case len(r.ranking) < r.keep:
		return 0, false
	default:
		return r.ranking[r.keep-1].Value, true
	}
}

func (r *Results) isWanted(value float64) bool {
	toBeat, isSet := r.ToBeat()
	return !isSet || spec.Better(r.goal, value, toBeat)
}

// resetRanking leaves only what the lease has told.
func (r *Results) resetRanking() {
	for _, entry := range r.ranking {
		entry.Solution.Remove()
	}
	told := r.lease.GetRanking()
	r.keep, r.ranking = int(told.GetSize()), make([]ranked, min(len(told.GetValues()), len(told.GetFingerprints())))
	for i := range r.ranking {
		r.ranking[i] = ranked{Confirmed{Value: told.GetValues()[i]}, told.GetFingerprints()[i]}
	}
}

// rank takes the solution of the last pull. It returns that with its log, or nil where the same
// content is known with as good a value.
func (r *Results) rank(value float64, solution *Solution) *Solution {
	fingerprint := solution.fingerprint()
	place := sort.Search(len(r.ranking), func(i int) bool { return spec.Better(r.goal, value, r.ranking[i].Value) })
	dropped := slices.IndexFunc(r.ranking, func(entry ranked) bool { return entry.fingerprint == fingerprint })
	if dropped < 0 && len(r.ranking) >= r.keep {
		dropped = len(r.ranking) - 1
	}
	if dropped >= 0 && dropped < place {
		solution.Remove()
		return nil
	}
	if dropped >= 0 {
		r.ranking[dropped].Solution.Remove()
		r.ranking = slices.Delete(r.ranking, dropped, dropped+1)
	}
	solution = r.withLog(solution)
	r.ranking = slices.Insert(r.ranking, place, ranked{Confirmed{Value: value, Solution: solution, Offset: r.Count() - 1}, fingerprint})
	return solution
}

// Kept lists the batch's solutions that are among the best distinct ones, the best first. One may be
// Results.Solution. It is empty where the study keeps only the best.
func (r *Results) Kept() (kept []Confirmed) {
	for _, entry := range r.ranking {
		if entry.Solution != nil {
			kept = append(kept, entry.Confirmed)
		}
	}
	return kept
}

// fingerprint is as in jackpotv1.Ranking.
func (s *Solution) fingerprint() uint64 {
	sum := sha256.Sum256(s.Content)
	if s.Path != "" {
		// The upload meets any error again.
		if file, err := s.Open(); err == nil {
			defer file.Close()
			hash := sha256.New()
			_, _ = io.Copy(hash, file)
			sum = [sha256.Size]byte(hash.Sum(nil))
		}
	}
	return binary.BigEndian.Uint64(sum[:])
}
