package server

import (
	"fmt"
	"log/slog"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/fleet"
	"github.com/jackpot-search/jackpot/server/study"
)

// entry is a study as the coordinator keeps it. Its fields are under the coordinator's lock.
type entry struct {
	record *storev1.Study
	// study is nil for one that ended before this process began, until it is needed.
	study *study.Study
	// Its history is the first stored events of the log, and then those being committed.
	stored     int
	committing []*storev1.Event
	// settled is closed, and replaced, when the study has ended or is gone.
	settled chan struct{}
}

func (c *coordinator) loadStudies() error {
	records, err := c.store.Studies()
	if err != nil {
		return err
	}
	for _, record := range records {
		if e := c.register(record); record.GetFinalStatus() == nil {
			if err := c.load(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *coordinator) register(record *storev1.Study) *entry {
	e := &entry{record: record, settled: make(chan struct{})}
	c.byName[record.GetName()], c.byID[record.GetId()] = e, e
	return e
}

func (c *coordinator) lookup(name string) (*entry, error) {
	if e := c.byName[name]; e != nil {
		return e, nil
	}
	return nil, status.Errorf(codes.NotFound, "there is no study %q", name)
}

// lookupLoaded is lookup for a caller that needs entry.study.
func (c *coordinator) lookupLoaded(name string) (*entry, error) {
	e, err := c.lookup(name)
	if err != nil {
		return nil, err
	}
	return e, c.load(e)
}

func (c *coordinator) load(e *entry) error {
	if e.study != nil {
		return nil
	}
	return c.rebuild(e, e.record)
}

// rebuild replays a study's history under a record, and puts the result in the fleet.
func (c *coordinator) rebuild(e *entry, record *storev1.Study) error {
	rebuilt, err := study.New(study.Config{Record: record, Summarize: true})
	if err != nil {
		return fmt.Errorf("study %q: %w", record.GetName(), err)
	}
	replay := func(events []*storev1.Event) error {
		for _, event := range events {
			if err := rebuilt.Apply(event); err != nil {
				return c.store.Damaged(fmt.Errorf("study %q: %w", record.GetName(), err))
			}
		}
		return nil
	}
	// The log may already hold some of the events that are being committed.
	replayed := 0
	for block, err := range c.store.Log(record.GetId(), 0) {
		if e.study != nil && replayed == e.stored {
			break
		}
		if err == nil {
			err = replay(block.GetEvents())
		}
		if err != nil {
			return err
		}
		replayed += len(block.GetEvents())
	}
	if e.study != nil {
		if err := replay(e.committing); err != nil {
			return err
		}
		if err := rebuilt.InheritFrom(e.study); err != nil {
			return err
		}
	}
	e.record, e.study, e.stored = record, rebuilt, replayed
	c.fleet.Add(rebuilt)
	return nil
}

// record puts the studies' new events into the round, and returns their entries.
func (c *coordinator) record(changes []fleet.Change) []*entry {
	entries := make([]*entry, len(changes))
	for i, change := range changes {
		e := c.byID[change.Study]
		entries[i], e.committing = e, change.Events
		if !e.running() || e.record.GetFinalStatus() != nil {
			c.save(e)
		}
		c.round.batch.Append(change.Study, change.Events)
	}
	return entries
}

// save puts a study's record into the round, with its final status exactly where it has ended.
func (c *coordinator) save(e *entry) {
	if e.study != nil {
		e.record.FinalStatus, e.record.FinalCharts = nil, nil
		if !e.running() {
			e.record.FinalStatus, e.record.FinalCharts = e.study.Status(), e.study.Charts()
		}
	}
	c.round.batch.PutStudy(e.record)
}

// markStored notes that the events being committed are on disk, and tells who should know.
func (e *entry) markStored(log *slog.Logger) {
	for _, event := range e.committing {
		if notice := event.GetNotice(); notice != nil {
			log.Info("notice", "study", e.record.GetName(), "arm", notice.GetArm(), "worker", notice.GetWorker(), "text", notice.GetText())
		}
		if phase := event.GetPhase(); phase != nil && phase.GetState() != jackpotv1.State_STATE_RUNNING {
			log.Info("study ended", "study", e.record.GetName(), "why", phase.GetMessage(), "pulls", e.study.Pulls())
			e.settle()
		}
	}
	e.stored, e.committing = e.stored+len(e.committing), nil
}

func (e *entry) settle() {
	close(e.settled)
	e.settled = make(chan struct{})
}

func (e *entry) running() bool {
	return e.study != nil && e.study.State() == jackpotv1.State_STATE_RUNNING
}

// solutions lists the hashes of the solutions that the study still needs.
func (e *entry) solutions() []string {
	if e.study != nil {
		return e.study.Solutions()
	}
	final := e.record.GetFinalStatus()
	return []string{final.GetBest().GetSolutionSha256(), final.GetBest().GetGiven().GetSolutionSha256(), final.GetAnswerSha256()}
}

// describe returns a study with its spec and its whole status.
func (c *coordinator) describe(e *entry) *jackpotv1.Study {
	described := &jackpotv1.Study{Name: e.record.GetName(), Spec: e.record.GetSpec(), Status: e.record.GetFinalStatus()}
	if e.study != nil {
		described.Status = c.explain(e, e.study.Status())
	}
	return described
}

// outline returns a study without its spec and its lists.
func (c *coordinator) outline(e *entry) *jackpotv1.Study {
	if e.study != nil {
		return &jackpotv1.Study{Name: e.record.GetName(), Status: c.explain(e, e.study.Brief())}
	}
	brief := &jackpotv1.StudyStatus{}
	for field, value := range e.record.GetFinalStatus().ProtoReflect().Range {
		if !field.IsList() {
			brief.ProtoReflect().Set(field, value)
		}
	}
	return &jackpotv1.Study{Name: e.record.GetName(), Status: brief}
}

// explain corrects what a study believes it waits for, where the cause is the coordinator.
func (c *coordinator) explain(e *entry, status *jackpotv1.StudyStatus) *jackpotv1.StudyStatus {
	switch {
	case !e.running():
	case c.offline:
		status.Message = "waiting: no coordinator is running"
	case c.only != "" && c.only != e.record.GetName():
		status.Message = fmt.Sprintf("waiting: this coordinator is a `jackpot run`, which works on %q alone", c.only)
	}
	return status
}
