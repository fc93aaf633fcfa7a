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
	for _, arm := range arms {
		record.Arms = append(record.Arms, &storev1.Arm{Name: arm.Def.GetName()})
	}
	return record, nil
}

// Revision is a valid spec with its arms expanded, which is the slow part of changing a study.
type Revision struct {
	spec   *jackpotv1.StudySpec
	arms   []spec.Arm
	byName map[string]spec.Arm
}

// NewRevision prepares a spec for Revise.
func NewRevision(studySpec *jackpotv1.StudySpec) (*Revision, error) {
	arms, err := spec.Expand(studySpec)
	byName := make(map[string]spec.Arm, len(arms))
	for _, arm := range arms {
		byName[arm.Def.GetName()] = arm
	}
	return &Revision{spec: studySpec, arms: arms, byName: byName}, err
}

// armsOf describes every arm that a study has or once had, in the order of its record.
func armsOf(record *storev1.Study) ([]spec.Arm, error) {
	current, err := NewRevision(record.GetSpec())
	if err != nil {
		return nil, err
	}
	arms := make([]spec.Arm, len(record.GetArms()))
	for i, stored := range record.GetArms() {
		if definition := proto.CloneOf(stored.GetDropped()); definition != nil {
			definition.Name = stored.GetName()
			arms[i] = spec.Arm{Family: stored.GetName(), Improver: spec.BuildsOnBest(definition), Def: definition}
		} else if arms[i] = current.byName[stored.GetName()]; arms[i].Def == nil {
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
func (s *stored) Revise(revision *Revision) (*storev1.Study, error) {
	next, arms, byName := revision.spec, revision.arms, revision.byName
	change, replaced := s.changeOfProblem(next), false
	for i := range s.arms {
		old := &s.arms[i]
		if now, kept := byName[old.Def.GetName()]; kept && !sameResults(old.Def, now.Def) {
			replaced = true
			if change == "" && old.hasValue() {
				change = fmt.Sprintf("the %s of arm %q changed", firstDifference(old.Def, now.Def), old.Def.GetName())
			}
		}
	}
	if !s.hasResult() && (change != "" || replaced) || s.NeverWorked() {
		return nil, nil
	}
	if change != "" {
		return nil, &ConflictError{Study: s.record.GetName(), Change: change}
	}
	return &storev1.Study{
		Id: s.record.GetId(), Name: s.record.GetName(), Seed: s.record.GetSeed(), RequestId: s.record.GetRequestId(),
		WideSeeds: s.record.GetWideSeeds(), Spec: next, Arms: s.reviseArms(arms, byName),
	}, nil
}

// NeverWorked reports whether the study failed with nothing but errors, which a new attempt should
// not have to pay for.
func (s *stored) NeverWorked() bool {
	return s.State() == jackpotv1.State_STATE_FAILED && s.proper() == 0 && !s.hasResult()
}

// hasResult reports whether a pull has given a value that the study keeps, or failed to beat the start.
func (s *stored) hasResult() bool {
	best := s.Best()
	return best != nil && (best.GetDefinition() != nil || s.ok > 0)
}

// sameResults reports whether two definitions of an arm differ only in how a pull is followed and stopped.
func sameResults(old, now *jackpotv1.Arm) bool {
	return proto.Equal(old, now) || firstDifference(old, now) == ""
}

// reviseArms keeps every arm's position. One that changed stays behind under another name.
func (s *stored) reviseArms(arms []spec.Arm, byName map[string]spec.Arm) []*storev1.Arm {
	taken := map[string]bool{}
	for i := range s.arms {
		taken[s.arms[i].Def.GetName()] = true
	}
	var revised []*storev1.Arm
	placed := map[string]bool{}
	for i := range s.arms {
		old := s.arms[i].Def
		name := old.GetName()
		now, kept := byName[name]
		if kept && sameResults(old, now.Def) {
			placed[name] = true
			revised = append(revised, &storev1.Arm{Name: name})
			continue
		}
		for version := 1; kept; version++ {
			name = fmt.Sprintf("%s (old %d)", old.GetName(), version)
			_, kept = byName[name]
			kept = kept || taken[name]
		}
		revised = append(revised, &storev1.Arm{Name: name, Dropped: old})
	}
	for _, arm := range arms {
		if !placed[arm.Def.GetName()] {
			revised = append(revised, &storev1.Arm{Name: arm.Def.GetName()})
		}
	}
	return revised
}

func (s *stored) changeOfProblem(next *jackpotv1.StudySpec) string {
	if next.GetGoal() != s.record.GetSpec().GetGoal() {
		return "its goal changed"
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
		if slices.Contains([]string{"complete", "progress", "bound", "stop_signal", "grace_seconds", "no_timeout"}, string(field.Name())) {
			continue
		}
		if !old.ProtoReflect().Get(field).Equal(now.ProtoReflect().Get(field)) {
			// A portfolio's keys have no unit in their names.
			return strings.TrimSuffix(strings.TrimSuffix(string(field.Name()), "_seconds"), "_bytes")
		}
	}
	return ""
}
