package view

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/internal/runner/command"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Repeat is the shell commands that run a best pull again, in a directory that holds the study's
// files and the incumbent. It is empty for an ask-and-tell arm.
func Repeat(best *jackpotv1.Best) (string, error) {
	arm := best.GetDefinition()
	switch spec.KindOf(arm) {
	case spec.External:
		return "", nil
	case spec.Command:
		invocation, err := command.Invoke(arm, best.GetSeed(), best.GetGiven().GetValue())
		if spec.UsedPlaceholders(arm)[spec.SeedPlaceholder] && !strings.Contains(arm.GetCommand(), spec.SeedVariable) && arm.GetEnv()[spec.SeedVariable] == "" {
			// The solver gets its seed another way.
			invocation.Env = slices.DeleteFunc(invocation.Env, func(variable string) bool { return strings.HasPrefix(variable, spec.SeedVariable+"=") })
		}
		return writeTemplates(invocation.Templates) + invocation.String(), err
	}
	words := []string{"jackpot", "try", "PORTFOLIO", "--arm", best.GetArm(), "--seed", strconv.Itoa(int(best.GetSeed()))}
	if given := best.GetGiven(); given != nil {
		words = append(words, "--best", spec.FormatValue(given.GetValue()), "--incumbent", spec.IncumbentPath)
	}
	return spec.Quote(words...), nil
}

// writeTemplates is the commands that write a pull's parameter files.
func writeTemplates(templates map[string]string) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		if dir := path.Dir(name); dir != "." {
			script.WriteString(spec.Quote("mkdir", "-p", "--", dir) + "\n")
		}
		write := []string{"printf", "%s", templates[name]}
		if lines, whole := strings.CutSuffix(templates[name], "\n"); whole {
			write = append([]string{"printf", `%s\n`}, strings.Split(lines, "\n")...)
		}
		script.WriteString(spec.Quote(write...) + " > " + spec.Quote(name) + "\n")
	}
	return script.String()
}
