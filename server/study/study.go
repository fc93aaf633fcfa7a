// Package study is one study as a state machine: calls in, leases and events out. It does no I/O
// and reads no clock; callers pass the time, in seconds from any origin.
//
// Every lasting change is an event. A method decides, emits events, and Apply carries them out;
// replaying the stored events through Apply alone rebuilds the study and its policy. The caller
// must store the events of TakeEvents before it lets anybody see their effects.
package study

import (
	"fmt"
	"math/rand/v2"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/summary"
)

// Study is not safe for concurrent use.
type Study struct {
	record      *storev1.Study
	budget      *jackpotv1.Budget
	sign        float64 // a payoff is a value times this
	costIsPulls bool
	seeds       Seeds
	arms        []arm
	needs       []*need
	policy      policy.Policy
	recommender policy.Recommender // nil under a max-bandit policy
	summary     *summary.Summary   // nil unless Config.Summarize

	tally
	phase        *storev1.Phase
	elapsed      float64
	best         *jackpotv1.Best
	improvements []*jackpotv1.Improvement
	proof        *storev1.Proved
	notices      notices
	nextHorizon  int64 // the finished pulls at which the policy gets a new estimate

	leases     map[int64]*Lease
	lost       []*Lease // oldest first
	lastLease  int64
	nextPull   int64
	pending    load
	lostPulls  int64
	events     []*storev1.Event
	lastLogged float64 // the elapsed time of the newest event

	crew crew

	// Scratch space, so that a lease allocates little.
	payoffs, costs []float64
	asking         asking
	readyForAsking func(arm int) bool
}

// Config is what a study is built from.
type Config struct {
	// Record is a result of NewRecord or Revise. The study keeps it, and only reads it.
	Record *storev1.Study
	// Summarize keeps the summaries behind medians, the forecast and charts.
	Summarize bool
}

// New returns a running study with no history. Feed it the stored events, if any, then call Begin.
func New(config Config) (*Study, error) {
	record := config.Record
	roster, err := rosterOf(record)
	if err != nil {
		return nil, err
	}
	goal, budget := record.GetSpec().GetGoal(), record.GetSpec().GetBudget()
	s := &Study{
		record:      record,
		budget:      budget,
		sign:        spec.Sign(goal),
		costIsPulls: budget.GetPulls() > 0 && budget.GetTimeSeconds() == 0 && budget.GetComputeSeconds() == 0,
		seeds:       NewSeeds(record.GetSeed()),
		phase:       &storev1.Phase{State: jackpotv1.State_STATE_RUNNING},
		leases:      map[int64]*Lease{},
	}
	s.readyForAsking = s.ready

	described := make([]spec.Arm, len(roster))
	for i, member := range roster {
		described[i] = member.Arm
	}
	s.arms, s.needs = newArms(roster)
	if s.policy, err = policyspec.New(record.GetSpec(), described, rand.New(rand.NewPCG(record.GetSeed(), record.GetId()))); err != nil {
		return nil, err
	}
	s.recommender, _ = s.policy.(policy.Recommender)
	if config.Summarize {
		s.summary = summary.New(described, goal)
	}

	s.updateHorizon()
	for i := range s.arms {
		s.tellPolicyAside(i)
	}
	return s, nil
}

// InheritFrom takes over from a study of the same log, once the events taken from that are replayed:
// it applies those that are not taken yet, and hands them out as its own.
func (s *Study) InheritFrom(old *Study) error {
	for _, event := range old.events {
		if err := s.Apply(event); err != nil {
			return err
		}
	}
	s.events, s.elapsed, s.lastLease = old.events, old.elapsed, old.lastLease
	return nil
}

// Begin ends the replay and starts the clock.
func (s *Study) Begin(now float64) {
	s.crew.now = now
	s.warnOfShortBudget()
	s.settle()
}

// TakeEvents returns the events since the last call.
func (s *Study) TakeEvents() []*storev1.Event {
	events := s.events
	s.events = nil
	return events
}

// Record is what the study was built from.
func (s *Study) Record() *storev1.Study { return s.record }

// Best is nil until there is a solution.
func (s *Study) Best() *jackpotv1.Best { return s.best }

// Pulls is the number of finished pulls.
func (s *Study) Pulls() int64 { return s.pulls }

// Definition is an arm with its grid expanded into params.
func (s *Study) Definition(arm int) *jackpotv1.Arm { return s.arms[arm].Def }

// Seeds gives the seeds of the study's pulls.
func (s *Study) Seeds() Seeds { return s.seeds }

func (s *Study) emit(event *storev1.Event) {
	event.ElapsedSeconds = s.elapsed
	s.events = append(s.events, event)
	if err := s.Apply(event); err != nil {
		panic(fmt.Sprintf("study %q emitted an event that does not apply: %v", s.record.GetName(), err))
	}
}

// beats reports whether a value is strictly better than another.
func (s *Study) beats(value, other float64) bool { return s.sign*value > s.sign*other }
