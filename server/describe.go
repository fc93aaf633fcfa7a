package server

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/redact"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Every status leaves the coordinator through describe or outline, which hide the values of env.

// messageBytes is gRPC's default limit, less room for a page token and framing.
const messageBytes = 4<<20 - 1<<10

// description is a study with its spec and its whole status.
type description struct {
	*jackpotv1.Study
	// ended closes when a running study ends or is deleted.
	ended <-chan struct{}
}

func (c *coordinator) describe(ctx context.Context, wanted reference) (description, error) {
	var d description
	var env *redact.Env
	record, err := c.inspect(ctx, wanted, func(e *entry) error {
		d, env = description{Study: c.explain(e, e.study.Status()), ended: e.ended}, e.env
		return nil
	})
	if err != nil {
		return d, err
	}
	if record.GetFinalStatus() != nil {
		d.Study = &jackpotv1.Study{Name: record.GetName(), Id: formatID(record.GetId()), Status: record.GetFinalStatus()}
		env = redact.OfStudy(record)
	}
	d.Spec, d.Status = record.GetSpec(), env.Status(d.GetStatus())
	if record.GetSet() != 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		if set := c.byID[record.GetSet()]; set != nil {
			d.Set, d.Instance = set.record.GetName(), record.GetInstance().GetName()
		}
	}
	return d, nil
}

// outline returns, under the lock, a study without its spec and its lists.
func (c *coordinator) outline(e *entry) *jackpotv1.Study {
	if e.study == nil {
		return &jackpotv1.Study{Name: e.record.GetName(), Id: formatID(e.id), Status: e.final}
	}
	return c.explain(e, e.env.Status(e.study.Brief()))
}

// explain adds to a loaded study's status what only the coordinator knows.
func (c *coordinator) explain(e *entry, status *jackpotv1.StudyStatus) *jackpotv1.Study {
	described := &jackpotv1.Study{Name: e.record.GetName(), Id: formatID(e.id), Status: status}
	switch fault := c.storeFault(); {
	case fault != nil && (e.running() || c.failure != nil && !c.endIsStored(e)):
		// A study has not ended until its end is stored.
		described.StoreFault, status.State, status.EndReason = fault, jackpotv1.State_STATE_RUNNING, jackpotv1.EndReason_END_REASON_UNSPECIFIED
		status.Message = "waiting: the newest results are not saved, as " + fault.GetCause()
	case !e.running():
	case c.offline:
		status.Message = "waiting: no coordinator is running"
	case c.only != "" && e.set == 0 && c.only != e.record.GetName():
		status.Message = fmt.Sprintf("waiting: this coordinator is a `jackpot run`, which works on %q alone", c.only)
	}
	return described
}

// fit cuts a described study down to one message. Arms that do not fit are left to ListArms.
func fit(study *jackpotv1.Study) *jackpotv1.Study {
	status := study.GetStatus()
	if len(status.GetInstances()) > 0 && study.GetNextInstancesToken() == "" {
		status.Instances, study.NextInstancesToken = pageOfInstances(study.GetId(), status.GetInstances(), 0, instancesInStudy, pageBytes/8)
	}
	if proto.Size(study) <= messageBytes {
		return study
	}
	arms := status.GetArms()
	status.Arms = nil
	// These are needed only where the spec is near its own limit of half a message, or many solutions are kept.
	for _, shorten := range []func(){
		func() {
			status.RunnersUp = slices.Clone(status.GetRunnersUp())
			for i, pull := range status.GetRunnersUp() {
				status.RunnersUp[i] = withoutDefinition(pull)
			}
		},
		func() {
			status.Running, status.OmittedRunning = nil, status.GetOmittedRunning()+int32(len(status.GetRunning()))
		},
		func() { status.Notices = firstThatFit(status.GetNotices(), pageBytes/4) },
		func() {
			if unconfirmed := status.GetUnconfirmed(); unconfirmed != nil {
				status.Unconfirmed = &jackpotv1.Unconfirmed{Pull: withoutDefinition(unconfirmed.GetPull()), Advice: unconfirmed.GetAdvice()}
			}
		},
		func() { status.Best = withoutDefinition(status.GetBest()) },
	} {
		if proto.Size(study) > messageBytes {
			shorten()
		}
	}
	status.Arms, study.NextArmsToken = pageOfArms(study.GetId(), arms, 0, messageBytes-proto.Size(study))
	return study
}

func withoutDefinition(best *jackpotv1.Best) *jackpotv1.Best {
	if best != nil {
		best = shallowCopy(best)
		best.Definition = nil
	}
	return best
}

func firstThatFit[M proto.Message](list []M, bytes int) []M {
	const framingBytes = 6
	for i, item := range list {
		if bytes -= proto.Size(item) + framingBytes; bytes < 0 {
			return list[:i]
		}
	}
	return list
}

func pageOfArms(id string, arms []*jackpotv1.ArmStatus, start, bytes int) (page []*jackpotv1.ArmStatus, nextToken string) {
	page = firstThatFit(arms[min(start, len(arms)):], bytes)
	if next := start + len(page); next < len(arms) {
		nextToken = fmt.Sprintf("%s-%d", id, next)
	}
	return page, nextToken
}

func (s *studyService) ListArms(ctx context.Context, request *jackpotv1.ListArmsRequest) (*jackpotv1.ListArmsResponse, error) {
	id, position, _ := strings.Cut(request.GetPageToken(), "-")
	start, err := strconv.ParseUint(position, 10, 31)
	if err != nil {
		return nil, invalid("page_token %.60q is not one that a study or ListArms gave", request.GetPageToken())
	}
	study, err := s.describe(ctx, reference{id: id})
	if err != nil {
		return nil, err
	}
	arms, next := pageOfArms(id, study.GetStatus().GetArms(), int(start), messageBytes)
	return &jackpotv1.ListArmsResponse{Arms: arms, NextPageToken: next}, nil
}
