package server

import (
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
}

const positionFormat = "%x-%d-%d"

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
	var refunded []int64
	record, err := s.inspect(ctx, reference{name: request.GetStudy()}, func(e *entry) error {
		refunded = e.study.RefundedLeases()
		return nil
	})
	if err != nil {
		return nil, err
	}
	id := record.GetId()
	page := pullPage{ListPullsResponse: &jackpotv1.ListPullsResponse{ChosenKeys: chosenKeys(record)}, size: size, seeds: study.SeedsOf(record), arms: record.GetArms()}
	page.record, page.refunded = record, map[int64]bool{}
	for _, lease := range slices.Concat(refunded, record.GetRefundedLeases()) {
		page.refunded[lease] = true
	}
	at := position{study: id}
	if token := request.GetPageToken(); token != "" {
		if _, err := fmt.Sscanf(token, positionFormat, &at.study, &at.block, &at.pull); err != nil || at.study != id || at.pull < 0 {
			return nil, invalid("page_token %q is not one that ListPulls gave for this study", token)
		}
	}

	page.places = make([]int32, len(page.arms))
	for block, err := range s.store.Log(id, at.block) {
		if err != nil {
			return nil, statusOf(err)
		}
		var whole bool
		if at.pull, whole = page.addBlock(block, at.pull); !whole {
			page.NextPageToken = fmt.Sprintf(positionFormat, at.study, at.block, at.pull)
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
