package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// NewRecord describes a new study of a valid spec. The seed counts only where the spec has none.
func NewRecord(id uint64, name string, studySpec *jackpotv1.StudySpec, seed uint64) (*storev1.Study, error) {
	arms, err := spec.Expand(studySpec)
	if err != nil {
		return nil, err
	}
	if studySpec.Seed != nil {
		seed = studySpec.GetSeed()
	}
	record := &storev1.Study{Id: id, Name: name, Spec: studySpec, Seed: seed}
	record.Instances = placeInstances(record, studySpec)
	for _, arm := range arms {
		record.Arms = append(record.Arms, &storev1.Arm{Name: arm.Def.GetName()})
	}
	return record, nil
}

// Revision is a valid spec compared with a study's arms, which is the slow part of changing a study.
type Revision struct {
	spec *jackpotv1.StudySpec
	arms []*storev1.Arm
	// changed has the positions of the arms that keep their name and would give other results.
	changed   []int
	byName    map[string]spec.Arm
	instances []*storev1.Instance

	keepsAnArm, keepsInstances bool
}

// NewRevision prepares a spec for Revise on the study of a record.
func NewRevision(record *storev1.Study, studySpec *jackpotv1.StudySpec) (*Revision, error) {
	old, err := armsOf(record)
	if err != nil {
		return nil, err
	}
	arms, byName, err := expandByName(studySpec, nil)
	revision := &Revision{spec: studySpec, byName: byName, instances: placeInstances(record, studySpec)}
	revision.placeArms(old, arms)
	revision.keepsInstances = keepsInstances(record, &storev1.Study{Spec: studySpec, Instances: revision.instances})
	return revision, err
}

func expandByName(studySpec *jackpotv1.StudySpec, setBudget *jackpotv1.Budget) ([]spec.Arm, map[string]spec.Arm, error) {
	arms, err := spec.ExpandTimed(studySpec, limitsSeconds(studySpec, setBudget))
	byName := make(map[string]spec.Arm, len(arms))
	for _, arm := range arms {
		byName[arm.Def.GetName()] = arm
	}
	return arms, byName, err
}

// armsOf describes every arm that a study has or once had, in the order of its record.
func armsOf(record *storev1.Study) ([]spec.Arm, error) {
	_, byName, err := expandByName(record.GetSpec(), record.GetSetBudget())
	if err != nil {
		return nil, err
	}
	arms := make([]spec.Arm, len(record.GetArms()))
	for i, stored := range record.GetArms() {
		if definition := proto.CloneOf(stored.GetDropped()); definition != nil {
			definition.Name = stored.GetName()
			arms[i] = spec.Arm{Family: stored.GetName(), Improver: spec.BuildsOnBest(definition), Dropped: true, Def: definition}
		} else if arms[i] = byName[stored.GetName()]; arms[i].Def == nil {
			return nil, fmt.Errorf("its spec has no arm %q", stored.GetName())
		}
	}
	return arms, nil
}

// ConflictError refuses a change after which the study's best would no longer mean the same.
type ConflictError struct {
	Study, Change string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("study %q has results, and %s", e.Study, e.Change)
}

// Revise returns the record under which this study's log goes on with a new, valid spec. It
// returns nil where the study should start over: it has no value, and its problem or an arm changed.
func (s *Study) Revise(revision *Revision) (*storev1.Study, error) {
	next := revision.spec
	change, replaced := s.changeOfProblem(next), len(revision.changed) > 0
	// A set knows only the turns that have ended.
	anywhere := func(holds func(*Study) bool) bool { return holds(s) || slices.ContainsFunc(s.Active(), holds) }
	for _, i := range revision.changed {
		gaveValue := func(in *Study) bool { return i < len(in.arms) && in.arms[i].hasValue() }
		if old := s.arms[i].Def; change == "" && anywhere(gaveValue) {
			change = fmt.Sprintf("the %s of arm %q changed", firstDifference(old, revision.byName[old.GetName()].Def), old.GetName())
		}
	}
	hasResult := anywhere((*Study).hasResult) || s.set.keepsAProof(revision.arms)
	// Nothing else tells two problems apart that have no inputs.
	if change == "" && hasResult && len(next.GetFiles())+len(next.GetInstances()) == 0 && !revision.keepsAnArm {
		change = "all its arms were replaced"
	}
	if !hasResult && (change != "" || replaced) || s.NeverWorked() {
		return nil, nil
	}
	if change != "" {
		return nil, &ConflictError{Study: s.record.GetName(), Change: change}
	}
	return &storev1.Study{
		Id: s.record.GetId(), Name: s.record.GetName(), Seed: s.record.GetSeed(), RequestId: s.record.GetRequestId(),
		WideSeeds: s.record.GetWideSeeds(), Spec: next, Arms: revision.arms, Instances: revision.instances,
		Lessons: s.record.GetLessons(),
	}, nil
}

// Continues is false where the spec drops every arm or every instance, or has other content under an
// instance's name. That is how another portfolio of the same name looks.
func (r *Revision) Continues() bool { return r.keepsAnArm && r.keepsInstances }

func keepsInstances(old, revised *storev1.Study) bool {
	before, after := InstancesOf(old), InstancesOf(revised)
	names := map[string]bool{}
	for _, instance := range revised.GetSpec().GetInstances() {
		names[instance.GetName()] = true
	}
	kept := len(before) == 0
	for position, instance := range before {
		if instance != nil && after[position] == nil && names[instance.GetName()] {
			return false
		}
		kept = kept || instance != nil && after[position] != nil
	}
	return kept
}

// NeverWorked reports whether the study failed with nothing but errors, which a new attempt should
// not have to pay for.
func (s *stored) NeverWorked() bool {
	return s.State() == jackpotv1.State_STATE_FAILED && s.proper() == 0 && !s.hasResult() && !s.set.has(proved)
}

// hasResult reports whether a pull has given a value that the study keeps, or failed to beat the start.
func (s *stored) hasResult() bool {
	best := s.Best()
	return best != nil && (best.GetDefinition() != nil || s.ok > 0) || s.set.has(hasBest)
}

// sameResults reports whether two definitions of an arm differ only in how a pull is followed and stopped.
func sameResults(old, now *jackpotv1.Arm) bool {
	return proto.Equal(old, now) || firstDifference(old, now) == ""
}

// placeArms keeps every arm's position. One that changed stays behind under another name.
func (r *Revision) placeArms(before, after []spec.Arm) {
	taken := map[string]bool{}
	for _, arm := range before {
		taken[arm.Def.GetName()] = true
	}
	placed := map[string]bool{}
	for i, arm := range before {
		old := arm.Def
		name := old.GetName()
		now, kept := r.byName[name]
		if kept && sameResults(old, now.Def) {
			placed[name], r.keepsAnArm = true, r.keepsAnArm || !arm.Dropped
			r.arms = append(r.arms, &storev1.Arm{Name: name})
			continue
		}
		if kept {
			r.changed = append(r.changed, i)
		}
		for version := 1; kept; version++ {
			name = fmt.Sprintf("%s (old %d)", old.GetName(), version)
			_, kept = r.byName[name]
			kept = kept || taken[name]
		}
		r.arms = append(r.arms, &storev1.Arm{Name: name, Dropped: old})
	}
	for _, arm := range after {
		if !placed[arm.Def.GetName()] {
			r.arms = append(r.arms, &storev1.Arm{Name: arm.Def.GetName()})
		}
	}
}

func (s *stored) changeOfProblem(next *jackpotv1.StudySpec) string {
	if next.GetGoal() != s.record.GetSpec().GetGoal() {
		return "its goal changed"
	}
	if s.IsSet() != (len(next.GetInstances()) > 0) {
		return "its instances were added or removed as a whole"
	}
	if next.Seed != nil && next.GetSeed() != s.record.GetSeed() {
		return "its seed changed"
	}
	// A better start is only a new best, but a withdrawn one must not stay the answer.
	if start, best := next.GetStart(), s.Best(); best != nil && best.GetDefinition() == nil && (start == nil ||
		s.sign*start.GetValue() < s.sign*best.GetValue() || start.GetValue() == best.GetValue() && start.GetSolution().GetSha256() != best.GetSolutionSha256()) {
		return "its start changed"
	}
	old := map[string]*jackpotv1.File{}
	for _, file := range s.record.GetSpec().GetFiles() {
		old[file.GetPath()] = file
	}
	for _, file := range next.GetFiles() {
		was := old[file.GetPath()]
		if was == nil {
			return fmt.Sprintf("the input file %q was added", file.GetPath())
		}
		if was.GetSha256() != file.GetSha256() {
			return fmt.Sprintf("the input file %q changed", file.GetPath())
		}
		delete(old, file.GetPath())
	}
	if len(old) > 0 {
		return fmt.Sprintf("the input file %q was removed", slices.Min(slices.Collect(maps.Keys(old))))
	}
	return ""
}

func firstDifference(old, now *jackpotv1.Arm) string {
	fields := old.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		// The bounds that a pattern has read stay in the log, so one may be added but not mended.
		addsBound := field.Name() == "bound" && old.GetBound() == ""
		if addsBound || slices.Contains([]string{"complete", "progress", "stop_signal", "grace_seconds", "no_timeout"}, string(field.Name())) {
			continue
		}
		if !old.ProtoReflect().Get(field).Equal(now.ProtoReflect().Get(field)) {
			// A portfolio's keys have no unit in their names.
			return strings.TrimSuffix(strings.TrimSuffix(string(field.Name()), "_seconds"), "_bytes")
		}
	}
	return ""
}
