package study

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

// An instance of a set mostly runs on one worker, so it cannot tell a broken worker by comparison,
// and a broken one would go through a whole set in no time. So a worker that has never given the set
// a value leaves an instance to another after one quick pull without one.

// A worker is set aside once others have had values on this many instances where it had none.
const maxStrikes = 3

// reputations is what a set knows of its workers, by id.
type reputations struct {
	valued  map[uint64]bool
	strikes map[uint64]*streak
}

func (r *reputations) distrusts(worker *Worker, instance *Study) bool {
	if worker.External || r.valued[worker.ID] {
		return false
	}
	now, strikes := instance.workers.now, r.strikes[worker.ID]
	waits := len(instance.emptyFrom) == 1 && instance.emptyFrom[0].ID == worker.ID && now < instance.workers.servedAt+comparisonWaitSeconds
	return (waits || strikes != nil && now < strikes.barredUntil) && instance.workers.countSuiting(instance.needs) > 1
}

// staysEmpty reports whether a worker that its set has set aside gave no value at its next try either.
func (s *Study) staysEmpty(worker *Worker, values []float64) bool {
	if s.siblings == nil || s.siblings.valued[worker.ID] || len(values) == 0 || slices.ContainsFunc(values, spec.CheckValue) {
		return false
	}
	strikes := s.siblings.strikes[worker.ID]
	if strikes == nil || strikes.barredUntil == 0 {
		return false
	}
	strikes.extend(1, maxStrikes, s.workers.now)
	return s.siblings.distrusts(worker, s)
}

// noteReputation follows a report to an instance of a set.
func (s *Study) noteReputation(worker *Worker, a *arm, results *storev1.Closed) {
	r, seconds := s.siblings, results.GetSeconds()
	switch {
	case r == nil || worker.External || len(seconds) == 0:
	case slices.ContainsFunc(results.GetValues(), spec.CheckValue):
		r.valued[worker.ID] = true
		for _, other := range s.emptyFrom {
			s.strike(other, a)
		}
		s.emptyFrom = nil
	case len(s.emptyFrom) > 0 && s.emptyFrom[0].ID != worker.ID: // A second worker agrees.
		s.emptyFrom, s.isHard = nil, true
	case !s.isHard && s.Best() == nil && !r.valued[worker.ID] && seconds[0] < 1 && s.workers.countSuiting(s.needs) > 1:
		s.emptyFrom = []*Worker{worker}
	}
}

func (s *Study) strike(worker *Worker, a *arm) {
	r := s.siblings
	if r.valued[worker.ID] {
		return
	}
	if r.strikes[worker.ID] == nil {
		r.strikes[worker.ID] = &streak{}
	}
	strikes := r.strikes[worker.ID]
	if strikes.extend(1, maxStrikes, s.workers.now); strikes.barredUntil == 0 {
		return
	}
	s.complain(worker, a.number, "no values", fmt.Sprintf("this worker gave no value on %d instances where others did, so it is set aside; is the solver missing here?", maxStrikes))
	if h := s.workers.health[worker.ID]; h != nil {
		for _, family := range slices.Sorted(maps.Keys(h.blanks)) {
			s.refund(h.blanks[family])
		}
	}
}
