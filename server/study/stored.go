package study

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	"github.com/jackpot-search/jackpot/policy"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/summary"
)

// stored is what follows from a study's record and its events. It makes no decisions.
type stored struct {
	record      *storev1.Study
	budget      *jackpotv1.Budget
	sign        float64 // a payoff is a value times this
	costIsPulls bool
	seeds       Seeds
	arms        []arm
	needs       []*need
	policy      policy.Policy
	recommender policy.Recommender // nil under a max-bandit policy
	timer       policy.Timer       // nil unless the policy chooses the length of some arm
	summary     *summary.Summary   // nil unless Config.Summarize
	families    int                // the arms of the spec, before grids are expanded
	learning    []*rangeSearch     // the searches that chooseLearner looks after

	tally
	leaseTable
	instance    instance
	notices     notices
	phase       *storev1.Phase
	elapsed     float64
	lastLogged  float64 // the elapsed time of the newest event
	nextHorizon int64   // the finished pulls at which the policy gets a new estimate

	// set is nil but for a set, and instanceLimits is then the budget of each of its instances.
	set            *setState
	instanceLimits *jackpotv1.Budget
	turn           turnState

	memoryKeys []string // by arm, where the study learns or teaches

	refundedCompute float64
	refundedLeases  []int64

	// Scratch space, so that a lease allocates little.
	payoffs, costs []float64
}

func newStored(config Config) (*stored, error) {
	record := config.Record
	goal, budget := record.GetSpec().GetGoal(), record.GetSpec().GetBudget()
	pulls := max(budget.GetPulls(), record.GetSetBudget().GetPulls(), record.GetSpec().GetEach().GetPulls())
	s := &stored{
		record:      record,
		budget:      cmp.Or(budget, &jackpotv1.Budget{}),
		families:    len(record.GetSpec().GetArms()),
		sign:        spec.Sign(goal),
		costIsPulls: pulls > 0 && !limitsSeconds(record.GetSpec(), record.GetSetBudget()),
		set:         newSetState(record),
		seeds:       SeedsOf(record),
		leaseTable:  leaseTable{leases: map[int64]*Lease{}},
		instance:    instance{sign: spec.Sign(goal), inputs: map[string]bool{}, bounds: map[int]float64{}, bound: math.Inf(1), ranking: ranking{size: 1}},
		phase:       &storev1.Phase{State: jackpotv1.State_STATE_RUNNING},
	}
	for _, file := range record.GetSpec().GetFiles() {
		s.instance.inputs[file.GetSha256()] = true
	}
	described, err := armsOf(record)
	if err != nil {
		return nil, err
	}
	s.arms, s.needs = newArms(described)
	prior := record.GetPrior()
	if s.IsSet() || record.GetSet() != 0 || len(record.GetLessons()) > 0 {
		s.memoryKeys = memoryKeys(described)
	}
	if s.IsSet() {
		s.set.memory = recall(record.GetLessons(), s.memoryKeys)
	} else if len(record.GetLessons()) > 0 {
		prior = recall(record.GetLessons(), s.memoryKeys).Prior(s.memoryKeys)
	}
	if s.policy, err = policyspec.New(record.GetSpec(), described, prior, rand.New(rand.NewPCG(record.GetSeed(), 0))); err != nil {
		return nil, err
	}
	s.recommender, _ = s.policy.(policy.Recommender)
	if slices.ContainsFunc(described, func(a spec.Arm) bool { return a.Timed }) {
		s.timer, _ = s.policy.(policy.Timer)
	}
	if s.IsSet() {
		s.instanceLimits = spec.ForInstance(record.GetSpec(), record.GetSpec().GetInstances()[0]).GetBudget()
	} else if config.Summarize {
		s.summary = summary.New(described, record.GetSpec())
	}
	s.updateHorizon()
	s.tellPolicyOfAllArms()
	return s, nil
}

// limitsSeconds reports whether time or compute limits a study, or the set that it is an instance of.
func limitsSeconds(studySpec *jackpotv1.StudySpec, setBudget *jackpotv1.Budget) bool {
	return spec.LimitsSeconds(studySpec) || spec.LimitsSeconds(&jackpotv1.StudySpec{Budget: setBudget})
}

// Record is what the study was built from.
func (s *stored) Record() *storev1.Study { return s.record }

// Pulls is the number of finished pulls.
func (s *stored) Pulls() int64 { return s.pulls }

// Definition is an arm with its grid expanded into params.
func (s *stored) Definition(arm int) *jackpotv1.Arm { return s.arms[arm].Def }

// Chosen is what the policy picked for a lease beside its arm, as the solver gets it.
func (s *stored) Chosen(lease *Lease) map[string]string {
	return spec.Chosen(s.arms[lease.Arm].Def, lease.chosen.GetPoint(), lease.chosen.GetSeconds())
}

func (s *stored) satisfies() bool { return s.record.GetSpec().GetGoal() == jackpotv1.Goal_GOAL_SATISFY }

// computeLimit is the budget of compute with what was given back to it, or zero for none.
func (s *stored) computeLimit() float64 {
	if s.budget.GetComputeSeconds() == 0 {
		return 0
	}
	return s.budget.GetComputeSeconds() + s.refundedCompute
}

// Seeds gives the seeds of the study's pulls.
func (s *stored) Seeds() Seeds { return s.seeds }

// State is running until the last lease is closed.
func (s *stored) State() jackpotv1.State { return s.phase.GetState() }

// Open reports whether the study runs and is not ending. Once it is not, its leases should be cancelled.
func (s *stored) Open() bool { return s.phase.GetReason() == notEnded }

// TakesAsks reports whether the study has an arm for Ask.
func (s *stored) TakesAsks() bool {
	return slices.ContainsFunc(s.needs, func(n *need) bool { return n.external })
}

// Wanted reports whether a lease should run on: the study is open and still has its arm.
func (s *stored) Wanted(lease *Lease) bool { return s.Open() && !s.arms[lease.Arm].Dropped }

// Solutions lists the hashes of the solutions that the study still needs.
func (s *stored) Solutions() []string {
	hashes := slices.Collect(s.instance.files)
	for _, lease := range s.leases {
		if lease.Given != nil {
			hashes = append(hashes, lease.Given.GetSolutionSha256())
		}
	}
	return hashes
}

// LeaseUsesFile reports whether a file is an input or an incumbent of an open lease.
func (s *stored) LeaseUsesFile(hash string) bool {
	if len(s.leases) > 0 && s.instance.inputs[hash] {
		return true
	}
	for _, lease := range s.leases {
		if lease.Given != nil && lease.Given.GetSolutionSha256() == hash {
			return true
		}
	}
	return false
}
