package study

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy/memory"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// A set is a study that grants no leases of its own. Each of its instances is a study too, with its
// own log, which runs in turns at the set's budget and takes no memory between them. The set's log
// says when turns began and what they came to, and its tallies cover the turns that have ended.

// setState is the stored state of a set.
type setState struct {
	// rows is by position in the record, and order has the positions of the spec's instances.
	rows      []row
	order     []int
	openTurns int
	// changes counts the events that may have changed which instance is next.
	changes   int
	extended  *storev1.Extended
	standings []standing // by arm
	memory    *memory.Memory
	// refusal is why the latest instances failed without a pull, and refusals how many in a row did.
	refusal  string
	refusals int
}

// row is one instance as its set knows it.
type row struct {
	spec *jackpotv1.Instance // nil once it is dropped
	// status is as of the end of its last turn, or nil. shown is the same as users last saw it.
	status, shown *jackpotv1.InstanceStatus
	endingArm     *int32 // as in TurnEnded
	bests         []armPayoff
	promise       float64
	longPulls     bool
	hasTurn       bool
	// started is set once it has had a turn that the set's end did not cut short, and final where
	// no further turn would help.
	started, final bool
}

type armPayoff struct {
	arm    int
	payoff float64
}

// standing sums how an arm has done on the instances.
type standing struct {
	instances, wins int32
	gaps            float64
}

// IsSet reports whether the study is a set of instances.
func (s *stored) IsSet() bool { return s.set != nil }

type instanceKey struct{ path, sha256 string }

func keyOf(instance *jackpotv1.Instance) instanceKey {
	return instanceKey{instance.GetFile().GetPath(), instance.GetFile().GetSha256()}
}

// placeInstances keeps every instance's position. A file whose content changed is a new instance.
func placeInstances(old *storev1.Study, next *jackpotv1.StudySpec) []*storev1.Instance {
	placed, known := slices.Clone(old.GetInstances()), map[instanceKey]bool{}
	for _, instance := range placed {
		known[instanceKey{instance.GetPath(), instance.GetSha256()}] = true
	}
	for _, instance := range next.GetInstances() {
		if key := keyOf(instance); !known[key] {
			id := rand.NewPCG(old.GetId(), uint64(len(placed))).Uint64()
			placed = append(placed, &storev1.Instance{Id: id, Path: key.path, Sha256: key.sha256})
		}
	}
	return placed
}

// InstancesOf gives the instance of the spec at each position of a set's record, or nil for one
// that the spec has dropped.
func InstancesOf(record *storev1.Study) []*jackpotv1.Instance {
	byKey := make(map[instanceKey]*jackpotv1.Instance, len(record.GetInstances()))
	for _, instance := range record.GetSpec().GetInstances() {
		byKey[keyOf(instance)] = instance
	}
	instances := make([]*jackpotv1.Instance, len(record.GetInstances()))
	for position, stored := range record.GetInstances() {
		instances[position] = byKey[instanceKey{stored.GetPath(), stored.GetSha256()}]
	}
	return instances
}

func newSetState(record *storev1.Study) *setState {
	if len(record.GetInstances()) == 0 {
		return nil
	}
	set := &setState{rows: make([]row, len(record.GetInstances())), standings: make([]standing, len(record.GetArms()))}
	positions := map[*jackpotv1.Instance]int{}
	for position, instance := range InstancesOf(record) {
		set.rows[position].spec, positions[instance] = instance, position
	}
	for _, instance := range record.GetSpec().GetInstances() {
		set.order = append(set.order, positions[instance])
	}
	return set
}

// InstanceStudyName is the name under which a set's instance is stored.
func InstanceStudyName(set uint64, position int) string {
	return fmt.Sprintf("%016x/%d", set, position)
}

// InstanceRecord describes the study of an instance for its next turn, under the set's present spec.
func (s *stored) InstanceRecord(position int) *storev1.Study {
	set := s.record
	return &storev1.Study{
		Id: set.GetInstances()[position].GetId(), Name: InstanceStudyName(set.GetId(), position),
		Spec: spec.ForInstance(set.GetSpec(), s.set.rows[position].spec), Arms: set.GetArms(),
		Seed: rand.NewPCG(set.GetSeed(), uint64(position)).Uint64() >> 11, // As for any seed, a float must hold it.
		Set:  set.GetId(), Position: int32(position), SetBudget: set.GetSpec().GetBudget(), Instance: s.set.rows[position].spec,
		Prior: s.set.memory.Prior(s.memoryKeys),
	}
}

// OpenTurns lists the ids of the instances whose turn has not ended. After a replay, give each to Adopt.
func (s *stored) OpenTurns() (ids []uint64) {
	for position, instance := range s.record.GetInstances() {
		if s.set.rows[position].hasTurn {
			ids = append(ids, instance.GetId())
		}
	}
	return ids
}

func (s *stored) applyTurnBegan(position int32) error {
	if s.set == nil || position < 0 || int(position) >= len(s.set.rows) || s.set.rows[position].hasTurn {
		return fmt.Errorf("instance %d cannot begin a turn", position)
	}
	s.set.rows[position].hasTurn = true
	s.set.openTurns++
	s.set.changes++
	return nil
}

func (s *stored) applyTurnEnded(ended *storev1.TurnEnded) error {
	ended = withoutDroppedClaims(ended, s.record.GetArms())
	position, status := ended.GetInstance(), ended.GetStatus()
	if s.set == nil || position < 0 || int(position) >= len(s.set.rows) || !s.set.rows[position].hasTurn {
		return fmt.Errorf("instance %d has no turn to end", position)
	}
	set, r := s.set, &s.set.rows[position]
	set.openTurns--
	set.changes++
	set.countStandings(r, s.sign, -1)
	*r = row{spec: r.spec, status: status, endingArm: ended.EndingArm, promise: ended.GetPromise(), longPulls: ended.GetLongPulls(), started: r.started}
	for _, entry := range ended.GetArms() {
		if err := s.checkArm(entry.GetArm()); err != nil {
			return err
		}
		a, spent := &s.arms[entry.GetArm()], s.tallyOf(entry)
		a.merge(&spent)
		s.merge(&spent)
		if entry.Unconfirmed != nil {
			a.addValue(entry.GetUnconfirmed(), s.sign, false)
		}
		if entry.Best != nil {
			a.addValue(entry.GetBest(), s.sign, status.GetBest().GetConfirmed())
			r.bests = append(r.bests, armPayoff{a.number, s.sign * entry.GetBest()})
		}
	}
	set.countStandings(r, s.sign, +1)
	if evidence := ended.GetEvidence(); evidence != nil {
		set.memory.Add(s.memoryKeys, decodeEvidence(evidence, s.memoryKeys))
	}

	switch status.GetEndReason() {
	case jackpotv1.EndReason_END_REASON_STOPPED:
	case jackpotv1.EndReason_END_REASON_TURN:
		r.started = true
	case jackpotv1.EndReason_END_REASON_FAILED: // An arm that was added or mended since may work.
		r.final = int(ended.GetArmCount()) == len(s.arms)
	case jackpotv1.EndReason_END_REASON_PROVED, jackpotv1.EndReason_END_REASON_INFEASIBLE:
		r.final = true
	case jackpotv1.EndReason_END_REASON_DECIDED:
		sameChoice := proto.Equal(ended.GetPolicy(), s.record.GetSpec().GetPolicy()) && int(ended.GetArmCount()) == len(s.arms)
		r.started, r.final = true, sameChoice && proto.Equal(ended.GetLimits(), s.instanceLimits)
	default:
		r.started, r.final = true, proto.Equal(ended.GetLimits(), s.instanceLimits)
	}
	if set.refusals++; status.GetMessage() != set.refusal || status.GetPulls() > 0 || status.GetEndReason() != jackpotv1.EndReason_END_REASON_FAILED {
		set.refusal, set.refusals = status.GetMessage(), 0
	}
	return nil
}

// withoutDroppedClaims takes the proof and the bound of a dropped arm out of a turn's result, as a
// replay of the instance would. A turn that they ended counts as cut short.
func withoutDroppedClaims(ended *storev1.TurnEnded, arms []*storev1.Arm) *storev1.TurnEnded {
	losesEnd, losesBound := isDropped(ended.EndingArm, arms), isDropped(ended.BoundingArm, arms)
	if !losesEnd && !losesBound || ended.GetStatus() == nil {
		return ended
	}
	ended = proto.CloneOf(ended)
	status := ended.GetStatus()
	if losesBound {
		status.Bound, status.Gap, ended.Promise = nil, nil, unknownPromise // The gap had capped its promise.
	}
	if losesEnd {
		status.EndReason, status.Message, status.AnswerSha256 = jackpotv1.EndReason_END_REASON_STOPPED, "", ""
	}
	return ended
}

func isDropped(arm *int32, arms []*storev1.Arm) bool {
	return arm != nil && *arm >= 0 && int(*arm) < len(arms) && arms[*arm].GetDropped() != nil
}

func (s *stored) tallyOf(entry *storev1.ArmTurn) tally {
	counts := entry.GetCounts()
	t := tally{
		ok: counts.GetOk(), noSolution: counts.GetNoSolution(), stopped: counts.GetStopped(), errors: counts.GetError(), interrupted: counts.GetInterrupted(),
		compute: entry.GetComputeSeconds(), cost: entry.GetComputeSeconds(),
	}
	if t.pulls = t.proper() + t.errors; s.costIsPulls {
		t.cost = float64(t.pulls)
	}
	return t
}

// countStandings adds an instance to the arms' standings, or with -1 takes it out.
func (set *setState) countStandings(r *row, sign float64, times int32) {
	if r.spec == nil || r.status.GetBest() == nil {
		return
	}
	best := sign * r.status.GetBest().GetValue()
	for _, own := range r.bests {
		standing := &set.standings[own.arm]
		standing.instances += times
		if exceeds(best, own.payoff) {
			standing.gaps += float64(times) * (best - own.payoff) / max(math.Abs(best), math.Abs(own.payoff))
		} else {
			standing.wins += times
		}
	}
}

// forgiveFailures gives the instances that failed another first turn. Their promise would not earn them a later one.
func (set *setState) forgiveFailures() {
	for i := 0; set != nil && i < len(set.rows); i++ {
		if r := &set.rows[i]; r.status.GetEndReason() == jackpotv1.EndReason_END_REASON_FAILED || !r.final && onlyErrors(r.status) {
			r.started, r.final, set.refusals = false, false, 0
			set.changes++
		}
	}
}

// has reports whether a condition held for any instance at the end of its last turn.
func (set *setState) has(holds func(*jackpotv1.InstanceStatus) bool) bool {
	return set != nil && slices.ContainsFunc(set.rows, func(r row) bool { return holds(r.status) })
}

// keepsAProof reports whether any instance would stay proved under the given arms.
func (set *setState) keepsAProof(arms []*storev1.Arm) bool {
	return set != nil && slices.ContainsFunc(set.rows, func(r row) bool { return proved(r.status) && !isDropped(r.endingArm, arms) })
}

func onlyErrors(status *jackpotv1.InstanceStatus) bool {
	return status.GetPulls() > 0 && status.GetPulls() == status.GetCounts().GetError()
}

func hasBest(status *jackpotv1.InstanceStatus) bool { return status.GetBest() != nil }

func answered(status *jackpotv1.InstanceStatus) bool { return hasBest(status) || proved(status) }

func proved(status *jackpotv1.InstanceStatus) bool {
	return status.GetEndReason() == jackpotv1.EndReason_END_REASON_PROVED || status.GetEndReason() == jackpotv1.EndReason_END_REASON_INFEASIBLE
}
