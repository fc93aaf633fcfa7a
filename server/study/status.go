package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/forecast"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/summary"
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
	if s.IsSet() {
		s.describeSet(status)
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
	status.RunnersUp = s.instance.runnersUp()
	s.describeRunning(status)
	status.Arms = s.armStatuses()
	if s.IsSet() {
		s.listSet(status)
	}
	if s.summary != nil {
		s.summary.Fill(status, s.outlook())
	}
	// The estimate knows only the pulls that have ended, so it misleads while they are the lesser part.
	if len(status.GetRunning()) > 0 && s.runningCompute() > s.compute/2 {
		status.EvenSplitFactor = nil
	}
	return status
}

func (s *stored) armStatuses() []*jackpotv1.ArmStatus {
	arms := make([]*jackpotv1.ArmStatus, len(s.arms))
	for i := range s.arms {
		a := &s.arms[i]
		arms[i] = &jackpotv1.ArmStatus{
			Name: a.Def.GetName(), Pulls: a.pulls, Counts: a.counts(), ComputeSeconds: a.compute, Share: s.spending(&a.tally) / max(s.spending(&s.tally), leastCost),
			SetAside: s.whyAside(a), Improvements: a.improvements, Improver: a.Improver, Family: a.Family,
		}
		if !s.IsSet() { // Values of different instances do not compare.
			arms[i].Best, arms[i].Unconfirmed = s.instance.bestOf(a)
		}
	}
	return arms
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
	if s.IsSet() {
		return nil, errors.New("a set has no forecast of its own: ask for that of one instance")
	}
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
	return s.summary.Forecast(times, s.outlook()), nil
}

func (s *stored) outlook() summary.Outlook {
	in := &s.instance
	outlook := summary.Outlook{Known: forecast.Known{Best: in.payoffOf(s.Best()), Ceiling: in.bound}}
	if used, _ := s.usedShare(); used > 0 && s.Open() {
		outlook.Left = s.spending(&s.tally) * (1/used - 1)
	}
	switch {
	case s.satisfies():
		outlook.Moot = "the study ends at the first answer"
	case in.proof != nil || in.gapOf(outlook.Best) == 0:
		outlook.Ceiling = outlook.Best
	case s.budget.Target != nil && outlook.Best >= s.sign*s.budget.GetTarget():
		outlook.Moot = "the target is reached"
	}
	return outlook
}

// Charts needs Config.Summarize.
func (s *Study) Charts() *jackpotv1.Charts {
	if s.IsSet() {
		return &jackpotv1.Charts{}
	}
	return s.summary.Charts(s.armStatuses(), s.outlook())
}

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
		if a.Dropped || a.Improver && s.Best() == nil {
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
