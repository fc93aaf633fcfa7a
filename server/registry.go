package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/redact"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/fleet"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

// entry is a study as the coordinator keeps it. Its fields are under the coordinator's lock.
//
// A study is loaded while it runs or is being changed. Otherwise its entry takes about a kilobyte,
// and calls read its record from the store.
type entry struct {
	id uint64
	// set is the id of its set, where it is an instance. Such a study is not listed.
	set uint64
	// instances is, for a set, one more than the last position of an instance that has had a turn.
	instances int
	// instanceNames caches the result of namesOfInstances.
	instanceNames []string
	// record never has a final status. While the study is unloaded it has only ids and the name.
	record *storev1.Study
	// study and env are nil while it is unloaded.
	study *study.Study
	env   *redact.Env
	// final is the status, without lists, that was last saved. It is nil for a study saved as running.
	final *jackpotv1.StudyStatus
	// savedIn is the number of the round that last saved the record.
	savedIn uint64
	// files are those that its outline names.
	files []*file
	// Its history is the first stored events of the log, and then those being committed.
	stored     int
	committing []*storev1.Event
	// ended is closed, and replaced, when the study has ended or is gone.
	ended chan struct{}
}

// registry finds studies. Nothing that runs regularly walks over the unloaded ones.
type registry struct {
	names     []string // sorted
	byName    map[string]*entry
	byID      map[uint64]*entry
	byRequest map[string]*entry
	loaded    map[*entry]bool
	// ended are the loaded studies that may no longer run.
	ended map[*entry]bool
	// busyNames has the names on which a call is at work, each with a channel that closes at its end.
	busyNames map[string]chan struct{}
}

func newRegistry() registry {
	return registry{
		byName: map[string]*entry{}, byID: map[uint64]*entry{}, byRequest: map[string]*entry{},
		loaded: map[*entry]bool{}, ended: map[*entry]bool{}, busyNames: map[string]chan struct{}{},
	}
}

func (r *registry) register(e *entry) {
	name := e.record.GetName()
	if r.byName[name], r.byID[e.id] = e, e; e.set == 0 {
		at, _ := slices.BinarySearch(r.names, name)
		r.names = slices.Insert(r.names, at, name)
	}
	if id := e.record.GetRequestId(); id != "" {
		r.byRequest[id] = e
	}
}

func (r *registry) unregister(e *entry) {
	if at, listed := slices.BinarySearch(r.names, e.record.GetName()); listed {
		r.names = slices.Delete(r.names, at, at+1)
	}
	delete(r.byName, e.record.GetName())
	delete(r.byID, e.id)
	if r.byRequest[e.record.GetRequestId()] == e {
		delete(r.byRequest, e.record.GetRequestId())
	}
}

// reference names a study by its id where that is set, and otherwise by its name.
type reference struct{ name, id string }

func formatID(id uint64) string { return fmt.Sprintf("%016x", id) }

func (r *registry) find(wanted reference) (*entry, error) {
	if wanted.id == "" {
		return r.lookup(wanted.name)
	}
	id, err := strconv.ParseUint(wanted.id, 16, 64)
	if err != nil {
		return nil, invalid("%.40q is not the id of a study", wanted.id)
	}
	if e := r.byID[id]; e != nil {
		return e, nil
	}
	if wanted.name == "" {
		return nil, status.Errorf(codes.NotFound, "study %s was deleted", wanted.id)
	}
	return nil, status.Errorf(codes.NotFound, "study %q was deleted", wanted.name)
}

func (r *registry) lookup(name string) (*entry, error) {
	if e := r.byName[name]; e != nil {
		return e, nil
	}
	return nil, errNoStudy(name)
}

func errNoStudy(name string) error {
	return status.Errorf(codes.NotFound, "there is no study %q", name)
}

// exclusively runs a call that takes the lock more than once. No other such call runs on the same name
// meanwhile, and the study of that name is not unloaded.
func (c *coordinator) exclusively(ctx context.Context, name string, call func() error) error {
	done := make(chan struct{})
	for {
		c.mu.Lock()
		busy := c.busyNames[name]
		if busy == nil {
			c.busyNames[name] = done
		}
		c.mu.Unlock()
		if busy == nil {
			break
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return statusOf(ctx.Err())
		}
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.busyNames, name)
		close(done)
	}()
	return statusOf(call())
}

// record puts the studies' new events into the round, and returns their entries.
func (c *coordinator) record(changes []fleet.Change) []*entry {
	entries := make([]*entry, len(changes))
	for i, change := range changes {
		e := c.byID[change.Study]
		entries[i], e.committing = e, change.Events
		if !e.running() || e.final != nil {
			c.save(e)
		}
		c.round.batch.Append(change.Study, change.Events)
	}
	return entries
}

// save puts a loaded study's record into the round, with its final status exactly where it has ended.
func (c *coordinator) save(e *entry) {
	record := shallowCopy(e.record)
	var solutions []string
	if !e.running() {
		record.FinalStatus, record.FinalCharts, solutions = e.study.Status(), e.study.Charts(), e.study.Solutions()
		record.RefundedLeases, c.ended[e] = e.study.RefundedLeases(), true
	}
	outline := store.OutlineOf(record, solutions)
	c.round.batch.PutStudy(record, outline)
	e.final, e.savedIn = outline.GetFinalStatus(), c.round.number
	e.files = c.files.exchange(e.files, outline.GetFiles())
}

// endIsStored reports whether the store has all there is to know of an ended study.
func (c *coordinator) endIsStored(e *entry) bool {
	return !e.running() && e.final != nil && e.savedIn <= c.lastStored
}

// unloadEnded must follow a Flush, so that no study has an event that is still to be recorded.
func (c *coordinator) unloadEnded() (unloaded bool) {
	for e := range c.ended {
		if e.running() {
			delete(c.ended, e)
		} else if c.endIsStored(e) && c.busyNames[e.record.GetName()] == nil {
			c.unload(e)
			unloaded = true
		}
	}
	return unloaded
}

func (c *coordinator) unload(e *entry) {
	c.fleet.Remove(e.id)
	delete(c.loaded, e)
	delete(c.ended, e)
	e.record = &storev1.Study{Id: e.id, Name: e.record.GetName(), RequestId: e.record.GetRequestId()}
	e.study, e.env = nil, nil
}

// markStored notes that the events being committed are on disk, and tells who should know.
func (e *entry) markStored(log *slog.Logger) {
	committed := e.committing
	e.stored, e.committing = e.stored+len(committed), nil
	if e.study == nil { // It was deleted meanwhile.
		return
	}
	if e.set != 0 {
		log = slog.New(slog.DiscardHandler) // Its set logs the notices.
	}
	for _, event := range committed {
		if notice := event.GetNotice(); notice != nil {
			log.Info("notice", "study", e.record.GetName(), "arm", notice.GetArm(), "worker", notice.GetWorker(), "text", e.env.Text(notice.GetText()))
		}
		if phase := event.GetPhase(); phase != nil && phase.GetState() != jackpotv1.State_STATE_RUNNING {
			log.Info("study ended", "study", e.record.GetName(), "why", e.env.Text(phase.GetMessage()), "pulls", e.study.Pulls())
			e.announceEnd()
		}
	}
}

func (e *entry) announceEnd() {
	close(e.ended)
	e.ended = make(chan struct{})
}

func (e *entry) running() bool {
	return e.study != nil && e.study.State() == jackpotv1.State_STATE_RUNNING
}

// dormant is true of a running study that is not loaded, which only an offline coordinator has.
func (e *entry) dormant() bool { return e.study == nil && e.final == nil }

// shallowCopy shares the message's lists and inner messages.
func shallowCopy[M proto.Message](message M) M {
	copied := message.ProtoReflect().New()
	for field, value := range message.ProtoReflect().Range {
		copied.Set(field, value)
	}
	return copied.Interface().(M)
}
