package view

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/runner/command"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Repeat is the shell commands that run a best pull again, in a directory that holds the study's
// files and the incumbent. It is empty for the start solution and for an ask-and-tell arm.
func Repeat(best *jackpotv1.Best) (string, error) {
	arm := best.GetDefinition()
	switch kind := spec.KindOf(arm); {
	case wording.IsStart(best) || kind == spec.External:
		return "", nil
	case kind != spec.Command:
		return TryCommand(best), nil
	}
	withoutEnv := proto.CloneOf(arm)
	withoutEnv.Env = nil
	invocation, err := command.Invoke(withoutEnv, best.GetSeed(), best.GetGiven().GetValue())
	if spec.UsedPlaceholders(withoutEnv)[spec.SeedPlaceholder] && !strings.Contains(arm.GetCommand(), spec.SeedVariable) {
		invocation.Env = nil // The solver gets its seed another way.
	}
	return writeTemplates(invocation.Templates) + requireVariables(arm.GetEnv()) + invocation.String(), err
}

// TryCommand is the `jackpot try` that runs a best pull again.
func TryCommand(best *jackpotv1.Best) string {
	words := []string{"jackpot", "try", "PORTFOLIO", "--arm", best.GetArm(), "--seed", strconv.Itoa(int(best.GetSeed()))}
	if given := best.GetGiven(); given != nil {
		words = append(words, "--best", spec.FormatValue(given.GetValue()), "--incumbent", spec.IncumbentPath)
	}
	return spec.Quote(words...)
}

var shellName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// requireVariables passes env on from the user's shell, since its values may be secret. The shell
// refuses the command while one is not set.
func requireVariables(env map[string]string) string {
	var assignments strings.Builder
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if shellName.MatchString(name) {
			fmt.Fprintf(&assignments, `%[1]s="${%[1]s?}" `, name)
		}
	}
	return assignments.String()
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
