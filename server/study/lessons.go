package study

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/memory"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Instances before the latest so many add next to nothing to a memory.
const mostLessons = 100

// memoryKeys names arms by their positions. Improvers and dropped arms take no part.
func memoryKeys(arms []spec.Arm) []string {
	keys := make([]string, len(arms))
	for i, arm := range arms {
		if !arm.Improver && !arm.Dropped {
			keys[i] = strconv.Itoa(i)
		}
	}
	return keys
}

func encodeEvidence(evidence memory.Evidence) *storev1.Evidence {
	encoded := &storev1.Evidence{}
	for _, key := range slices.Sorted(maps.Keys(evidence)) {
		arm, _ := strconv.Atoi(key) // It is one of memoryKeys.
		result := evidence[key]
		encoded.Arms = append(encoded.Arms, &storev1.ArmEvidence{Arm: int32(arm), Pulls: result.Pulls, Solved: result.Solved, Cost: result.Cost, Credit: result.Credit})
	}
	return encoded
}

// decodeEvidence leaves out the arms that have no key.
func decodeEvidence(encoded *storev1.Evidence, keys []string) memory.Evidence {
	evidence := memory.Evidence{}
	for _, result := range encoded.GetArms() {
		if arm := int(result.GetArm()); arm >= 0 && arm < len(keys) && keys[arm] != "" {
			evidence[keys[arm]] = memory.Result{Pulls: result.GetPulls(), Solved: result.GetSolved(), Cost: result.GetCost(), Credit: result.GetCredit()}
		}
	}
	return evidence
}

// recall starts a memory from a record's lessons, which have yet to earn its trust.
func recall(lessons []*storev1.Evidence, keys []string) *memory.Memory {
	recalled := &memory.Memory{}
	for _, lesson := range lessons {
		recalled.Add(keys, decodeEvidence(lesson, keys))
	}
	recalled.Doubt()
	return recalled
}

// Lessons gathers what earlier studies have to say about the arms of a new one.
type Lessons struct {
	record             *storev1.Study
	keys               []string
	byName, byWhatRuns map[string]string
}

// NewLessons returns a gatherer that adds to the record of a study that has not begun.
func NewLessons(record *storev1.Study) (*Lessons, error) {
	arms, err := armsOf(record)
	l := &Lessons{record: record, keys: memoryKeys(arms), byName: map[string]string{}, byWhatRuns: map[string]string{}}
	for i, arm := range arms {
		l.byName[arm.Def.GetName()] = l.keys[i]
		runs := whatRuns(arm.Def)
		if _, twice := l.byWhatRuns[runs]; twice {
			l.byWhatRuns[runs] = "" // Only their names tell such arms apart.
		} else {
			l.byWhatRuns[runs] = l.keys[i]
		}
	}
	return l, err
}

// whatRuns is equal for arms that run the same thing, whatever their names and patterns.
func whatRuns(arm *jackpotv1.Arm) string {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(&jackpotv1.Arm{ // Its texts are valid.
		Command: arm.GetCommand(), Solver: arm.GetSolver(), Resident: arm.GetResident(), Params: arm.GetParams(), Ranges: arm.GetRanges(),
		Env: arm.GetEnv(), Templates: arm.GetTemplates(), Slots: int32(spec.Slots(arm)), TimeoutSeconds: arm.GetTimeoutSeconds(),
	})
	return string(encoded)
}

// match gives, for each arm of an earlier study, the key of the new arm that runs the same. Failing
// that it goes by name, since a command often differs only in the name of the day's input.
func (l *Lessons) match(earlier []spec.Arm) []string {
	keys, taken := make([]string, len(earlier)), map[string]bool{}
	for i, arm := range earlier {
		keys[i] = l.byWhatRuns[whatRuns(arm.Def)]
		taken[keys[i]] = true
	}
	for i, arm := range earlier {
		if key := l.byName[arm.Def.GetName()]; keys[i] == "" && !taken[key] {
			keys[i] = key
		}
	}
	return keys
}

// AddStudy learns from the log of a study or a set.
func (l *Lessons) AddStudy(earlier *storev1.Study, log iter.Seq2[*storev1.Block, error]) error {
	arms, err := armsOf(earlier)
	if err != nil {
		return err
	}
	keys, sign := l.match(arms), spec.Sign(earlier.GetSpec().GetGoal())
	var recorder memory.Recorder
	var payoffs, costs []float64
	for block, err := range log {
		if err != nil {
			return err
		}
		for _, event := range block.GetEvents() {
			l.add(decodeEvidence(event.GetTurnEnded().GetEvidence(), keys))
			closed := event.GetClosed()
			if arm := int(closed.GetArm()); closed != nil && arm < len(keys) && keys[arm] != "" {
				payoffs, costs = appendPulls(payoffs[:0], costs[:0], closed, sign)
				recorder.Observe(keys[arm], payoffs, costs)
			}
		}
	}
	l.add(recorder.Evidence())
	return nil
}

func appendPulls(payoffs, costs []float64, closed *storev1.Closed, sign float64) ([]float64, []float64) {
	for i, outcome := range closed.GetOutcomes() {
		if outcome == jackpotv1.Outcome_OUTCOME_INTERRUPTED {
			break
		}
		payoff := sign * closed.GetValues()[i]
		if math.IsNaN(payoff) {
			payoff = policy.NoSolution
		}
		payoffs, costs = append(payoffs, payoff), append(costs, max(float64(closed.GetSeconds()[i]), leastCost))
	}
	return payoffs, costs
}

// AddInstance learns from the pulls of one instance, whose arms are known only by name.
func (l *Lessons) AddInstance(pulls func(observe func(arm string, payoffs, costs []float64))) {
	var recorder memory.Recorder
	pulls(func(arm string, payoffs, costs []float64) {
		if key := l.byName[arm]; key != "" {
			recorder.Observe(key, payoffs, costs)
		}
	})
	l.add(recorder.Evidence())
}

// add skips evidence that cannot compare two arms.
func (l *Lessons) add(evidence memory.Evidence) {
	if len(evidence) > 1 {
		l.record.Lessons = append(l.record.Lessons, encodeEvidence(evidence))
		l.record.Lessons = l.record.GetLessons()[max(0, len(l.record.GetLessons())-mostLessons):]
	}
}

// noLessonsHint is for a `learn_from` that has taught nothing.
func (s *stored) noLessonsHint() string {
	if len(s.record.GetSpec().GetLearnFrom()) == 0 || len(s.record.GetLessons()) > 0 {
		return ""
	}
	return "learn_from teaches nothing: it is read only when a study is created, and must have values of at least two of this study's arms"
}
