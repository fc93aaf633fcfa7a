package fleet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jackpot-search/jackpot/internal/protocol"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

type worker struct {
	study.Worker
	link Link // nil while it has no stream
	// held is in the order in which the worker starts them.
	held []*study.Lease
	// withheld is the last of them, where that is told its length and has not been sent. See sendWithheld.
	withheld *study.Lease
	// At deadline it loses them; blame says whether that counts as a try.
	deadline float64
	blame    bool

	leaving     bool
	pausedUntil float64
	roundTrip   float64
	queued      bool // it is in Fleet.needsDispatch
	idle        bool // it is in Fleet.idle
	outbox

	since, compute float64
	pulls, errors  int64
	lastError      string
}

// Session is one stream of one worker.
type Session struct {
	worker *worker
	link   Link
}

func (s Session) current() bool { return s.worker.link == s.link }

func (f *Fleet) workerOf(holder uint64) *worker {
	w := f.workers[holder]
	if w == nil {
		w = &worker{Worker: study.Worker{ID: holder}, since: f.now, deadline: f.now + protocol.RestartSeconds}
		f.workers[holder] = w
	}
	return w
}

// expect waits for the worker of a lease that was open when the coordinator started.
func (f *Fleet) expect(lease *study.Lease) {
	w := f.workerOf(lease.Holder)
	w.held = append(w.held, lease)
}

// holding returns the stream worker that has a lease, or nil.
func (f *Fleet) holding(lease *study.Lease) *worker {
	if lease.Lost() || lease.AskSeconds > 0 {
		return nil
	}
	return f.workers[lease.Holder]
}

// Attach starts a worker's stream, in place of any earlier one, and reconciles its leases.
func (f *Fleet) Attach(hello *jackpotv1.Hello, link Link) Session {
	w := f.workerOf(holderOf(hello.GetId()))
	if w.link != nil {
		w.link.Evict()
	}
	w.Name, w.Slots, w.Labels, w.Local = hello.GetName(), int(hello.GetSlots()), hello.GetLabels(), hello.GetId() == f.config.LocalWorker
	if hello.SecondsLeft != nil {
		w.EndsAt = f.now + max(hello.GetSecondsLeft(), 1e-9)
	}
	w.link, w.leaving, w.withheld = link, false, nil
	w.outbox = outbox{hasMessages: w.hasMessages, sentStudies: map[uint64]map[int]bool{}}
	w.deadline, w.blame = f.now+protocol.SilenceSeconds, true

	unclaimed := map[*study.Lease]bool{}
	for _, lease := range w.held {
		unclaimed[lease] = true
	}
	for _, id := range hello.GetHeld() {
		m, lease := f.find(id, w.ID)
		if lease == nil || lease.AskSeconds > 0 {
			if known := f.studies[id.GetStudy()]; known != nil {
				known.Reserve(id.GetNumber())
			}
			f.cancel(w, id)
			continue
		}
		if lease.Lost() {
			m.Reclaim(lease)
			f.touch(m)
			w.held = append(w.held, lease)
		}
		delete(unclaimed, lease)
		m.SetStaging(f.now, lease, false)
		f.stop(lease)
		f.cancelUnwanted(m, lease)
	}
	for _, lease := range slices.Clone(w.held) {
		if unclaimed[lease] {
			f.release(w, lease)
		}
	}
	f.startLeases(w)
	f.queueForDispatch(w)
	f.workersChanged = true
	return Session{worker: w, link: link}
}

// Heartbeat takes a message's news, apart from its reports. It reports false where the stream has been
// replaced or given up, and should end.
func (f *Fleet) Heartbeat(session Session, request *jackpotv1.WorkRequest) bool {
	const maxRoundTrip = 2.0
	if !session.current() {
		return false
	}
	w := session.worker
	w.deadline = f.now + protocol.SilenceSeconds
	if seconds := request.GetRoundTripSeconds(); seconds > 0 {
		w.roundTrip = min(seconds, maxRoundTrip)
	}
	if request.GetLeaving() && !w.leaving {
		w.leaving, w.blame, f.workersChanged = true, false, true
	}
	f.setStaging(w, request.GetStaging(), true)
	f.setStaging(w, request.GetStaged(), false)
	return true
}

func (f *Fleet) setStaging(w *worker, ids []*jackpotv1.LeaseID, staging bool) {
	for _, id := range ids {
		if m, lease := f.find(id, w.ID); lease != nil {
			m.SetStaging(f.now, lease, staging)
		}
	}
}

// Report takes a report, with the hash of its solution, and acknowledges it. One for a lease that
// the worker does not hold is ignored.
func (f *Fleet) Report(session Session, report *jackpotv1.Report, solution string) error {
	w := session.worker
	if m, lease := f.find(report.GetLease(), w.ID); lease != nil {
		f.touch(m)
		if _, err := m.Report(f.now, &w.Worker, lease, report, solution); err != nil {
			return err
		}
		w.count(report, lease.Slots)
		if report.GetTrouble() != "" {
			w.pausedUntil = f.now + study.TroubleSeconds
		}
		f.drop(w, lease)
	}
	f.acknowledge(w, report.GetLease())
	return nil
}

// Progress takes news of a running pull, with the hash of its solution. That of a lease that the
// worker does not hold is ignored.
func (f *Fleet) Progress(session Session, progress *jackpotv1.Progress, solution string) error {
	m, lease := f.find(progress.GetPull().GetLease(), session.worker.ID)
	if lease == nil {
		return nil
	}
	f.touch(m)
	return m.Progress(f.now, &session.worker.Worker, lease, progress, solution)
}

// Awaiting returns the study that would take this session's results for a lease, or nil.
func (f *Fleet) Awaiting(session Session, id *jackpotv1.LeaseID) *study.Study {
	if m, _ := f.find(id, session.worker.ID); m != nil {
		return m.Study
	}
	return nil
}

func (w *worker) count(report *jackpotv1.Report, slots int) {
	w.pulls += int64(len(report.GetOutcomes()))
	for i, outcome := range report.GetOutcomes() {
		w.compute += float64(report.GetSeconds()[i]) * float64(slots)
		if outcome == jackpotv1.Outcome_OUTCOME_ERROR {
			w.errors++
		}
	}
	for _, notice := range report.GetNotices() {
		if notice.GetKind() == jackpotv1.NoticeKind_NOTICE_KIND_ERROR {
			w.lastError = protocol.Clip(notice.GetText())
		}
	}
	if fault := cmp.Or(report.GetRefusal(), report.GetTrouble()); fault != "" {
		w.errors++
		w.lastError = protocol.Clip(fault)
	}
}

// Detach ends a stream. After an orderly end the worker's leases are free at once.
func (f *Fleet) Detach(session Session, orderly bool) {
	if !session.current() {
		return
	}
	w := session.worker
	w.link, w.deadline, f.workersChanged = nil, f.now+protocol.BreakSeconds, true
	if orderly {
		for _, lease := range slices.Clone(w.held) {
			f.release(w, lease)
		}
		f.removeWorker(w)
	}
}

// expireWorkers returns to the studies the leases of workers that are past their deadline.
func (f *Fleet) expireWorkers() {
	var overdue []*worker
	for _, w := range f.workers {
		if f.now >= w.deadline {
			overdue = append(overdue, w)
		}
	}
	slices.SortFunc(overdue, func(a, b *worker) int { return cmp.Compare(a.ID, b.ID) }) // The same input gives the same events.
	for _, w := range overdue {
		if w.link != nil {
			w.link.Evict()
			w.link = nil
		}
		for _, lease := range w.held {
			m := f.studies[lease.Study]
			// A queued pull may have started just before the end, with the report before it unsent.
			m.Lose(f.now, lease, w.blame)
			f.touch(m)
		}
		w.held = nil
		f.removeWorker(w)
	}
}

func (f *Fleet) removeWorker(w *worker) {
	delete(f.workers, w.ID)
	for _, m := range f.running {
		m.ForgetWorker(w.ID)
	}
}

func (f *Fleet) release(w *worker, lease *study.Lease) {
	m := f.studies[lease.Study]
	m.Release(f.now, lease)
	f.touch(m)
	f.drop(w, lease)
}

// drop takes a lease off a worker's list, which makes room.
func (f *Fleet) drop(w *worker, lease *study.Lease) {
	if w == nil {
		return
	}
	if at := slices.Index(w.held, lease); at >= 0 {
		w.held = slices.Delete(w.held, at, at+1)
	}
	if w.withheld == lease {
		w.withheld = nil
	}
	f.startLeases(w)
	f.queueForDispatch(w)
}

// startLeases mirrors the worker, which starts its leases in order as slots come free.
func (f *Fleet) startLeases(w *worker) {
	free := w.Slots
	for _, lease := range w.held {
		if free == 0 {
			break
		}
		if free -= lease.Slots; free < 0 {
			if w.Lacking = -free; w.Waiting != lease {
				w.Waiting, w.WaitingSince = lease, f.now
			}
			return
		}
		if !lease.Started() {
			f.studies[lease.Study].Start(f.now, lease)
		}
	}
	w.Waiting = nil
}

// Workers describes the attached workers, by name.
func (f *Fleet) Workers() []*jackpotv1.WorkerStatus {
	var statuses []*jackpotv1.WorkerStatus
	byName := func(a, b *worker) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) }
	for _, w := range slices.SortedFunc(maps.Values(f.workers), byName) {
		if w.link == nil {
			continue
		}
		status := &jackpotv1.WorkerStatus{
			Name: w.Name, Labels: w.Labels, Slots: int32(w.Slots), Pulls: w.pulls, Errors: w.errors, LastError: w.lastError,
			ComputeSeconds: w.compute, AttachedSeconds: f.now - w.since,
		}
		for _, lease := range w.held {
			if lease.Started() {
				status.BusySlots += int32(lease.Slots)
			}
		}
		if w.EndsAt > 0 {
			status.SecondsLeft = new(max(0, w.EndsAt-f.now))
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// LeaseUsesFile reports whether a file is an input or an incumbent of an open lease.
func (f *Fleet) LeaseUsesFile(hash string) bool {
	return slices.ContainsFunc(f.running, func(m *fleetStudy) bool { return m.LeaseUsesFile(hash) })
}
