package study

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// ranking is the best distinct solutions of a study that keeps several, with at most one of each pull.
// That of a running pull pushes none of an ended pull out, since it may yet be replaced by a
// solution that is already here.
type ranking struct {
	size    int
	entries []*storev1.Ranked // the best first, and among equals the oldest
	// forLeases describes the entries of ended pulls. It is made when a lease needs it.
	forLeases *jackpotv1.Ranking
}

// placeFor is where a solution would enter the ranking, or -1.
func (in *instance) placeFor(ranked *storev1.Ranked) int {
	pull, place, ahead := ranked.GetPull(), 0, 0
	for _, entry := range in.ranking.entries {
		other := entry.GetPull()
		if in.payoffOf(other) < in.payoffOf(pull) {
			break
		}
		if entry.GetRunning() && !ranked.GetRunning() {
			place++
			continue
		}
		if other.GetSolutionSha256() == pull.GetSolutionSha256() || other.GetSeed() == pull.GetSeed() {
			return -1
		}
		place, ahead = place+1, ahead+1
	}
	if ahead >= in.ranking.size {
		return -1
	}
	return place
}

func (in *instance) applyRanked(ranked *storev1.Ranked) error {
	pull, place := ranked.GetPull(), in.placeFor(ranked)
	if pull == nil || !spec.CheckValue(pull.GetValue()) || place < 0 {
		return errors.New("a kept solution has no place among the others")
	}
	in.ranking.entries = slices.DeleteFunc(slices.Insert(in.ranking.entries, place, ranked), func(entry *storev1.Ranked) bool {
		other := entry.GetPull()
		replaced := other.GetSeed() == pull.GetSeed() || !ranked.GetRunning() && other.GetSolutionSha256() == pull.GetSolutionSha256()
		return entry != ranked && replaced && in.payoffOf(other) <= in.payoffOf(pull)
	})
	in.ranking.trim()
	return nil
}

func (in *instance) applyUnranked(seed int32) {
	in.ranking.entries = slices.DeleteFunc(in.ranking.entries, func(entry *storev1.Ranked) bool { return entry.GetPull().GetSeed() == seed })
	in.ranking.forLeases = nil
}

// applyKeep changes the size. That is an event, so that a replay under a larger keep does not bring
// back solutions whose files are gone.
func (in *instance) applyKeep(size int) {
	switch in.ranking.size = size; {
	case size <= 1:
		in.ranking.entries = nil
	case len(in.ranking.entries) == 0 && in.confirmed != nil:
		in.ranking.entries = []*storev1.Ranked{{Pull: in.confirmed}}
	}
	in.ranking.trim()
}

func (r *ranking) trim() {
	all, ended := 0, 0
	r.forLeases, r.entries = nil, slices.DeleteFunc(r.entries, func(entry *storev1.Ranked) bool {
		if all++; entry.GetRunning() {
			return all > r.size
		}
		ended++
		return ended > r.size
	})
}

// runnersUp lists the kept solutions after the best.
func (in *instance) runnersUp() (pulls []*jackpotv1.Best) {
	seen := map[string]bool{in.confirmed.GetSolutionSha256(): true}
	for _, entry := range in.ranking.entries {
		if pull := entry.GetPull(); !seen[pull.GetSolutionSha256()] && len(seen) < in.ranking.size && pull.GetSeed() != in.confirmed.GetSeed() {
			seen[pull.GetSolutionSha256()], pulls = true, append(pulls, pull)
		}
	}
	return pulls
}

// Ranking tells a worker which solutions are wanted. It is nil where the study keeps only the best,
// and must not be changed.
func (s *stored) Ranking() *jackpotv1.Ranking {
	r := &s.instance.ranking
	if r.size <= 1 || r.forLeases != nil {
		return r.forLeases
	}
	r.forLeases = &jackpotv1.Ranking{Size: int32(r.size)}
	for _, entry := range r.entries {
		if hash := entry.GetPull().GetSolutionSha256(); !entry.GetRunning() {
			fingerprint, _ := strconv.ParseUint(hash[:min(len(hash), 16)], 16, 64) // A stored file's hash is in hex.
			r.forLeases.Values, r.forLeases.Fingerprints = append(r.forLeases.Values, entry.GetPull().GetValue()), append(r.forLeases.Fingerprints, fingerprint)
		}
	}
	return r.forLeases
}

// takeKeep makes the ranking as large as the spec says.
func (s *Study) takeKeep() {
	if keep := max(1, s.record.GetSpec().GetKeep()); int(keep) != s.instance.ranking.size {
		s.emit(&storev1.Event{Change: &storev1.Event_Keep{Keep: keep}})
	}
}

// rank keeps a confirmed solution where it is among the best distinct ones.
func (s *Study) rank(pull *jackpotv1.Best, running bool) {
	if s.instance.ranking.size <= 1 || pull.GetSolutionSha256() == "" {
		return
	}
	pull.Confirmed = true
	if ranked := (&storev1.Ranked{Pull: pull, Running: running}); s.instance.placeFor(ranked) >= 0 {
		s.emit(&storev1.Event{Change: &storev1.Event_Ranked{Ranked: ranked}})
	}
}

// unrank takes the kept solutions out that are no longer true of their pulls.
func (s *Study) unrank(outdated func(*storev1.Ranked) bool) {
	for {
		at := slices.IndexFunc(s.instance.ranking.entries, outdated)
		if at < 0 {
			return
		}
		s.emit(&storev1.Event{Change: &storev1.Event_Unranked{Unranked: s.instance.ranking.entries[at].GetPull().GetSeed()}})
	}
}

// unrankOutdone takes the confirmed values of consecutive pulls. A pull that has done better than its
// entry loses that, also where its better solution got no place because the study has it already.
func (s *Study) unrankOutdone(first int64, values []float64) {
	var seeds []int32
	s.unrank(func(entry *storev1.Ranked) bool {
		if !entry.GetRunning() {
			return false
		}
		if seeds == nil {
			seeds = s.seeds.Append(nil, first, len(values))
		}
		at := slices.Index(seeds, entry.GetPull().GetSeed())
		return at >= 0 && exceeds(s.sign*values[at], s.instance.payoffOf(entry.GetPull()))
	})
}

// rankAll offers the solutions of a report, given its confirmed values and the hash of Report.solution.
func (s *Study) rankAll(worker *Worker, lease *Lease, report *jackpotv1.Report, values []float64, solution string) {
	for _, kept := range report.GetKept() {
		at, hash, sent := int(kept.GetOffset()), kept.GetSolution().GetSha256(), kept.GetSolution()
		if sent == nil {
			hash, sent = solution, report.GetSolution()
		}
		if at >= 0 && at < len(values) && !math.IsNaN(values[at]) {
			s.rank(s.pullOf(worker, lease, at, values[at], hash, sent.GetLog()), false)
		}
	}
	s.unrankOutdone(lease.First, values)
}
