package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackpot-search/jackpot/internal/redact"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

// replay is a study that is being rebuilt from its log. It belongs to one call, which needs no
// lock for it, so other studies go on however long the log is.
type replay struct {
	*study.Study
	env    *redact.Env
	store  *store.Store
	blocks uint64
	events int
}

func (c *coordinator) newReplay(record *storev1.Study) (*replay, error) {
	record = shallowCopy(record)
	record.FinalStatus, record.FinalCharts, record.RefundedLeases = nil, nil, nil
	rebuilt, err := study.New(study.Config{Record: record, Summarize: true})
	if err != nil {
		return nil, fmt.Errorf("study %q: %w", record.GetName(), err)
	}
	return &replay{Study: rebuilt, env: redact.OfStudy(record), store: c.store}, nil
}

// replay applies all that is stored of a study's log, under the given record.
func (c *coordinator) replay(ctx context.Context, record *storev1.Study) (*replay, error) {
	r, err := c.newReplay(record)
	if err != nil {
		return nil, err
	}
	return r, r.catchUp(ctx)
}

func (r *replay) catchUp(ctx context.Context) error {
	for block, err := range r.store.Log(r.Record().GetId(), r.blocks) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := r.apply(block.GetEvents()); err != nil {
			return err
		}
		r.blocks++
	}
	return nil
}

func (r *replay) apply(events []*storev1.Event) error {
	for _, event := range events {
		if err := r.Apply(event); err != nil {
			return r.store.Damaged(fmt.Errorf("study %q: %w", r.Record().GetName(), err))
		}
	}
	r.events += len(events)
	return nil
}

// takeOver applies, under the lock, what a loaded study has done while its log was replayed.
func (r *replay) takeOver(ctx context.Context, e *entry) error {
	if r.events < e.stored {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
	}
	// The log may already have held the events that are being committed.
	if err := r.apply(e.committing[r.events-e.stored:]); err != nil {
		return err
	}
	return r.InheritFrom(e.study)
}

// install puts a replayed study in the fleet.
func (c *coordinator) install(e *entry, r *replay) {
	e.record, e.study, e.env, e.stored = r.Record(), r.Study, r.env, r.events-len(e.committing)
	e.instanceNames = nil
	c.loaded[e], c.ended[e] = true, true
	c.fleet.Add(r.Study)
}

// load makes sure that an entry has its study. The caller has the name to itself, and not the lock.
func (c *coordinator) load(ctx context.Context, e *entry) error {
	c.mu.Lock()
	loaded := e.study != nil
	c.mu.Unlock()
	if loaded {
		return nil
	}
	record, err := c.store.Study(e.id)
	if err != nil {
		return err
	}
	r, err := c.replay(ctx, record)
	if err != nil {
		return err
	}
	instances, err := c.loadOpenTurns(ctx, r.Study)
	if err != nil {
		return err
	}
	return c.change(func() error {
		for _, instance := range instances {
			r.Adopt(instance)
		}
		c.install(e, r)
		return nil
	})
}

// loadStudies registers every study, and loads the running ones. An offline coordinator leaves
// even those until a call needs them.
func (c *coordinator) loadStudies() error {
	outlines, err := c.store.Outlines()
	if err != nil {
		return err
	}
	slices.SortFunc(outlines, func(a, b *storev1.Outline) int { return cmp.Compare(a.GetName(), b.GetName()) })
	for _, outline := range outlines {
		e := &entry{
			id: outline.GetId(), set: outline.GetSet(), record: &storev1.Study{Id: outline.GetId(), Name: outline.GetName(), RequestId: outline.GetRequestId()},
			final: outline.GetFinalStatus(), files: c.files.exchange(nil, outline.GetFiles()), ended: make(chan struct{}),
		}
		c.register(e)
	}
	for _, outline := range outlines {
		if set := c.byID[outline.GetSet()]; set != nil {
			set.instances = max(set.instances, int(outline.GetPosition())+1)
		}
	}
	for _, name := range c.names {
		if e := c.byName[name]; e.dormant() && !c.offline {
			if err := c.load(context.Background(), e); err != nil {
				return err
			}
		}
	}
	return nil
}

// loadDormant loads those of the named studies that run and are not loaded.
func (c *coordinator) loadDormant(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := c.exclusively(ctx, name, func() error { _, err := c.current(ctx, name); return err }); err != nil {
			return err
		}
	}
	return nil
}

// current returns the study of a name, loaded if it runs, or nil. The caller has the name to itself.
func (c *coordinator) current(ctx context.Context, name string) (e *entry, err error) {
	dormant := false
	err = c.read(ctx, func() error {
		e = c.byName[name]
		dormant = e != nil && e.dormant()
		return nil
	})
	if err == nil && dormant {
		err = c.load(ctx, e)
	}
	return e, err
}

// inspect returns a study's record. Where the study is loaded, it also calls look under the lock;
// where it is not, the record has the final status and charts.
func (c *coordinator) inspect(ctx context.Context, wanted reference, look func(*entry) error) (record *storev1.Study, err error) {
	for {
		var id uint64
		var name string
		var dormant bool
		err = c.read(ctx, func() error {
			e, err := c.find(wanted)
			if err != nil {
				return err
			}
			if id, name, dormant, record = e.id, e.record.GetName(), e.dormant(), nil; e.study == nil {
				return nil
			}
			record = shallowCopy(e.record)
			return look(e)
		})
		if err != nil || record != nil {
			return record, err
		}
		if dormant {
			if err := c.loadDormant(ctx, name); err != nil {
				return nil, err
			}
			continue
		}
		// Without a final status, the study has been resumed since the look above.
		if stored, err := c.store.Study(id); err != nil || stored.GetFinalStatus() != nil {
			return stored, statusOf(err)
		}
	}
}

// readRecord returns a study's whole record. The caller must not hold the lock.
func (c *coordinator) readRecord(ctx context.Context, wanted reference) (*storev1.Study, error) {
	return c.inspect(ctx, wanted, func(*entry) error { return nil })
}
