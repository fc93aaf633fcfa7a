package spec

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Arm is an arm as it runs: one combination of a grid.
type Arm struct {
	// Family is the name of the arm that a grid expanded into this one, or else its own.
	Family string
	// Options are its values of the grid's keys, in the grid's order.
	Options []Option
	// Improver is set where it builds on the best so far.
	Improver bool
	// Dropped is set where a study once had it, and its spec no longer does.
	Dropped bool
	// Told is set where it uses {seconds}.
	Told bool
	// Timed is set where a policy may decide how long its pulls last: it has "timeout: auto" under a
	// budget of time or compute, and can be either stopped or told. Restarts for an answer need no budget.
	Timed bool
	// Def has the full name, no grid, the grid's values in its params, plain slots and timeout, and
	// {slots} filled. It shares its other fields with the spec, so it must not be changed.
	Def *jackpotv1.Arm
	// Source is the position in the spec of the arm that it came from.
	Source int
}

// Option is one value of one key of a grid.
type Option struct {
	Key, Value string
}

// family is a grid that is yet to be expanded.
type family struct {
	source int
	def    *jackpotv1.Arm
}

// Expand lists the arms that a spec stands for, in its order, with a grid's last key changing
// fastest. Sizes are checked before anything is built. An error is a *FieldError.
func Expand(spec *jackpotv1.StudySpec) ([]Arm, error) { return ExpandTimed(spec, LimitsSeconds(spec)) }

// ExpandTimed is Expand for an instance of a set, whose time may be limited by the set's budget alone.
func ExpandTimed(spec *jackpotv1.StudySpec, timedBudget bool) ([]Arm, error) {
	var families []family
	var total expandedSize
	for source, arm := range spec.GetArms() {
		for _, def := range withDefaults(arm) {
			if err := total.add(def); err != nil {
				return nil, inField(indexed("arms", source), err)
			}
			families = append(families, family{source, def})
		}
	}

	arms := make([]Arm, 0, total.arms)
	for _, family := range families {
		var err error
		if arms, err = family.appendArms(arms, timedBudget, spec.GetGoal() == jackpotv1.Goal_GOAL_SATISFY); err != nil {
			return nil, inField(indexed("arms", family.source), err)
		}
	}

	seen := make(map[string]bool, len(arms))
	for _, arm := range arms {
		name := arm.Def.GetName()
		if seen[name] {
			return nil, fieldErrorf(indexed("arms", arm.Source)+".name", "two arms are named %.200q; names must differ", name)
		}
		seen[name] = true
	}
	return arms, nil
}

// withDefaults replaces a built-in arm that has nothing but an instance by its solver's portfolio.
func withDefaults(arm *jackpotv1.Arm) []*jackpotv1.Arm {
	solver, isBuiltin := builtin.Lookup(arm.GetSolver())
	instance, hasInstance := arm.GetParams()[builtin.InstanceKey]
	if !isBuiltin || !hasInstance || len(arm.GetParams()) > 1 || len(arm.GetGrid())+len(arm.GetRanges()) > 0 {
		return []*jackpotv1.Arm{arm}
	}
	var defs []*jackpotv1.Arm
	for _, variant := range solver.Defaults() {
		def := shallowCopy(arm)
		def.Name, def.Grid = arm.GetName()+"/"+variant.Name, variant.Grid
		def.Params = map[string]string{builtin.InstanceKey: instance}
		maps.Copy(def.Params, variant.Params)
		defs = append(defs, def)
	}
	return defs
}

// expandedSize is what the arms counted so far take once they are expanded.
type expandedSize struct{ arms, params, nameBytes int }

func (e *expandedSize) add(arm *jackpotv1.Arm) error {
	arms := 1
	for i, axis := range arm.GetGrid() {
		if len(axis.GetValues()) == 0 {
			return fieldErrorf(indexed("grid", i), "%.80q has no values", axis.GetKey())
		}
		if arms *= len(axis.GetValues()); arms > MaxArms {
			break // Stop before the product overflows.
		}
	}
	if e.arms += arms; e.arms > MaxArms {
		return fieldErrorf("grid", "the study has more than %d arms, grids included, which is the limit", MaxArms)
	}
	if e.params += arms * (len(arm.GetParams()) + len(arm.GetGrid())); e.params > maxParams {
		return fieldErrorf("params", "the expanded arms have more than %d params together, which is the limit", maxParams)
	}

	e.nameBytes += arms * len(arm.GetName())
	for _, axis := range arm.GetGrid() {
		for _, value := range axis.GetValues() {
			e.nameBytes += arms / len(axis.GetValues()) * (len("/=") + len(axis.GetKey()) + len(value))
		}
	}
	if e.nameBytes > maxArmNamesBytes {
		return fieldErrorf("grid", "the expanded arms' names pass the limit of %d MiB together; shorten names, keys or values, "+
			"or move keys with one value to params", maxArmNamesBytes>>20)
	}
	return nil
}

// LimitsSeconds reports whether a study, or each instance of a set, has a budget of time or compute.
func LimitsSeconds(spec *jackpotv1.StudySpec) bool {
	budget, each := spec.GetBudget(), spec.GetEach()
	return max(budget.GetTimeSeconds(), budget.GetComputeSeconds(), each.GetTimeSeconds(), each.GetComputeSeconds()) > 0
}

func (f family) appendArms(arms []Arm, timedBudget, satisfy bool) (_ []Arm, err error) {
	def, grid := f.def, f.def.GetGrid()
	used := UsedPlaceholders(def)
	fillsSlots, fillsSeconds := !hasKey(def, SlotsPlaceholder), !hasKey(def, SecondsPlaceholder)
	if fillsSlots && used[SlotsPlaceholder] {
		// Once for the whole grid: by the number, or by the placeholder that gives it.
		def = replaceInTexts(def, SlotsPlaceholder, cmp.Or(def.GetSlotsFrom(), strconv.Itoa(Slots(def))))
	}
	for positions, more := make([]int, len(grid)), true; more; more = advance(positions, grid) {
		arm := Arm{Family: def.GetName(), Def: def, Source: f.source}
		for i, axis := range grid {
			arm.Options = append(arm.Options, Option{Key: axis.GetKey(), Value: axis.GetValues()[positions[i]]})
		}
		if len(grid) > 0 {
			arm.Def = withOptions(def, arm.Options)
		}
		if arm.Def, err = fillResources(arm.Def); err != nil {
			return nil, err
		}
		if fillsSlots && paramsUse(arm.Def, SlotsPlaceholder) {
			arm.Def = shallowCopy(arm.Def)
			arm.Def.Params = replaceInValues(arm.Def.GetParams(), SlotsPlaceholder, strconv.Itoa(Slots(arm.Def)))
		}
		arm.Improver = buildsOnBest(arm.Def, used)
		arm.Told = fillsSeconds && (used[SecondsPlaceholder] || paramsUse(arm.Def, SecondsPlaceholder))
		arm.Timed = (timedBudget || satisfy && !arm.Told) && arm.Def.GetTimeoutSeconds() == 0 && !arm.Def.GetNoTimeout() && (arm.Told || KindOf(def) != External)
		arms = append(arms, arm)
	}
	return arms, nil
}

// advance steps to the next combination like an odometer, and reports false after the last.
func advance(positions []int, grid []*jackpotv1.Axis) bool {
	for i := len(grid) - 1; i >= 0; i-- {
		if positions[i]++; positions[i] < len(grid[i].GetValues()) {
			return true
		}
		positions[i] = 0
	}
	return false
}

func withOptions(arm *jackpotv1.Arm, options []Option) *jackpotv1.Arm {
	def := shallowCopy(arm)
	def.Grid = nil
	def.Params = make(map[string]string, len(arm.GetParams())+len(options))
	maps.Copy(def.Params, arm.GetParams())
	var name strings.Builder
	name.WriteString(arm.GetName())
	for _, option := range options {
		def.Params[option.Key] = option.Value
		name.WriteString("/" + option.Key + "=" + option.Value)
	}
	def.Name = name.String()
	return def
}

// shallowCopy shares lists and maps, which proto.Clone would copy for every arm of a grid.
func shallowCopy(arm *jackpotv1.Arm) *jackpotv1.Arm {
	out := &jackpotv1.Arm{}
	arm.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		out.ProtoReflect().Set(field, value)
		return true
	})
	return out
}
