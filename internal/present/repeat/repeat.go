// Package repeat writes the shell commands that run a recorded pull again.
package repeat

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Commands is for a directory that holds the study's files and the incumbent. It is empty for the
// start solution and for an ask-and-tell arm.
func Commands(study *jackpotv1.Study, pull *jackpotv1.Best) (string, error) {
	arm := pull.GetDefinition()
	switch kind := spec.KindOf(arm); {
	case wording.IsStart(pull) || kind == spec.External:
		return "", nil
	case kind != spec.Command:
		return Try(study, pull), nil
	}
	params := map[string]string{spec.SlotsPlaceholder: strconv.Itoa(spec.Slots(arm))} // The env is shown as it was written.
	maps.Copy(params, arm.GetParams())
	values := spec.Values{Seed: pull.GetSeed(), Params: params, Best: pull.GetGiven().GetValue(), Incumbent: spec.IncumbentPath}
	words, err := spec.Words(arm.GetCommand())
	for i, word := range words {
		words[i] = spec.Fill(word, values)
	}
	script := writeTemplates(arm.GetTemplates(), values) + assignVariables(arm.GetEnv(), writtenArm(study, pull.GetArm()).GetEnv(), values)
	seedsByVariable := !spec.UsedPlaceholders(arm)[spec.SeedPlaceholder] || strings.Contains(arm.GetCommand(), spec.SeedVariable)
	if _, overridden := arm.GetEnv()[spec.SeedVariable]; seedsByVariable && !overridden {
		script += fmt.Sprintf("%s=%d ", spec.SeedVariable, pull.GetSeed())
	}
	return script + spec.Quote(words...), err
}

// Try is the `jackpot try` that runs a pull again.
func Try(study *jackpotv1.Study, pull *jackpotv1.Best) string {
	words := []string{"jackpot", "try", "PORTFOLIO", "--arm", pull.GetArm(), "--seed", strconv.Itoa(int(pull.GetSeed()))}
	if study.GetInstance() != "" {
		words = append(words, "--instance", study.GetInstance())
	}
	params := pull.GetDefinition().GetParams()
	if written := writtenArm(study, pull.GetArm()); written != nil {
		for _, key := range slices.Sorted(maps.Keys(params)) {
			inGrid := slices.ContainsFunc(written.GetGrid(), func(axis *jackpotv1.Axis) bool { return axis.GetKey() == key })
			if !inGrid && params[key] != written.GetParams()[key] {
				words = append(words, "--param", key+"="+params[key])
			}
		}
	}
	if given := pull.GetGiven(); given != nil {
		words = append(words, "--best", spec.FormatValue(given.GetValue()), "--incumbent", spec.IncumbentPath)
	}
	return spec.Quote(words...)
}

// writtenArm is the arm of the spec that expanded into the named one, or nil.
func writtenArm(study *jackpotv1.Study, name string) *jackpotv1.Arm {
	family := wording.ArmNamed(study.GetStatus(), name).GetFamily()
	for _, arm := range study.GetSpec().GetArms() {
		if arm.GetName() == family {
			return arm
		}
	}
	return nil
}

var shellName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// assignVariables passes env on from the user's shell, since its values may be secret: the shell
// refuses the command while one is not set. A value that is only placeholders is filled.
func assignVariables(env, written map[string]string, values spec.Values) string {
	var assignments strings.Builder
	for _, name := range slices.Sorted(maps.Keys(env)) {
		text := written[name]
		switch onlyPlaceholders := text != "" && spec.Substitute(text, func(string) (string, bool) { return "", true }) == ""; {
		case !shellName.MatchString(name): // No shell can assign to it.
		case onlyPlaceholders:
			fmt.Fprintf(&assignments, "%s=%s ", name, spec.Quote(spec.Fill(text, values)))
		default:
			fmt.Fprintf(&assignments, `%[1]s="${%[1]s?}" `, name)
		}
	}
	return assignments.String()
}

// writeTemplates is the commands that write a pull's parameter files.
func writeTemplates(templates map[string]string, values spec.Values) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		if dir := path.Dir(name); dir != "." {
			script.WriteString(spec.Quote("mkdir", "-p", "--", dir) + "\n")
		}
		text := spec.Fill(templates[name], values)
		write := []string{"printf", "%s", text}
		if lines, whole := strings.CutSuffix(text, "\n"); whole {
			write = append([]string{"printf", `%s\n`}, strings.Split(lines, "\n")...)
		}
		script.WriteString(spec.Quote(write...) + " > " + spec.Quote(name) + "\n")
	}
	return script.String()
}
