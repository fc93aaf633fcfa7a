package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var perPullPlaceholders = []string{SeedPlaceholder, BestPlaceholder, IncumbentPlaceholder}

// armChecker checks the arms of one study. Its errors name fields of the arm.
type armChecker struct {
	spec     *jackpotv1.StudySpec
	inputs   *layout
	patterns patternChecker
	// timed says that the budget limits time or compute.
	timed bool
	// templates holds the layout of each written arm that has been checked.
	templates []*layout
}

func (c *armChecker) checkWritten(arm *jackpotv1.Arm) error {
	return cmp.Or(
		inField("name", CheckName(arm.GetName())),
		checkFieldsApply(arm),
		checkParams(arm),
		checkRanges(arm),
		checkResources(arm),
		checkStop(arm),
		checkProcess(arm),
		checkPlaceholders(arm),
		checkConstraints(arm.GetConstraints()),
		c.patterns.check(arm),
		c.checkTemplates(arm),
	)
}

func (c *armChecker) checkExpanded(arm Arm) error {
	switch {
	case arm.Told && arm.Def.GetTimeoutSeconds() == 0 && !c.timed:
		return errors.New("{seconds} has nothing to go by: give the study a time or compute budget, or the arm a timeout")
	case paramsUse(arm.Def, InstancePlaceholder) && slices.Contains([]string{"", "{instance}"}, arm.Def.GetParams()[InstancePlaceholder]):
		return inField("params", errNoInstances)
	case arm.Family == StartArm && c.spec.GetStart() != nil:
		return fieldErrorf("name", "in a study with a start, %q names that solution; give this arm another name", StartArm)
	case c.spec.GetGoal() == jackpotv1.Goal_GOAL_SATISFY:
		if err := checkNeedsNoValue(arm); err != nil {
			return err
		}
	}
	if solver, isBuiltin := builtin.Lookup(arm.Def.GetSolver()); isBuiltin {
		return c.checkBuiltin(solver, arm)
	}
	outputs := OutputFiles(arm.Def)
	for _, field := range sortedKeys(outputs) {
		if err := c.checkOutput(outputs[field], arm); err != nil {
			return inField(field, err)
		}
	}
	return nil
}

func checkNeedsNoValue(arm Arm) error {
	for _, pattern := range []fieldText{{"objective", arm.Def.GetObjective()}, {"progress", arm.Def.GetProgress()}, {"bound", arm.Def.GetBound()}} {
		if pattern.text != "" {
			return fieldErrorf(pattern.field, "%w; an answer is a match of proved, or else exit code 10 or 20", errNoValues)
		}
	}
	if arm.Improver {
		return fmt.Errorf("%w, so there is no best for this arm to build on", errNoValues)
	}
	return nil
}

func (c *armChecker) checkBuiltin(solver builtin.Solver, arm Arm) error {
	if c.spec.GetGoal() != jackpotv1.Goal_GOAL_MINIMIZE {
		return fieldErrorf("solver", "%s minimizes, so the goal must be minimize", arm.Def.GetSolver())
	}
	key, err := solver.Check(arm.Def.GetParams())
	if instance := arm.Def.GetParams()[builtin.InstanceKey]; err == nil && !c.inputs.files[instance] {
		key, err = builtin.InstanceKey, fmt.Errorf("the instance %.200q is not among the study's files", instance)
	}
	grid := c.spec.GetArms()[arm.Source].GetGrid()
	if slices.ContainsFunc(grid, func(axis *jackpotv1.Axis) bool { return axis.GetKey() == builtin.InstanceKey }) {
		key, err = builtin.InstanceKey, errors.New("a grid would compare the values of different problems; "+
			"list them under instances, and give the arm params: {instance: '{instance}'}")
	}
	if err == nil {
		return checkBuiltinRanges(solver, arm.Def)
	}
	if i := slices.IndexFunc(grid, func(axis *jackpotv1.Axis) bool { return axis.GetKey() == key }); i >= 0 {
		return inField(indexed("grid", i), err)
	}
	return inField("params."+key, err)
}

func checkFieldsApply(arm *jackpotv1.Arm) error {
	kind, message := KindOf(arm), arm.ProtoReflect()
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		if name := string(fields.Get(i).Name()); !kind.Takes(name) && message.Has(fields.Get(i)) {
			return inField(name, kind.refuse(name))
		}
	}
	return nil
}

// refuse explains why arms of this kind do not take a field.
func (k Kind) refuse(field string) error {
	switch {
	case field == "command" || field == "solver" || field == "resident":
		return errors.New("an arm has only one of command, solver and resident")
	case k == External:
		return errors.New("it does not apply to an arm with none of command, solver and resident")
	default:
		return fmt.Errorf("it does not apply to a %s arm", k)
	}
}

func checkParams(arm *jackpotv1.Arm) error {
	kind := KindOf(arm)
	for _, key := range sortedKeys(arm.GetParams()) {
		if err := cmp.Or(checkParamKey(key, kind), checkParamValue(arm.GetParams()[key])); err != nil {
			return inField("params."+key, err)
		}
	}
	keys := map[string]bool{}
	for i, axis := range arm.GetGrid() {
		if _, isParam := arm.GetParams()[axis.GetKey()]; isParam || keys[axis.GetKey()] {
			return fieldErrorf(indexed("grid", i), "%.80q is given twice among params and grid", axis.GetKey())
		}
		keys[axis.GetKey()] = true
		if err := cmp.Or(checkParamKey(axis.GetKey(), kind), checkAxisValues(axis.GetValues())); err != nil {
			return inField(indexed("grid", i), err)
		}
	}
	return nil
}

func checkParamKey(key string, kind Kind) error {
	switch {
	case (kind == Command || kind == Resident) && slices.Contains(perPullPlaceholders, key):
		return fmt.Errorf("{%s} is set for each pull; give this key another name", key)
	case kind == Command && !placeholderWord.MatchString(key):
		return fmt.Errorf("%.80q cannot be a placeholder: start with a letter, and go on with letters, digits, dots, - and _", key)
	}
	return CheckName(key)
}

func checkParamValue(value string) error {
	if len(value) > maxParamBytes {
		return fmt.Errorf("the value passes the limit of %d KiB; make it an input file", maxParamBytes>>10)
	}
	return checkArgument(value)
}

func checkAxisValues(values []string) error {
	seen := map[string]bool{}
	for _, value := range values {
		if seen[value] {
			return fmt.Errorf("the value %.80q is listed twice", value)
		}
		seen[value] = true
		// A grid's value becomes part of an arm's name, so it must be printable.
		if err := cmp.Or(checkParamValue(value), checkPrintable(value)); err != nil {
			return err
		}
	}
	return nil
}

// stopSignals end a process or can be caught to end it, on every system.
var stopSignals = []string{"SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU", "SIGABRT", "SIGKILL"}

func checkStop(arm *jackpotv1.Arm) error {
	if signal := arm.GetStopSignal(); signal != "" && !slices.Contains(stopSignals, signal) {
		return fieldErrorf("stop_signal", "%.80q is not one of %s", signal, strings.Join(stopSignals, ", "))
	}
	return inField("grace_seconds", checkSeconds(arm.GetGraceSeconds()))
}

func checkProcess(arm *jackpotv1.Arm) error {
	for _, command := range commandsOf(arm) {
		if _, err := Words(command.text); err != nil {
			return inField(command.field, err)
		}
	}
	for _, name := range sortedKeys(arm.GetEnv()) {
		if strings.Contains(name, "=") {
			return fieldErrorf("env."+name, "a variable's name cannot contain =")
		}
		if err := cmp.Or(CheckName(name), checkArgument(arm.GetEnv()[name])); err != nil {
			return inField("env."+name, err)
		}
	}
	for i, code := range arm.GetExitCodes() {
		if code < 0 || code > 255 {
			return fieldErrorf(indexed("exit_codes", i), "%d is not an exit code: they lie between 0 and 255", code)
		}
	}
	return nil
}

func checkPlaceholders(arm *jackpotv1.Arm) error {
	// longest maps each known placeholder to the size of its longest value.
	longest := map[string]int{SeedPlaceholder: 0, BestPlaceholder: 0, IncumbentPlaceholder: 0, SecondsPlaceholder: 0, SlotsPlaceholder: 0}
	perRequest := map[string]bool{SeedPlaceholder: true, SecondsPlaceholder: !hasKey(arm, SecondsPlaceholder)}
	for _, span := range arm.GetRanges() {
		longest[span.GetKey()], perRequest[span.GetKey()] = 0, true
	}
	for key, value := range arm.GetParams() {
		longest[key] = len(value)
	}
	for _, axis := range arm.GetGrid() {
		for _, value := range axis.GetValues() {
			longest[axis.GetKey()] = max(longest[axis.GetKey()], len(value))
		}
	}
	filled := 0
	for field, text := range FilledTexts(arm) {
		for _, word := range Placeholders(text) {
			size, known := longest[word]
			filled += size
			switch {
			case !known && word == InstancePlaceholder:
				return inField(field, errNoInstances)
			case !known:
				return fieldErrorf(field, "unknown placeholder {%.80s}%s: add it to params, grid or ranges, or write {{%.80[1]s}} for literal braces",
					word, DidYouMean(word, slices.Collect(maps.Keys(longest))))
			case KindOf(arm) == Resident && perRequest[word]:
				return fieldErrorf(field, "a resident starts once for many pulls, so it cannot use {%s} here; "+
					"each request gives it the seed and its params, which hold its ranges and may use {seconds}", word)
			case filled > maxFilledBytes:
				return fieldErrorf(field, "the values of the arm's placeholders pass the limit of %d MiB together", maxFilledBytes>>20)
			}
		}
	}
	return nil
}

func checkConstraints(constraints []*jackpotv1.Constraint) error {
	for i, constraint := range constraints {
		field := indexed("constraints", i)
		switch {
		case constraint.GetMatch() == "":
			return fieldErrorf(field, "match is required, such as 'load={value}'")
		case constraint.AtMost == nil && constraint.AtLeast == nil:
			return fieldErrorf(field, "at_most or at_least is required")
		case !CheckValue(constraint.GetAtMost()) || !CheckValue(constraint.GetAtLeast()):
			return fieldErrorf(field, "a bound must be a number of a size below 1e20")
		case constraint.AtMost != nil && constraint.AtLeast != nil && constraint.GetAtLeast() > constraint.GetAtMost():
			return fieldErrorf(field, "at_least is above at_most, so no pull could pass")
		}
	}
	return nil
}

func (c *armChecker) checkTemplates(arm *jackpotv1.Arm) error {
	templates := newLayout("a template")
	c.templates = append(c.templates, templates)
	for _, name := range sortedKeys(arm.GetTemplates()) {
		if err := cmp.Or(c.inputs.checkFree(name), templates.add(name)); err != nil {
			return inField("templates."+name, err)
		}
	}
	return nil
}

// checkOutput checks a file that the pull writes. One that is there beforehand would be taken for
// the result of a pull that wrote nothing.
func (c *armChecker) checkOutput(name string, arm Arm) error {
	if len(name) > MaxPathBytes {
		return CheckPath(name)
	}
	if name == "{"+IncumbentPlaceholder+"}" {
		return errors.New("{incumbent} is read-only; have the solver write its result to another file")
	}
	name = Fill(name, Values{Seed: MaxPulls, Params: arm.Def.GetParams(), Incumbent: IncumbentPath})
	return cmp.Or(c.inputs.checkFree(name), c.templates[arm.Source].checkFree(name))
}
