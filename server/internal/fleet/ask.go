package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// ask is an open lease from Ask. Each has a holder of its own. One that has expired stays, since a
// late Tell needs its age.
type ask struct {
	id             *jackpotv1.LeaseID
	since, expires float64
}

// is accepts nil. The instances of a set share holders, and number their leases alike.
func (a *ask) is(lease *study.Lease) bool {
	return a != nil && a.id.GetStudy() == lease.Study && a.id.GetNumber() == lease.Number
}

func asker(holder uint64) *study.Worker {
	return &study.Worker{ID: holder, Name: "ask and tell", External: true}
}

func (f *Fleet) trackAsk(lease *study.Lease) {
	tracked := f.asks[lease.Holder]
	if !tracked.is(lease) {
		tracked = &ask{id: idOf(lease), since: f.now}
		f.asks[lease.Holder] = tracked
	}
	tracked.expires = f.now + lease.AskSeconds
}

// Ask leases pulls to a program, or returns nil where there are none just now. While a lease is
// open, the same request id gets the same one.
func (f *Fleet) Ask(id uint64, requestID string, maxPulls int, leaseSeconds float64) *study.Lease {
	m, holder := f.studies[id], holderOf(fmt.Sprint(id, " ", requestID))
	if earlier := f.asks[holder]; earlier != nil {
		if _, lease := f.find(earlier.id, holder); lease != nil && !lease.Lost() {
			return lease
		}
	}
	if !f.serves(m) {
		return nil
	}
	f.touch(m)
	m.Asked(f.now)
	lease := m.Grant(f.now, study.Offer{Worker: asker(holder), FleetSlots: m.LeaseCount() + 1, MaxPulls: maxPulls, AskSeconds: leaseSeconds})
	if lease != nil {
		m = f.studies[lease.Study]
		m.Start(f.now, lease)
		f.touch(m)
		f.trackAsk(lease)
	}
	return lease
}

// Asked returns a holder's open lease from Ask, or nil, and the seconds since it was asked for.
func (f *Fleet) Asked(id *jackpotv1.LeaseID, holder uint64) (lease *study.Lease, age float64) {
	if _, lease = f.find(id, holder); lease == nil || lease.AskSeconds == 0 {
		return nil, 0
	}
	if tracked := f.asks[holder]; tracked.is(lease) {
		return lease, f.now - tracked.since
	}
	return lease, lease.AskSeconds
}

// Renew keeps a lease that Asked returned open for another term.
func (f *Fleet) Renew(lease *study.Lease) {
	if m := f.studies[lease.Study]; lease.Lost() {
		m.Reclaim(lease)
		m.Start(f.now, lease)
		f.touch(m)
	}
	f.trackAsk(lease)
}

// Tell closes a lease that Asked returned, as Report does for a stream.
func (f *Fleet) Tell(lease *study.Lease, report *jackpotv1.Report, solution string) error {
	m := f.studies[lease.Study]
	f.touch(m)
	m.Asked(f.now)
	_, err := m.Report(f.now, asker(lease.Holder), lease, report, solution)
	if err == nil {
		f.untrackAsk(lease)
	}
	return err
}

// untrackAsk leaves alone a later lease of the same request id.
func (f *Fleet) untrackAsk(lease *study.Lease) {
	if f.asks[lease.Holder].is(lease) {
		delete(f.asks, lease.Holder)
	}
}

func (f *Fleet) expireAsks() {
	var overdue []*study.Lease
	for holder, tracked := range f.asks {
		if _, lease := f.find(tracked.id, holder); lease == nil {
			delete(f.asks, holder)
		} else if f.now >= tracked.expires {
			overdue = append(overdue, lease)
		}
	}
	slices.SortFunc(overdue, func(a, b *study.Lease) int { return cmp.Compare(a.Number, b.Number) })
	for _, lease := range overdue {
		f.asks[lease.Holder].expires = math.Inf(1)
		if m := f.studies[lease.Study]; m.Lease(lease.Number) != nil { // An earlier loss may have ended the study.
			m.Lose(f.now, lease, true)
			f.touch(m)
		}
	}
}
