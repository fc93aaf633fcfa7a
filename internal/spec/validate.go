package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Validate returns a study's expanded arms, or its first mistake as a *FieldError. It leaves the
// policy to package policyspec.
func Validate(study *jackpotv1.Study) ([]Arm, error) {
	spec := study.GetSpec()
	err := cmp.Or(
		inField("name", CheckName(study.GetName())),
		inField("arms", CheckSize(sizeOf(spec))),
		inField("goal", checkGoal(spec.GetGoal())),
		inField("budget", checkBudget(spec.GetBudget())),
	)
	if err != nil {
		return nil, err
	}
	inputs, err := checkFiles(spec.GetFiles())
	if err != nil {
		return nil, err
	}
	return checkArms(spec, inputs)
}

// CheckSize accepts the encoded size of a spec, or of as much as has been built of one.
func CheckSize(bytes int) error {
	if bytes > MaxSpecBytes {
		return fmt.Errorf("the arms and the list of files pass the limit of %d MiB; "+
			"a grid holds what its arms share once, and long texts can be input files", MaxSpecBytes>>20)
	}
	return nil
}

func sizeOf(spec *jackpotv1.StudySpec) int {
	size := proto.Size(spec)
	for _, file := range spec.GetFiles() {
		size -= len(file.GetContent())
	}
	return size
}

func checkGoal(goal jackpotv1.Goal) error {
	if goal != jackpotv1.Goal_GOAL_MINIMIZE && goal != jackpotv1.Goal_GOAL_MAXIMIZE {
		return errors.New("a goal is required: minimize or maximize")
	}
	return nil
}

func checkBudget(budget *jackpotv1.Budget) error {
	switch {
	case budget.GetPulls() < 0 || budget.GetPulls() > MaxPulls:
		return fieldErrorf("pulls", "%d is not between 1 and the limit of %d", budget.GetPulls(), MaxPulls)
	case !CheckValue(budget.GetTarget()):
		return fieldErrorf("target", "%v is not a number of a size below 1e20", budget.GetTarget())
	case !(budget.GetComputeSeconds() >= 0 && CheckValue(budget.GetComputeSeconds())):
		return fieldErrorf("compute_seconds", "%v is not a positive number of seconds", budget.GetComputeSeconds())
	case budget == nil || budget.Target == nil && budget.GetPulls() == 0 &&
		budget.GetTimeSeconds() == 0 && budget.GetComputeSeconds() == 0 && budget.GetStallSeconds() == 0:
		return errors.New("a budget is required: at least one of pulls, time, compute, target and stall")
	}
	return cmp.Or(
		inField("time_seconds", checkSeconds(budget.GetTimeSeconds())),
		inField("stall_seconds", checkSeconds(budget.GetStallSeconds())),
	)
}

// checkSeconds accepts a wall-clock limit, or zero for none.
func checkSeconds(seconds float64) error {
	if seconds >= 0 && seconds <= MaxDuration.Seconds() {
		return nil
	}
	return fmt.Errorf("%s seconds is not between 0 and the limit of %.0f days", FormatValue(seconds), MaxDuration.Hours()/24)
}

func checkFiles(files []*jackpotv1.File) (*layout, error) {
	if len(files) > MaxFiles {
		return nil, fieldErrorf("files", "there are %d files; the limit is %d", len(files), MaxFiles)
	}
	inputs := newLayout("an input")
	for i, file := range files {
		if err := cmp.Or(inField("path", inputs.add(file.GetPath())), checkContent(file)); err != nil {
			return nil, inField(indexed("files", i), err)
		}
	}
	return inputs, nil
}

func checkContent(file *jackpotv1.File) error {
	switch {
	case file.GetContent() == nil:
		return inField("sha256", CheckHash(file.GetSha256()))
	case file.GetSha256() != "":
		return fieldErrorf("sha256", "give either sha256 or content, not both")
	case len(file.GetContent()) > MaxInlineBytes:
		return fieldErrorf("content", "it passes the limit of %d MiB; send the file with UploadFile", MaxInlineBytes>>20)
	}
	return nil
}

// checkArms checks each arm as it is written, then as it is expanded, and returns the latter.
func checkArms(spec *jackpotv1.StudySpec, inputs *layout) ([]Arm, error) {
	if len(spec.GetArms()) == 0 {
		return nil, fieldErrorf("arms", "at least one arm is required")
	}
	if len(spec.GetArms()) > MaxArms {
		return nil, fieldErrorf("arms", "there are %d arms; the limit is %d", len(spec.GetArms()), MaxArms)
	}
	checker := armChecker{spec: spec, inputs: inputs, patterns: patternChecker{}}
	for i, arm := range spec.GetArms() {
		if err := checker.checkWritten(arm); err != nil {
			return nil, inField(indexed("arms", i), err)
		}
	}
	arms, err := Expand(spec)
	if err != nil {
		return nil, err
	}
	for _, arm := range arms {
		if err := checker.checkExpanded(arm); err != nil {
			return nil, inField(indexed("arms", arm.Source), err)
		}
	}
	if !slices.ContainsFunc(arms, func(arm Arm) bool { return !arm.Improver }) {
		return nil, fieldErrorf("arms", "every arm builds on the best so far, so none can start; add one that finds a first solution")
	}
	return arms, nil
}
