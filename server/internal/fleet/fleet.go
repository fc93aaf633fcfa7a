// Package fleet shares workers between studies: who holds which lease, who gets the next one, and
// when a silent worker is given up. Like package study it does no I/O and reads no clock. Callers
// tell it what workers say, then call Flush, store the events, and only then deliver the messages.
package fleet

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// Fleet is not safe for concurrent use.
type Fleet struct {
	config  Config
	now     float64
	studies map[uint64]*fleetStudy
	running []*fleetStudy
	touched []*fleetStudy
	// floor is the share of the study that got the last lease.
	floor float64

	workers map[uint64]*worker
	// The attached workers as studies see them, and their slots; workersChanged is set when they have changed.
	attached       []*study.Worker
	slots          int
	workersChanged bool
	needsDispatch  []*worker // may have room
	idle           []*worker // have room, and found no work
	recipients     []*worker // have messages
	asks           map[uint64]*ask
	nextExpiry     float64
}

// Config is what a fleet is built from.
type Config struct {
	// LocalWorker is the id of a worker that ends with this process.
	LocalWorker string
	// Serves reports whether the study of a name may get new leases. Nil stands for all.
	Serves func(name string) bool
}

// fleetStudy is a study in the fleet.
type fleetStudy struct {
	*study.Study
	id uint64
	// credit is added to its usage, so that a late or idle study starts level with the others.
	credit float64
	share  float64
	// What has been done about its present state.
	touched, cancelled, forgotten bool
}

// Output is what a Flush yields.
type Output struct {
	Changes []Change
	// Deliveries must wait until the changes are stored.
	Deliveries []Delivery
	// Openings must each be answered by BeginTurn or CancelTurn of their set.
	Openings []Opening
}

// Opening is an instance that should get a turn, once the caller has built its study.
type Opening struct {
	Set    *study.Study
	Record *storev1.Study
}

// Change is the new events of one study.
type Change struct {
	Study  uint64
	Events []*storev1.Event
}

// New returns a fleet with no studies and no workers, at time zero.
func New(config Config) *Fleet {
	return &Fleet{config: config, studies: map[uint64]*fleetStudy{}, workers: map[uint64]*worker{}, asks: map[uint64]*ask{}}
}

// holderOf turns a worker's secret id into the number that leases carry, which is never zero.
func holderOf(id string) uint64 {
	sum := sha256.Sum256([]byte(id))
	return binary.BigEndian.Uint64(sum[:]) | 1
}

// SetTime moves the clock forward, to seconds since the fleet was made.
func (f *Fleet) SetTime(now float64) { f.now = max(f.now, now) }

// Add takes in a study that was just created or replayed. Where the fleet has one with that id,
// the new one takes its place and its leases.
func (f *Fleet) Add(s *study.Study) {
	id := s.Record().GetId()
	m := f.studies[id]
	if m == nil {
		m = &fleetStudy{id: id, credit: f.floor - s.Usage()}
		f.studies[id] = m
	}
	replaced := m.Study != nil
	m.Study, m.cancelled = s, false
	s.Begin(f.now)
	for _, lease := range s.Leases() {
		switch {
		case lease.Lost():
		case lease.AskSeconds > 0:
			f.trackAsk(lease)
		case replaced:
			f.cancelUnwanted(m, lease)
		case lease.Local:
			s.Release(f.now, lease)
		default:
			f.expect(lease)
		}
	}
	if replaced {
		for _, w := range f.workers {
			clear(w.sentStudies[id]) // An arm may have new patterns.
		}
		s.Reconsider()
		for _, instance := range s.Active() {
			if stopped := f.studies[instance.Record().GetId()]; stopped != nil {
				f.touch(stopped)
			}
		}
	}
	f.markRunning(m)
}

// Remove drops a study and cancels its leases.
func (f *Fleet) Remove(id uint64) {
	m := f.studies[id]
	if m == nil {
		return
	}
	for _, lease := range m.Leases() {
		if w := f.holding(lease); w != nil {
			f.cancel(w, idOf(lease))
			f.drop(w, lease)
		}
	}
	f.forget(m)
	delete(f.studies, id)
	isRemoved := func(other *fleetStudy) bool { return other == m }
	f.running, f.touched = slices.DeleteFunc(f.running, isRemoved), slices.DeleteFunc(f.touched, isRemoved)
}

// Stop begins to end a study. Abandon gives up its leases at once, where no worker can report.
func (f *Fleet) Stop(id uint64, abandon bool) {
	m := f.studies[id]
	m.Stop(f.now)
	for _, instance := range m.Active() {
		if id := instance.Record().GetId(); f.studies[id] != nil {
			f.Stop(id, abandon)
		}
	}
	if abandon {
		for _, lease := range m.Leases() {
			f.release(f.holding(lease), lease)
		}
	}
	f.touch(m)
}

// Resume continues a stopped or failed study.
func (f *Fleet) Resume(id uint64) {
	f.studies[id].Resume(f.now)
	f.markRunning(f.studies[id])
}

// markRunning lets a study that may have begun to run compete for slots at once.
func (f *Fleet) markRunning(m *fleetStudy) {
	if m.State() == jackpotv1.State_STATE_RUNNING && !slices.Contains(f.running, m) {
		f.running = append(f.running, m)
	}
	f.review(m)
	f.wake()
}

func (f *Fleet) serves(m *fleetStudy) bool {
	if set := m.Record().GetSet(); set != 0 {
		return f.studies[set] != nil && f.serves(f.studies[set])
	}
	return f.config.Serves == nil || f.config.Serves(m.Record().GetName())
}

func (f *Fleet) review(m *fleetStudy) {
	if f.serves(m) {
		m.Review(f.now, f.attached)
	}
	f.touch(m)
}

func (f *Fleet) touch(m *fleetStudy) {
	if !m.touched {
		m.touched = true
		f.touched = append(f.touched, m)
	}
}

// Tick checks the limits and deadlines that time alone can pass. Call it many times a second.
func (f *Fleet) Tick() {
	const expiryPeriod = 0.5
	if f.now >= f.nextExpiry {
		f.nextExpiry = f.now + expiryPeriod
		f.expireWorkers()
		f.expireAsks()
	}
	f.workersChanged = true
}

// refresh shows the studies who is attached.
func (f *Fleet) refresh() {
	f.workersChanged = false
	f.attached, f.slots = make([]*study.Worker, 0, len(f.attached)), 0
	for _, w := range f.workers {
		if w.link != nil && !w.leaving {
			f.attached, f.slots = append(f.attached, &w.Worker), f.slots+w.Slots
		}
	}
	for _, m := range f.running {
		f.review(m)
	}
	f.wake()
}

// Flush hands out leases, and returns all that has happened since the last call.
func (f *Fleet) Flush() Output {
	if f.workersChanged {
		f.refresh()
	}
	f.dispatch()
	var output Output
	output.Openings = f.reviewSets()
	for _, m := range f.touched {
		m.touched = false
		f.windDown(m)
		if events := m.TakeEvents(); len(events) > 0 {
			output.Changes = append(output.Changes, Change{Study: m.id, Events: events})
			for _, event := range events {
				if stopped := event.GetStopped(); stopped != nil {
					f.stop(m.Lease(stopped.GetNumber()))
				}
			}
		}
	}
	clear(f.touched)
	f.touched = f.touched[:0]
	output.Deliveries = f.takeDeliveries()
	return output
}

// reviewSets ends the turns that are over, and names the instances that should have the next.
func (f *Fleet) reviewSets() (openings []Opening) {
	for _, m := range f.running {
		if !m.IsSet() {
			continue
		}
		f.touch(m)
		for _, instance := range m.ReviewTurns(f.now) {
			if changed := f.studies[instance.Record().GetId()]; changed != nil {
				f.touch(changed)
			}
		}
		for f.serves(m) {
			position, wanted := m.NextInstance()
			if !wanted {
				break
			}
			openings = append(openings, Opening{Set: m.Study, Record: m.InstanceRecord(position)})
		}
	}
	return openings
}

// windDown tells workers that a study is ending, and then that it has ended.
func (f *Fleet) windDown(m *fleetStudy) {
	if m.Open() {
		m.cancelled, m.forgotten = false, false
		return
	}
	if !m.cancelled {
		m.cancelled = true
		for _, lease := range m.Leases() {
			f.cancelUnwanted(m, lease)
		}
	}
	if m.State() != jackpotv1.State_STATE_RUNNING {
		f.running = slices.DeleteFunc(f.running, func(other *fleetStudy) bool { return other == m })
		if !m.forgotten {
			m.forgotten = true
			f.forget(m)
		}
	}
}

func (f *Fleet) cancelUnwanted(m *fleetStudy, lease *study.Lease) {
	if w := f.holding(lease); w != nil && !m.Wanted(lease) {
		if w.withheld == lease { // Its worker's report closes it, like any other.
			w.withheld = nil
			f.send(w, m, lease)
		}
		f.cancel(w, idOf(lease))
	}
}

// find returns an open lease of the given holder, or nil.
func (f *Fleet) find(id *jackpotv1.LeaseID, holder uint64) (*fleetStudy, *study.Lease) {
	if m := f.studies[id.GetStudy()]; m != nil {
		if lease := m.Lease(id.GetNumber()); lease != nil && lease.Holder == holder && holder != 0 {
			return m, lease
		}
	}
	return nil, nil
}

func idOf(lease *study.Lease) *jackpotv1.LeaseID {
	return &jackpotv1.LeaseID{Study: lease.Study, Number: lease.Number}
}
