package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

const usualAskSeconds = 600

func (s *workService) Ask(ctx context.Context, request *jackpotv1.AskRequest) (*jackpotv1.AskResponse, error) {
	return s.ask(ctx, request, func() error { return nil })
}

// ask waits for a lease or the study's end. Its first attempt shares a commit with another change.
func (s *workService) ask(ctx context.Context, request *jackpotv1.AskRequest, before func() error) (*jackpotv1.AskResponse, error) {
	request.LeaseSeconds = cmp.Or(request.GetLeaseSeconds(), usualAskSeconds)
	if seconds := request.GetLeaseSeconds(); !(seconds > 0 && seconds <= spec.MaxDuration.Seconds()) || request.GetMaxPulls() < 0 {
		return nil, invalid("lease_seconds (%g) and max_pulls (%d) must be positive and finite", seconds, request.GetMaxPulls())
	}
	if request.GetRequestId() == "" {
		request.RequestId = rand.Text()
	}
	// There is no work only while the budget's last pulls are out, so looking again is cheap enough.
	const firstWait, longestWait = 2 * time.Millisecond, 250 * time.Millisecond
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		var answer *jackpotv1.AskResponse
		var ended chan struct{}
		err := s.transact(ctx, func() (err error) {
			if wait == firstWait {
				err = before()
			}
			if err == nil {
				answer, ended, err = s.tryAsk(request)
			}
			return err
		})
		if err != nil || answer != nil {
			return answer, err
		}
		if err := s.pause(ctx, wait, ended); err != nil {
			return nil, err
		}
	}
}

func (s *workService) tryAsk(request *jackpotv1.AskRequest) (answer *jackpotv1.AskResponse, ended chan struct{}, err error) {
	e, err := s.lookup(request.GetStudy())
	switch {
	case err != nil:
		return nil, nil, err
	case e.set != 0:
		return nil, nil, errInstance
	case !e.running():
		return &jackpotv1.AskResponse{Done: true}, nil, nil
	case !e.study.TakesAsks():
		return nil, nil, status.Errorf(codes.FailedPrecondition, "study %q has no arm for Ask: such an arm has no command, solver or resident", request.GetStudy())
	}
	lease := s.fleet.Ask(e.record.GetId(), request.GetRequestId(), max(1, int(request.GetMaxPulls())), request.GetLeaseSeconds())
	if lease == nil {
		return nil, e.ended, nil
	}
	return offer(s.byID[lease.Study].study, lease), e.ended, nil
}

func offer(asked *study.Study, lease *study.Lease) *jackpotv1.AskResponse {
	// Only the asker knows the holder, so nobody else can report on the lease.
	token := fmt.Sprintf("%d-%x", lease.Number, lease.Holder)
	if asked.Record().GetSet() != 0 {
		token += "-" + formatID(lease.Study)
	}
	arm := spec.WithChosen(asked.Definition(lease.Arm), asked.Chosen(lease))
	return &jackpotv1.AskResponse{
		Lease: token, Instance: asked.Record().GetInstance(), Arm: arm.GetName(), Params: arm.GetParams(),
		Seeds: asked.Seeds().Append(nil, lease.First, lease.Count), Goal: asked.Record().GetSpec().GetGoal(),
		Best: toBeat(asked, lease), Incumbent: lease.Given,
	}
}

// toBeat is what a result must beat for its solution to be wanted.
func toBeat(asked *study.Study, lease *study.Lease) *jackpotv1.Incumbent {
	switch ranking := asked.Ranking(); {
	case ranking == nil && !asked.Best().GetConfirmed():
		return nil
	case ranking == nil:
		return lease.Given
	case len(ranking.GetValues()) < int(ranking.GetSize()):
		return nil
	default:
		return &jackpotv1.Incumbent{Value: ranking.GetValues()[ranking.GetSize()-1]}
	}
}

func (s *workService) Tell(ctx context.Context, request *jackpotv1.TellRequest) (answer *jackpotv1.TellResponse, err error) {
	answer = &jackpotv1.TellResponse{}
	tell := func() (err error) {
		answer.Accepted, err = s.tell(request)
		return err
	}
	if next := request.GetNext(); next != nil {
		next.Study = cmp.Or(next.GetStudy(), request.GetStudy())
		if next.GetRequestId() == "" && !request.GetRenew() { // A lease closes once, so another such call is a repeat.
			next.RequestId = "next of lease " + request.GetLease()
		}
		answer.Next, err = s.ask(ctx, next, tell)
		return answer, err
	}
	return answer, s.transact(ctx, tell)
}

func (s *workService) tell(request *jackpotv1.TellRequest) (accepted bool, err error) {
	numberText, holderText, _ := strings.Cut(request.GetLease(), "-")
	holderText, instanceID, _ := strings.Cut(holderText, "-")
	number, numberErr := strconv.ParseInt(numberText, 10, 64)
	holder, holderErr := strconv.ParseUint(holderText, 16, 64)
	if numberErr != nil || holderErr != nil {
		return false, invalid("lease %q is not one that Ask gave", request.GetLease())
	}
	if request.GetRenew() && len(request.GetResults()) > 0 {
		return false, invalid("results close a lease, so they cannot go with renew")
	}
	e, err := s.lookup(request.GetStudy())
	if err != nil {
		return false, err
	}
	if instanceID != "" {
		instance, _ := s.find(reference{id: instanceID}) // Like a lease that is gone, a wrong one is not accepted.
		if instance == nil || instance.set != e.id {
			return false, nil
		}
		e = instance
	}
	lease, age := s.fleet.Asked(&jackpotv1.LeaseID{Study: e.record.GetId(), Number: number}, holder)
	if lease == nil {
		return false, nil
	}
	if request.GetRenew() {
		s.fleet.Renew(lease)
		return true, nil
	}
	report := reportOf(request.GetResults(), age, e.record.GetSpec().GetGoal())
	contents := contentsByHash{}
	hash, err := solutionAmong(request.GetResults(), e.study, report, contents)
	if err != nil {
		return false, err
	}
	if report.Solution = storedAs(hash); e.study.Ranking() != nil {
		report.Kept = keptAmong(request.GetResults(), e.study, report, contents)
	}
	return true, s.withSolutions(e.study, contents, func() error { return s.fleet.Tell(lease, report, hash) }, filesOf(report))
}

func storedAs(hash string) *jackpotv1.Solution {
	return &jackpotv1.Solution{Source: &jackpotv1.Solution_Sha256{Sha256: hash}}
}

// keptAmong offers a study that keeps several solutions all that were told, the best first.
func keptAmong(results []*jackpotv1.Result, told *study.Study, report *jackpotv1.Report, contents contentsByHash) (kept []*jackpotv1.Kept) {
	for i, result := range results {
		hash := result.GetSolutionSha256()
		if hash == "" && len(result.GetSolution()) > 0 {
			hash = contents.add(result.GetSolution())
		}
		if hash != "" && !math.IsNaN(report.GetValues()[i]) {
			kept = append(kept, &jackpotv1.Kept{Offset: int32(i), Solution: storedAs(hash)})
		}
	}
	sign, values := spec.Sign(told.Record().GetSpec().GetGoal()), report.GetValues()
	slices.SortStableFunc(kept, func(a, b *jackpotv1.Kept) int {
		return cmp.Compare(sign*values[b.GetOffset()], sign*values[a.GetOffset()])
	})
	return kept
}

// reportOf turns a program's results into a worker's report, so that both take the same way.
// Under the goal satisfy any value is an answer, and a proof without one says that there is none.
func reportOf(results []*jackpotv1.Result, age float64, goal jackpotv1.Goal) *jackpotv1.Report {
	report, satisfy, proven := &jackpotv1.Report{}, goal == jackpotv1.Goal_GOAL_SATISFY, math.NaN()
	for i, result := range results {
		outcome, value, seconds := jackpotv1.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), age/float64(len(results))
		switch {
		case result.GetError() != "":
			outcome = jackpotv1.Outcome_OUTCOME_ERROR
			report.Notices = append(report.Notices, &jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Text: result.GetError()})
		case result.Value != nil && spec.CheckValue(result.GetValue()):
			outcome, value = jackpotv1.Outcome_OUTCOME_OK, result.GetValue()
		case spec.TooLargeHint(result.GetValue()) != "":
			report.Notices = append(report.Notices, &jackpotv1.Notice{Text: spec.TooLargeHint(result.GetValue())})
		}
		if result.Seconds != nil {
			seconds = result.GetSeconds()
		}
		// A report has one prover. That with the best value is the one that no other contradicts.
		if result.GetProved() && result.GetError() == "" && (math.IsNaN(proven) || spec.Sign(goal)*value > spec.Sign(goal)*proven) {
			report.Proof, report.Prover, proven = jackpotv1.Proof_PROOF_DECLARED, new(int32(i)), value
		}
		if satisfy && outcome == jackpotv1.Outcome_OUTCOME_OK {
			value = 0
		} else if satisfy && report.Prover != nil && int(report.GetProver()) == i {
			report.Proof = jackpotv1.Proof_PROOF_INFEASIBLE
		}
		report.Outcomes, report.Values, report.Seconds = append(report.Outcomes, outcome), append(report.Values, value), append(report.Seconds, float32(seconds))
	}
	return report
}

// solutionAmong returns the hash of the solution that the study may want: the new best's, or else a
// proof's. It refuses a new best that would leave the study without the solution that it has.
func solutionAmong(results []*jackpotv1.Result, told *study.Study, report *jackpotv1.Report, contents contentsByHash) (string, error) {
	at := told.ImprovementIn(report.GetValues())
	improves := at >= 0
	if !improves {
		if report.Prover == nil {
			return "", nil
		}
		at = int(report.GetProver())
	}
	hash := results[at].GetSolutionSha256()
	if hash == "" {
		hash = contents.add(results[at].GetSolution())
	}
	if empty := store.Hash(nil); improves && hash == empty && told.Best() != nil && told.Best().GetSolutionSha256() != empty {
		return "", invalid("the value %s beats the best and has no solution, so it would wipe the stored one: tell it again with its solution",
			spec.FormatValue(results[at].GetValue()))
	}
	return hash, nil
}
