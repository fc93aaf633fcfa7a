package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// StartArm is the arm's name on a best that is the study's start.
const StartArm = "start"

var errNoValues = errors.New("a study with the goal satisfy has no values")

// Validate returns a study's expanded arms, or its first mistake as a *FieldError. It leaves the
// policy to package policyspec.
func Validate(study *jackpotv1.Study) ([]Arm, error) {
	spec := study.GetSpec()
	err := cmp.Or(
		inField("name", CheckName(study.GetName())),
		checkSizes(spec),
		inField("goal", checkGoal(spec.GetGoal())),
		inField("budget", checkBudget(spec.GetBudget(), spec.GetGoal())),
		inField("each", checkBudget(spec.GetEach(), spec.GetGoal())),
		checkEnds(spec),
		checkLessons(spec.GetLearnFrom()),
		inField("start", checkStart(spec)),
		inField("keep", checkKeep(spec)),
	)
	if err != nil {
		return nil, err
	}
	inputs, err := checkFiles(spec.GetFiles())
	if err != nil {
		return nil, err
	}
	if len(spec.GetInstances()) > 0 {
		return checkSet(spec, inputs)
	}
	return checkArms(spec, inputs, LimitsSeconds(spec))
}

// CheckSize accepts the encoded size of a spec, or of as much as has been built of one.
func CheckSize(bytes int) error {
	if bytes > MaxSpecBytes {
		return fmt.Errorf("the arms and the list of files pass the limit of %d MiB; "+
			"a grid holds what its arms share once, and long texts can be input files", MaxSpecBytes>>20)
	}
	return nil
}

func checkSizes(spec *jackpotv1.StudySpec) error {
	size := proto.Size(spec)
	for _, file := range AllFiles(spec) {
		size -= len(file.GetContent())
	}
	if len(spec.GetInstances()) == 0 {
		return inField("arms", CheckSize(size))
	}
	if size > maxSetBytes {
		return fieldErrorf("instances", "the list of instances, with the arms, passes the limit of %v MiB; shorten their paths", float64(maxSetBytes)/(1<<20))
	}
	return inField("arms", CheckSize(proto.Size(&jackpotv1.StudySpec{Arms: spec.GetArms()})))
}

func checkGoal(goal jackpotv1.Goal) error {
	if goal != jackpotv1.Goal_GOAL_MINIMIZE && goal != jackpotv1.Goal_GOAL_MAXIMIZE && goal != jackpotv1.Goal_GOAL_SATISFY {
		return errors.New("a goal is required: minimize or maximize, or satisfy where any answer will do")
	}
	return nil
}

func checkKeep(spec *jackpotv1.StudySpec) error {
	switch keep := spec.GetKeep(); {
	case keep < 0 || keep > MaxKeep:
		return fmt.Errorf("%d is not between 1 and the limit of %d", keep, MaxKeep)
	case keep > 1 && spec.GetGoal() == jackpotv1.Goal_GOAL_SATISFY:
		return errors.New("a study with the goal satisfy ends at its first answer, so it has no others to keep")
	}
	return nil
}

func checkBudget(budget *jackpotv1.Budget, goal jackpotv1.Goal) error {
	switch satisfy := goal == jackpotv1.Goal_GOAL_SATISFY; {
	case budget == nil:
		return nil
	case satisfy && budget.Target != nil:
		return inField("target", errNoValues)
	case satisfy && budget.Gap != nil:
		return inField("gap", errNoValues)
	case satisfy && budget.GetStallSeconds() != 0:
		return fieldErrorf("stall_seconds", "%w that could improve; limit its time instead", errNoValues)
	case budget.GetPulls() < 0 || budget.GetPulls() > MaxPulls:
		return fieldErrorf("pulls", "%d is not between 1 and the limit of %d", budget.GetPulls(), MaxPulls)
	case !CheckValue(budget.GetTarget()):
		return fieldErrorf("target", "%v is not a number of a size below 1e20", budget.GetTarget())
	case !(budget.GetComputeSeconds() >= 0 && CheckValue(budget.GetComputeSeconds())):
		return fieldErrorf("compute_seconds", "%v is not a positive number of seconds", budget.GetComputeSeconds())
	case !(budget.GetGap() >= 0 && CheckValue(budget.GetGap())):
		return fieldErrorf("gap", "%v is not a fraction from 0 up", budget.GetGap())
	}
	return cmp.Or(
		inField("time_seconds", checkSeconds(budget.GetTimeSeconds())),
		inField("stall_seconds", checkSeconds(budget.GetStallSeconds())),
	)
}

// checkEnds accepts a study that has a way to end.
func checkEnds(spec *jackpotv1.StudySpec) error {
	limits := &jackpotv1.Budget{}
	proto.Merge(limits, spec.GetBudget())
	proto.Merge(limits, spec.GetEach())
	switch {
	case spec.GetEach() != nil && len(spec.GetInstances()) == 0:
		return fieldErrorf("each", "it limits each of the instances, and the study has none; use budget")
	case spec.GetGoal() == jackpotv1.Goal_GOAL_SATISFY, limits.Target != nil, limits.GetPulls() != 0, limits.GetStallSeconds() != 0, LimitsSeconds(spec):
		return nil
	case limits.Gap == nil:
		return fieldErrorf("budget", "a budget is required: at least one of pulls, time, compute, target, stall and gap")
	case !HasBound(spec):
		return fieldErrorf("budget.gap", "no arm has a bound, so the study would never end; add one, as in bound: 'best possible {value}'")
	}
	return nil
}

// HasBound reports whether any arm can prove a bound on the optimum.
func HasBound(spec *jackpotv1.StudySpec) bool {
	return slices.ContainsFunc(spec.GetArms(), func(arm *jackpotv1.Arm) bool { return arm.GetBound() != "" })
}

func checkStart(spec *jackpotv1.StudySpec) error {
	switch start := spec.GetStart(); {
	case start == nil:
		return nil
	case spec.GetGoal() == jackpotv1.Goal_GOAL_SATISFY:
		return fmt.Errorf("%w, and a known solution would already be its answer", errNoValues)
	case len(spec.GetInstances()) > 0:
		return errors.New("one solution cannot be the start of several instances")
	case !CheckValue(start.GetValue()):
		return fieldErrorf("value", "%v is not a number of a size below 1e20", start.GetValue())
	case start.GetSolution() == nil:
		return fieldErrorf("solution", "a start needs its solution")
	default:
		return inField("solution", cmp.Or(checkPrintable(start.GetSolution().GetPath()), checkContent(start.GetSolution())))
	}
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
func checkArms(spec *jackpotv1.StudySpec, inputs *layout, timed bool) ([]Arm, error) {
	if len(spec.GetArms()) == 0 {
		return nil, fieldErrorf("arms", "at least one arm is required")
	}
	if len(spec.GetArms()) > MaxArms {
		return nil, fieldErrorf("arms", "there are %d arms; the limit is %d", len(spec.GetArms()), MaxArms)
	}
	checker := armChecker{spec: spec, inputs: inputs, patterns: patternChecker{}, timed: timed}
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
	if spec.GetStart() == nil && !slices.ContainsFunc(arms, func(arm Arm) bool { return !arm.Improver }) {
		return nil, fieldErrorf("arms", "every arm builds on the best so far, so none can start; add one that finds a first solution, or give a start")
	}
	return arms, nil
}
