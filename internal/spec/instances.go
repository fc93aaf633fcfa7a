package spec

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// InstancePlaceholder is the path of a pull's instance in a set. ForInstance fills it.
const InstancePlaceholder = "instance"

// ForInstance gives the study that a set runs on one of its instances. Its arms expand to the same
// names, in the same order, as the set's. It shares fields with the set, so it must not be changed.
func ForInstance(set *jackpotv1.StudySpec, instance *jackpotv1.Instance) *jackpotv1.StudySpec {
	whole, each := cmp.Or(set.GetBudget(), &jackpotv1.Budget{}), cmp.Or(set.GetEach(), &jackpotv1.Budget{})
	study := &jackpotv1.StudySpec{
		Goal: set.GetGoal(), Policy: set.GetPolicy(), Seed: set.Seed, Keep: set.GetKeep(),
		Files: append(slices.Clip(set.GetFiles()), instance.GetFile()),
		Budget: &jackpotv1.Budget{
			Pulls: each.GetPulls(), TimeSeconds: each.GetTimeSeconds(), ComputeSeconds: each.GetComputeSeconds(),
			Target: cmp.Or(each.Target, whole.Target), Gap: cmp.Or(each.Gap, whole.Gap),
			StallSeconds: cmp.Or(each.GetStallSeconds(), whole.GetStallSeconds()),
		},
	}
	for _, arm := range set.GetArms() {
		study.Arms = append(study.Arms, withInstance(arm, instance.GetFile().GetPath()))
	}
	return study
}

// UsesInstance reports whether an arm names {instance} anywhere.
func UsesInstance(arm *jackpotv1.Arm) bool {
	return paramsUse(arm, InstancePlaceholder) || UsedPlaceholders(arm)[InstancePlaceholder]
}

func withInstance(arm *jackpotv1.Arm, name string) *jackpotv1.Arm {
	out := replaceInTexts(arm, InstancePlaceholder, literal(name))
	if !plainPath.MatchString(name) {
		out.Command, out.Resident = fillInCommand(arm.GetCommand(), name), fillInCommand(arm.GetResident(), name)
		out.Check = fillInCommand(arm.GetCheck(), name)
	}
	if paramsUse(arm, InstancePlaceholder) {
		out.Params = replaceInValues(arm.GetParams(), InstancePlaceholder, name)
	}
	return out
}

// literal doubles the braces that Fill would take for a placeholder.
func literal(text string) string {
	return bracedWord.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '$' {
			return match
		}
		return "{" + match + "}"
	})
}

var (
	plainPath    = regexp.MustCompile(`^[\w./][\w./+-]*$`)
	shellName    = regexp.MustCompile(`^(ba|da|z|k|a)?sh$`)
	scriptOption = regexp.MustCompile(`^-[A-Za-z]*c[A-Za-z]*$`)
)

// fillInCommand keeps any file name one word, also inside the script of `sh -c`: nobody who writes a
// portfolio can vouch for the names in a folder.
func fillInCommand(command, name string) string {
	words, err := Words(command)
	if err != nil {
		return command // It is empty, or Validate reports it.
	}
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	inShell := false
	for i, word := range words {
		if inShell && scriptOption.MatchString(words[i-1]) {
			words[i], inShell = fillInScript(word, name), false
			continue
		}
		inShell = inShell || shellName.MatchString(path.Base(word))
		words[i] = replacePlaceholder(word, InstancePlaceholder, literal(name))
	}
	return Quote(words...)
}

func fillInScript(script, name string) string {
	const mark = "\x00" // No command has one.
	quoted := "'" + strings.ReplaceAll(literal(name), "'", `'\''`) + "'"
	parts := strings.Split(replacePlaceholder(script, InstancePlaceholder, mark), mark)
	var quotes shellQuotes
	for i, part := range parts[:len(parts)-1] {
		open := quotes.read(part, i == 0)
		parts[i] += open + quoted + open
	}
	return strings.Join(parts, "")
}

// shellQuotes is the stack of the quotes, brackets, backticks and comments that are open in a shell script.
type shellQuotes []byte

// read follows more of the script, and gives the quote that is open at its end, if any.
func (q *shellQuotes) read(text string, atStart bool) string {
	for i := 0; i < len(text); i++ {
		switch char, top := text[i], q.top(); {
		case char == top && top != '(' && top != '#', char == ')' && top == '(', char == '\n' && top == '#':
			*q = (*q)[:len(*q)-1]
		case top == '\'', top == '#':
		case char == '#' && top != '"' && (i == 0 && atStart || i > 0 && strings.IndexByte(" \t\n;", text[i-1]) >= 0):
			*q = append(*q, char)
		case char == '\\':
			i++
		case char == '`', char == '(' && (top != '"' || i > 0 && text[i-1] == '$'), char == '"', char == '\'' && top != '"':
			*q = append(*q, char)
		}
	}
	return strings.Trim(string(q.top()), "\x00(`#")
}

func (q *shellQuotes) top() byte {
	if len(*q) == 0 {
		return 0
	}
	return (*q)[len(*q)-1]
}

// checkSet checks what only a set has, and returns its expanded arms.
func checkSet(set *jackpotv1.StudySpec, inputs *layout) ([]Arm, error) {
	instances := set.GetInstances()
	if err := cmp.Or(checkInstances(instances, inputs), checkUseOfInstances(set)); err != nil {
		return nil, err
	}
	_ = inputs.add(instances[0].GetFile().GetPath()) // checkInstances has found it free.
	arms, err := checkArms(ForInstance(set, instances[0]), inputs, LimitsSeconds(set))
	if err != nil {
		return nil, err
	}
	if len(arms)*len(instances) > MaxInstanceArms {
		return nil, fieldErrorf("instances", "%d instances times %d arms pass the limit of %d", len(instances), len(arms), MaxInstanceArms)
	}
	written := newLayout("a template")
	for _, arm := range set.GetArms() {
		for name := range arm.GetTemplates() {
			_ = written.add(name) // Arms may share a name.
		}
	}
	for i, instance := range instances {
		if err := written.checkFree(instance.GetFile().GetPath()); err != nil {
			return nil, inField(indexed("instances", i), err)
		}
	}
	return Expand(set)
}

func checkInstances(instances []*jackpotv1.Instance, inputs *layout) error {
	if len(instances) > MaxInstances {
		return fieldErrorf("instances", "there are %d instances; the limit is %d", len(instances), MaxInstances)
	}
	names := newLayout("an instance") // Names become the paths of solutions.
	for i, instance := range instances {
		file := instance.GetFile()
		err := cmp.Or(inField("name", names.add(instance.GetName())), inField("file", cmp.Or(inputs.checkFree(file.GetPath()), checkContent(file))))
		if err == nil && slices.ContainsFunc(Placeholders(file.GetPath()), isReserved) {
			err = fmt.Errorf("%q has a placeholder in its name; rename the file", file.GetPath())
		}
		if err == nil && !CheckValue(instance.GetKnown()) {
			err = fieldErrorf("known", "%v is not a number of a size below 1e20", instance.GetKnown())
		}
		if err != nil {
			return inField(indexed("instances", i), err)
		}
	}
	return nil
}

func isReserved(word string) bool {
	return slices.Contains(perPullPlaceholders, word) || word == SecondsPlaceholder || word == SlotsPlaceholder
}

// checkUseOfInstances refuses arms whose values would be filed under an instance that they never read.
func checkUseOfInstances(set *jackpotv1.StudySpec) error {
	for i, arm := range set.GetArms() {
		if hasKey(arm, InstancePlaceholder) && !paramsUse(arm, InstancePlaceholder) {
			return fieldErrorf(indexed("arms", i), "in a study with instances, {instance} is each of them in turn: "+
				"use it as it is in a command, or as params: {instance: '{instance}'} for a solver")
		}
	}
	// A Go function is handed all inputs, and a program that asks is told the instance.
	knows := func(arm *jackpotv1.Arm) bool {
		return UsesInstance(arm) || KindOf(arm) == Solver || KindOf(arm) == External
	}
	if len(set.GetArms()) > 0 && !slices.ContainsFunc(set.GetArms(), knows) {
		return fieldErrorf("instances", "no arm uses {instance}, so each instance would get the same pulls; put it where the solver takes its input")
	}
	return nil
}

var errNoInstances = errors.New("{instance} needs the study's instances, as in instances: 'data/*.sch'")

func checkLessons(lessons []*jackpotv1.Lesson) error {
	if len(lessons) > maxLessons {
		return fieldErrorf("learn_from", "there are %d sources; the limit is %d", len(lessons), maxLessons)
	}
	for i, lesson := range lessons {
		err := inField("study", CheckName(lesson.GetStudy()))
		if export := lesson.GetExport(); export != nil {
			err = inField("export", cmp.Or(checkPrintable(export.GetPath()), checkContent(export)))
		}
		if err != nil {
			return inField(indexed("learn_from", i), err)
		}
	}
	return nil
}

// AllFiles lists every file that a spec needs: inputs, instances, the start's solution and exports.
func AllFiles(spec *jackpotv1.StudySpec) []*jackpotv1.File {
	files := slices.Clone(spec.GetFiles())
	for _, instance := range spec.GetInstances() {
		files = append(files, instance.GetFile())
	}
	files = append(files, spec.GetStart().GetSolution())
	for _, lesson := range spec.GetLearnFrom() {
		files = append(files, lesson.GetExport())
	}
	return slices.DeleteFunc(files, func(file *jackpotv1.File) bool { return file == nil })
}
