package server

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/fleet"
	"github.com/jackpot-search/jackpot/server/study"
)

// instancesInStudy bounds the instances in a Study, which watchers get several times a second.
const instancesInStudy = 200

var errInstance = status.Error(codes.FailedPrecondition, "an instance changes only with its set")

// openInstances builds, in the background, the studies of the instances that should get a turn.
// The caller holds the lock.
func (c *coordinator) openInstances(openings []fleet.Opening) {
	for _, opening := range openings {
		if c.background.Err() != nil {
			return
		}
		c.openers.Go(func() {
			err := c.openInstance(c.background, opening)
			if err == nil || c.background.Err() != nil {
				return
			}
			_ = c.change(func() error {
				if set := c.byID[opening.Record.GetSet()]; set != nil && set.running() {
					c.log.Error("a set stops, as one of its instances cannot be read", "study", set.record.GetName(), "error", err)
					set.study.CancelTurn(int(opening.Record.GetPosition()))
					c.fleet.Stop(set.id, false)
				}
				return nil
			})
		})
	}
}

func (c *coordinator) openInstance(ctx context.Context, opening fleet.Opening) error {
	record := opening.Record
	// Its last turn must be on disk, whole, before its log is read.
	var e *entry
	for loaded := true; loaded; {
		c.mu.Lock()
		e = c.byID[record.GetId()]
		loaded = e != nil && e.study != nil
		c.mu.Unlock()
		if loaded && c.stored(ctx) != nil {
			if err := c.pause(ctx, retryPeriod, nil); err != nil {
				return err
			}
		}
	}
	r, err := c.newReplay(record)
	if err == nil && e != nil {
		err = r.catchUp(ctx)
	}
	if err != nil {
		return err
	}
	return c.change(func() error {
		set := c.byID[record.GetSet()]
		switch {
		case set == nil || set.study == nil:
		case set.study != opening.Set: // Its spec has changed since.
			set.study.CancelTurn(int(opening.Record.GetPosition()))
		case set.study.BeginTurn(c.now, r.Study):
			isNew := e == nil
			if isNew {
				e = &entry{id: record.GetId(), set: set.id, ended: make(chan struct{})}
			}
			if c.install(e, r); isNew {
				c.register(e)
			}
			set.instances = max(set.instances, int(opening.Record.GetPosition())+1)
			c.save(e)
		}
		return nil
	})
}

// loadOpenTurns loads the instances of a set whose turns its log has not seen end.
func (c *coordinator) loadOpenTurns(ctx context.Context, set *study.Study) (instances []*study.Study, err error) {
	for _, id := range set.OpenTurns() {
		c.mu.Lock()
		e := c.byID[id]
		var name string
		if e != nil {
			name = e.record.GetName()
		}
		c.mu.Unlock()
		if e == nil {
			return nil, c.store.Damaged(errors.New("an instance of a set is missing"))
		}
		err := c.exclusively(ctx, name, func() error {
			err := c.load(ctx, e)
			c.mu.Lock()
			defer c.mu.Unlock()
			instances = append(instances, e.study)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return instances, nil
}

func pageOfInstances(id string, instances []*jackpotv1.InstanceStatus, start, most, bytes int) (page []*jackpotv1.InstanceStatus, nextToken string) {
	page = firstThatFit(instances[min(start, len(instances)):min(start+most, len(instances))], bytes)
	if next := start + len(page); next < len(instances) {
		nextToken = fmt.Sprintf("%s-%d", id, next)
	}
	return page, nextToken
}

func (s *studyService) ListInstances(ctx context.Context, request *jackpotv1.ListInstancesRequest) (*jackpotv1.ListInstancesResponse, error) {
	id, position, _ := strings.Cut(request.GetPageToken(), "-")
	start, err := strconv.ParseUint(position, 10, 31)
	if err != nil {
		return nil, invalid("page_token %.60q is not one that a study or ListInstances gave", request.GetPageToken())
	}
	set, err := s.describe(ctx, reference{id: id})
	if err != nil {
		return nil, err
	}
	instances := set.GetStatus().GetInstances()
	page, next := pageOfInstances(id, instances, int(start), len(instances), messageBytes)
	return &jackpotv1.ListInstancesResponse{Instances: page, NextPageToken: next}, nil
}
