package fleet

import (
	"cmp"
	"slices"

	"github.com/jackpot-search/jackpot/server/study"
)

const (
	leastRoundTrip = 0.002
	// A lease is queued behind another only where waiting a round trip would idle the slot for more
	// than half a percent: each queued lease is a decision made on older results.
	quickInRoundTrips = 200
	maxQuickSeconds   = 10.0
	maxQueuedPerSlot  = 16

	// A study that could not use the fleet saves up at most this many seconds of all its slots.
	maxSavedSeconds = 10.0
	// Each open lease weighs a little, so that studies alternate before any time is known.
	leaseWeight = 0.001
)

// queueForDispatch puts a worker in line for the next dispatch.
func (f *Fleet) queueForDispatch(w *worker) {
	if !w.queued {
		w.queued = true
		f.needsDispatch = append(f.needsDispatch, w)
	}
}

// wake gives the idle workers another look, where any study has work.
func (f *Fleet) wake() {
	if len(f.idle) == 0 || !slices.ContainsFunc(f.running, (*fleetStudy).HasWork) {
		return
	}
	for _, w := range f.idle {
		w.idle = false
		f.queueForDispatch(w)
	}
	clear(f.idle)
	f.idle = f.idle[:0]
}

// dispatch fills free slots all over the fleet before it queues anything ahead, one lease a turn,
// so that a small budget is spread over the workers.
func (f *Fleet) dispatch() {
	if len(f.needsDispatch) == 0 {
		return
	}
	for _, w := range f.needsDispatch {
		f.sendWithheld(w)
	}
	needsDispatch := f.needsDispatch
	f.needsDispatch = nil
	for _, w := range needsDispatch {
		w.queued = false
	}
	needsDispatch = slices.DeleteFunc(needsDispatch, func(w *worker) bool { return w.link == nil || w.leaving })
	studiesWithWork := f.studiesWithWork()
	for pass, hasRoom := range []func(*worker) bool{(*worker).hasFreeSlot, (*worker).wantsAhead} {
		for turn := slices.Clone(needsDispatch); len(turn) > 0; {
			turn = slices.DeleteFunc(turn, func(w *worker) bool {
				return f.now < w.pausedUntil || w.withheld != nil || !hasRoom(w) || !f.grant(w, pass > 0, &studiesWithWork)
			})
		}
	}
	for _, w := range needsDispatch {
		if !w.idle && w.hasFreeSlot() {
			w.idle = true
			f.idle = append(f.idle, w)
		}
	}
	if len(f.idle) > 2*len(f.workers) {
		f.idle = slices.DeleteFunc(f.idle, func(w *worker) bool { return f.workers[w.ID] != w })
	}
}

// sendWithheld sends a lease that is told its length once it can start. Where it has waited so long
// that it would outlast the budget, the slots go to a new lease.
func (f *Fleet) sendWithheld(w *worker) {
	lease := w.withheld
	if lease == nil || !lease.Started() {
		return
	}
	if m := f.studies[lease.Study]; w.link != nil && !w.leaving && m.EndsInTime(&w.Worker, lease) {
		w.withheld = nil
		f.send(w, m, lease)
	} else {
		f.release(w, lease)
	}
}

// hasFreeSlot also lets in a lease that needs more slots than are free. It then waits first in
// the worker's line, so wide arms never starve.
func (w *worker) hasFreeSlot() bool {
	taken := 0
	for _, lease := range w.held {
		taken += lease.Slots
	}
	return taken < w.Slots
}

// wantsAhead reports whether the worker's quick leases would run out before more could arrive.
func (w *worker) wantsAhead() bool {
	roundTrip := max(w.roundTrip, leastRoundTrip)
	quickSeconds := min(quickInRoundTrips*roundTrip, maxQuickSeconds)
	quickSlots, queuedSlots, queuedSeconds := 0, 0, 0.0
	for _, lease := range w.held {
		quick := lease.Seconds > 0 && lease.Seconds < quickSeconds && !lease.Urgent
		switch {
		case lease.Started() && quick:
			quickSlots += lease.Slots
		case quick:
			queuedSlots += lease.Slots
			queuedSeconds += lease.Seconds * float64(lease.Slots)
		case !lease.Started():
			quickSlots -= lease.Slots // It will keep those slots for long.
		}
	}
	short := queuedSlots < quickSlots || queuedSeconds < 2*roundTrip*float64(quickSlots)
	return short && queuedSlots < maxQueuedPerSlot*quickSlots
}

func byShare(a, b *fleetStudy) int { return cmp.Compare(a.share, b.share) }

// studiesWithWork returns the studies with work, the one that has had the least compute first.
func (f *Fleet) studiesWithWork() []*fleetStudy {
	var withWork []*fleetStudy
	for _, m := range f.running {
		if m.Record().GetSet() != 0 { // Its set grants its leases.
			continue
		}
		if f.updateShare(m); m.HasWork() && f.serves(m) {
			withWork = append(withWork, m)
		}
	}
	slices.SortStableFunc(withWork, byShare)
	return withWork
}

func (f *Fleet) updateShare(m *fleetStudy) {
	used := m.Usage() + leaseWeight*float64(m.LeaseCount()+len(m.Active()))
	m.credit = max(m.credit, f.floor-maxSavedSeconds*float64(f.slots)-used)
	m.share = m.credit + used
}

// grant gives a worker one lease of the first study that has one for it, and keeps the order.
func (f *Fleet) grant(w *worker, ahead bool, studiesWithWork *[]*fleetStudy) bool {
	order := *studiesWithWork
	offer := study.Offer{Worker: &w.Worker, FleetSlots: max(1, f.slots/max(1, len(order))), Seconds: w.roundTrip / 2, Held: w.held, Ahead: ahead}
	for at, m := range order {
		lease := m.Grant(f.now, offer)
		f.touch(m)
		if lease == nil {
			continue
		}
		w.held = append(w.held, lease)
		f.startLeases(w)
		f.touch(f.studies[lease.Study])
		if lease.Told() && !lease.Started() {
			w.withheld = lease
		} else {
			f.send(w, f.studies[lease.Study], lease)
		}

		f.floor = m.share
		f.updateShare(m)
		order = slices.Delete(order, at, at+1)
		if m.HasWork() {
			at, _ = slices.BinarySearchFunc(order, m, byShare)
			order = slices.Insert(order, at, m)
		}
		*studiesWithWork = order
		return true
	}
	return false
}
