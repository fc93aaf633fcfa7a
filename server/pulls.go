package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// position is a page token: a pull's place in a study's log.
type position struct {
	study, block uint64
	pull         int // counted from the block's first
	instance     int // in a set, the position of the instance that is this study
}

const positionFormat = "%x-%d-%d-%d"

func (p position) String() string {
	return fmt.Sprintf(positionFormat, p.study, p.block, p.pull, p.instance)
}

// pullPage fills a page of pulls from a study's events.
type pullPage struct {
	*jackpotv1.ListPullsResponse
	size     int
	seeds    study.Seeds
	record   *storev1.Study
	arms     []*storev1.Arm
	refunded map[int64]bool
	// definitions is by name, and is made once a pull needs it.
	definitions map[string]*jackpotv1.Arm
	// bytes is the size of the names and details so far.
	bytes int
	// places has each arm's position in ArmNames, plus one.
	places []int32
}

func (s *studyService) ListPulls(ctx context.Context, request *jackpotv1.ListPullsRequest) (*jackpotv1.ListPullsResponse, error) {
	const usualPulls, mostPulls = 1000, 100_000
	size, err := pageSize(request.GetPageSize(), usualPulls, mostPulls)
	if err != nil {
		return nil, err
	}
	token, name := request.GetPageToken(), request.GetStudy()
	var at position
	if _, err := fmt.Sscanf(token, positionFormat, &at.study, &at.block, &at.pull, &at.instance); token != "" && (err != nil || at.pull < 0 || at.instance < 0) {
		return nil, badPullsToken(token)
	}
	s.mu.Lock()
	set, instance := s.byName[name], s.byID[at.study]
	continuesSet := set != nil && instance != nil && instance.set == set.id
	s.mu.Unlock()
	if continuesSet { // A set's own record is large, so it is read only for the first page.
		return s.pullsOfSet(ctx, set.id, at, size)
	}
	record, refunded, err := s.historyOf(ctx, reference{name: name})
	switch {
	case err != nil:
		return nil, err
	case token != "" && at.study != record.GetId():
		return nil, badPullsToken(token)
	case len(record.GetInstances()) > 0:
		page, err := s.pullsOfSet(ctx, record.GetId(), position{}, size)
		if err == nil {
			page.ChosenKeys = chosenKeys(record)
		}
		return page, err
	}
	return s.pullsOf(record, refunded, at, size)
}

func badPullsToken(token string) error {
	return invalid("page_token %.60q is not one that ListPulls gave for this study", token)
}

// historyOf returns a study's record, and the leases whose pulls went back to its budget.
func (s *studyService) historyOf(ctx context.Context, wanted reference) (record *storev1.Study, refunded []int64, err error) {
	record, err = s.inspect(ctx, wanted, func(e *entry) error {
		refunded = e.study.RefundedLeases()
		return nil
	})
	return record, slices.Concat(refunded, record.GetRefundedLeases()), err
}

// pullsOfSet gives a page of the first instance, from a position on, that has had a turn.
func (s *studyService) pullsOfSet(ctx context.Context, set uint64, at position, size int) (*jackpotv1.ListPullsResponse, error) {
	at, found := s.instanceFrom(set, at)
	if !found {
		return &jackpotv1.ListPullsResponse{}, nil
	}
	record, refunded, err := s.historyOf(ctx, reference{id: formatID(at.study)})
	if err != nil {
		return nil, err
	}
	page, err := s.pullsOf(record, refunded, at, size)
	if err != nil {
		return nil, err
	}
	names, err := s.namesOfInstances(ctx, set)
	if err != nil {
		return nil, err
	}
	switch page.Instance = record.GetInstance().GetName(); {
	case at.instance < len(names) && names[at.instance] != "":
		page.Instance = names[at.instance]
	case slices.Contains(names, page.GetInstance()): // Another problem has taken its name.
		page.Instance = fmt.Sprintf("%s (old %d)", page.GetInstance(), at.instance+1)
	}
	if next, more := s.instanceFrom(set, position{instance: at.instance + 1}); more && page.GetNextPageToken() == "" {
		page.NextPageToken = next.String()
	}
	return page, nil
}

// namesOfInstances gives, by position, the names that a set's instances have now, which their own
// records may predate. That of a dropped one is empty.
func (s *studyService) namesOfInstances(ctx context.Context, set uint64) ([]string, error) {
	s.mu.Lock()
	e := cmp.Or(s.byID[set], &entry{})
	names, before := e.instanceNames, e.record
	s.mu.Unlock()
	if names != nil {
		return names, nil
	}
	record, err := s.readRecord(ctx, reference{id: formatID(set)})
	if err != nil {
		return nil, err
	}
	for _, instance := range study.InstancesOf(record) {
		names = append(names, instance.GetName())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.record == before { // No update came between.
		e.instanceNames = names
	}
	return names, nil
}

func (s *studyService) instanceFrom(set uint64, at position) (position, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for owner := s.byID[set]; owner != nil && at.instance < owner.instances; at = (position{instance: at.instance + 1}) {
		if e := s.byName[study.InstanceStudyName(set, at.instance)]; e != nil {
			at.study = e.id
			return at, true
		}
	}
	return at, false
}

func (s *studyService) pullsOf(record *storev1.Study, refunded []int64, at position, size int) (*jackpotv1.ListPullsResponse, error) {
	id := record.GetId()
	page := pullPage{ListPullsResponse: &jackpotv1.ListPullsResponse{ChosenKeys: chosenKeys(record)}, size: size, seeds: study.SeedsOf(record), arms: record.GetArms()}
	page.record, page.refunded = record, map[int64]bool{}
	for _, lease := range refunded {
		page.refunded[lease] = true
	}
	at.study = id
	page.places = make([]int32, len(page.arms))
	for block, err := range s.store.Log(id, at.block) {
		if err != nil {
			return nil, statusOf(err)
		}
		var whole bool
		if at.pull, whole = page.addBlock(block, at.pull); !whole {
			page.NextPageToken = at.String()
			break
		}
		at.block, at.pull = at.block+1, 0
	}
	return page.ListPullsResponse, nil
}

// chosenKeys covers the arms that an update has dropped, too.
func chosenKeys(record *storev1.Study) (keys []string) {
	for _, arm := range record.GetSpec().GetArms() {
		keys = append(keys, spec.ChosenKeys(arm)...)
	}
	for _, arm := range record.GetArms() {
		if arm.GetDropped() != nil {
			keys = append(keys, spec.ChosenKeys(arm.GetDropped())...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// addBlock adds a block's pulls from one on. Where some are left for the next page, it returns the first.
func (p *pullPage) addBlock(block *storev1.Block, from int) (next int, whole bool) {
	passed := 0
	for _, event := range block.GetEvents() {
		closed := event.GetClosed()
		pulls := len(closed.GetOutcomes())
		if start := max(0, from-passed); start < pulls {
			end := min(pulls, start+p.size-len(p.Arms))
			if int(closed.GetArm()) >= len(p.arms) || p.bytes > pageBytes { // An update may have added the arm during this call.
				end = start
			}
			p.add(closed, start, end)
			if end < pulls {
				return passed + end, false
			}
		}
		passed += pulls
	}
	return 0, true
}

func (p *pullPage) add(closed *storev1.Closed, start, end int) {
	if start == end {
		return
	}
	place := &p.places[closed.GetArm()]
	if *place == 0 {
		p.ArmNames = append(p.ArmNames, p.arms[closed.GetArm()].GetName())
		*place = int32(len(p.ArmNames))
		p.bytes += len(p.ArmNames[*place-1])
	}
	p.addDetails(closed, start, end)
	for range end - start {
		p.Arms = append(p.Arms, *place-1)
	}
	p.Seeds = p.seeds.Append(p.Seeds, closed.GetFirst()+int64(start), end-start)
	p.Values = append(p.Values, closed.GetValues()[start:end]...)
	p.Seconds = append(p.Seconds, closed.GetSeconds()[start:end]...)
	p.Outcomes = append(p.Outcomes, closed.GetOutcomes()[start:end]...)
	if p.refunded[closed.GetNumber()] {
		for i := len(p.Outcomes) - (end - start); i < len(p.Outcomes); i++ {
			p.Outcomes[i] = jackpotv1.Outcome_OUTCOME_INTERRUPTED
		}
	}
}

func (p *pullPage) addDetails(closed *storev1.Closed, start, end int) {
	hasLast := end == len(closed.GetOutcomes()) && (closed.GetCurve() != nil || closed.GetUnconfirmed())
	if closed.GetChosen() == nil && !hasLast {
		return
	}
	details := &jackpotv1.PullDetails{First: int32(len(p.Arms)), Count: int32(end - start)}
	if chosen := closed.GetChosen(); chosen != nil {
		details.Chosen = spec.Chosen(p.rangesOf(p.arms[closed.GetArm()]), chosen.GetPoint(), chosen.GetSeconds())
	}
	if hasLast {
		details.Curve, details.Unconfirmed = closed.GetCurve(), closed.GetUnconfirmed()
	}
	p.Details, p.bytes = append(p.Details, details), p.bytes+proto.Size(details)
}

// rangesOf returns a definition that has an arm's ranges.
func (p *pullPage) rangesOf(arm *storev1.Arm) *jackpotv1.Arm {
	if arm.GetDropped() != nil {
		return arm.GetDropped()
	}
	if p.definitions == nil {
		p.definitions = map[string]*jackpotv1.Arm{}
		expanded, _ := spec.Expand(p.record.GetSpec()) // The spec was valid when it was stored.
		for _, one := range expanded {
			p.definitions[one.Def.GetName()] = one.Def
		}
	}
	return p.definitions[arm.GetName()]
}
