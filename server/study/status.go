package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/policy/catalog"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Brief is the status without its lists and estimates.
func (s *Study) Brief() *jackpotv1.StudyStatus {
	status := &jackpotv1.StudyStatus{
		State: s.State(), Message: s.phase.GetMessage(),
		Goal: s.record.GetSpec().GetGoal(), Budget: s.budget, Policy: s.policyName(), Seed: s.record.GetSeed(),
		Pulls: s.pulls, Counts: s.counts(), PendingPulls: s.pending.pulls,
		ComputeSeconds: s.compute, ElapsedSeconds: s.elapsed, CostIsPulls: s.costIsPulls,
		Recommendation: s.Recommendation(),
	}
	s.instance.describe(status)
	if used, limited := s.usedShare(); limited {
		if limit := s.computeLimit(); limit > 0 {
			used = max(used, min(1, (s.compute+s.runningCompute())/limit))
		}
		status.Progress = &used
	}
	switch {
	case s.Open():
		status.Message, status.Workers = s.waitingFor(), s.workers.countSuiting(s.needs)
	case s.State() == jackpotv1.State_STATE_RUNNING:
		status.Message, status.Workers = status.GetMessage()+"; collecting the last results", s.workers.countSuiting(s.needs)
	default:
		status.EndReason = s.phase.GetReason()
	}
	return status
}

// Status shares parts with the study: they must not be changed.
func (s *Study) Status() *jackpotv1.StudyStatus {
	status := s.Brief()
	status.Improvements, status.Notices = slices.Clip(s.instance.improvements), slices.Clip(s.notices.list)
	s.describeRunning(status)
	status.Arms = make([]*jackpotv1.ArmStatus, len(s.arms))
	for i := range s.arms {
		a := &s.arms[i]
		status.Arms[i] = &jackpotv1.ArmStatus{
			Name: a.Def.GetName(), Pulls: a.pulls, Counts: a.counts(), ComputeSeconds: a.compute, Share: s.spending(&a.tally) / max(s.spending(&s.tally), leastCost),
			SetAside: s.whyAside(a), Improvements: a.improvements, Improver: a.Improver, Family: a.Family,
		}
		if a.hasValue() {
			status.Arms[i].Best = proto.Float64(s.sign * a.top)
		}
	}
	if s.summary != nil {
		s.summary.Fill(status)
		status.Forecast = s.unlessProved(status.GetForecast())
	}
	return status
}

// spending is a tally's cost, with that of its interrupted pulls where the budget counts seconds.
func (s *stored) spending(t *tally) float64 {
	if s.costIsPulls {
		return t.cost
	}
	return t.cost + t.interruptedCompute
}

// Recommendation is nil unless a mean-bandit policy has seen a value.
func (s *Study) Recommendation() *jackpotv1.Recommendation {
	if s.recommender == nil {
		return nil
	}
	found, ok := s.recommender.Recommend()
	if !ok {
		return nil
	}
	low, high := s.sign*found.Low, s.sign*found.High
	return &jackpotv1.Recommendation{
		Arm: s.arms[found.Arm].Def.GetName(), Mean: s.sign * found.Mean, Low: min(low, high), High: max(low, high), Certified: found.Certified,
	}
}

// Forecast says what a further budget would bring; nil stands for the same again. It needs Config.Summarize.
func (s *Study) Forecast(further *jackpotv1.Budget) (*jackpotv1.Forecast, error) {
	times, named := 1.0, 0
	for _, pair := range [...][2]float64{
		{float64(further.GetPulls()), float64(s.pulls)},
		{further.GetTimeSeconds(), s.elapsed},
		{further.GetComputeSeconds(), s.compute},
	} {
		if pair[0] != 0 {
			times, named = pair[0]/max(pair[1], leastCost), named+1
		}
	}
	const absurdTimes = 1e30
	if named > 1 || !(times > 0 && times < absurdTimes) {
		return nil, errors.New("a further budget is one positive amount of pulls, time or compute")
	}
	return s.unlessProved(s.summary.Forecast(times * s.cost)), nil
}

func (s *Study) unlessProved(forecast *jackpotv1.Forecast) *jackpotv1.Forecast {
	if s.instance.proof != nil || s.instance.gapOf(s.instance.payoffOf(s.Best())) == 0 {
		return &jackpotv1.Forecast{Cost: forecast.GetCost()}
	}
	return forecast
}

// Charts needs Config.Summarize.
func (s *Study) Charts() *jackpotv1.Charts { return s.summary.Charts() }

func (s *stored) policyName() string {
	return cmp.Or(s.record.GetSpec().GetPolicy().GetName(), catalog.Default)
}

// waitingFor says why a running study gets no pulls. It is empty where it does.
func (s *Study) waitingFor() string {
	if s.workers.attached {
		if s.workers.busyElsewhere {
			return "waiting: other studies hold every slot that it can use, and its time stands still"
		}
		return ""
	}
	for i := range s.arms {
		a := &s.arms[i]
		if a.dropped || a.Improver && s.Best() == nil {
			continue
		}
		if len(s.workers.list) == 0 {
			return "waiting: " + s.workers.whyUnmet(a.need, s.stored)
		}
		if reason := s.whyAside(a); reason != "" {
			return fmt.Sprintf("waiting: arm %q cannot run: %s", a.Def.GetName(), reason)
		}
	}
	return ""
}
