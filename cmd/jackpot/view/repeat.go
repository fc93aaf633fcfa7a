package view

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/proto/spec"
)

const seedVariable = "JACKPOT_SEED"

// Repeat is the shell commands that run a best pull again, in a directory that holds the study's
// files and the incumbent at the given path. It is empty for an ask-and-tell arm.
func Repeat(best *jackpotv1.Best, incumbent string) (string, error) {
	arm := best.GetDefinition()
	values := spec.Values{Seed: best.GetSeed(), Params: arm.GetParams(), Best: best.GetGiven().GetValue(), Incumbent: incumbent}
	switch spec.KindOf(arm) {
	case spec.Command:
		command, err := invocation(arm, arm.GetCommand(), values)
		if needsSeedVariable(arm) {
			command = seedVariable + "=" + strconv.Itoa(int(best.GetSeed())) + " " + command
		}
		return templates(arm, values) + command, err
	case spec.Resident:
		command, err := invocation(arm, arm.GetResident(), values)
		if err != nil {
			return "", err
		}
		request, err := json.Marshal(Object{"seed": best.GetSeed(), "params": BestJSON(best)["params"], "best": nil})
		return templates(arm, values) + printLines(string(request)) + " | " + command, err
	case spec.Solver:
		words := []string{"jackpot", "try", "PORTFOLIO", "--arm", best.GetArm(), "--seed", strconv.Itoa(int(best.GetSeed()))}
		if best.GetGiven() != nil {
			words = append(words, "--best", spec.FormatValue(values.Best), "--incumbent", incumbent)
		}
		return spec.Quote(words...), nil
	default:
		return "", nil
	}
}

func needsSeedVariable(arm *jackpotv1.Arm) bool {
	return !spec.UsedPlaceholders(arm)[spec.SeedPlaceholder] || strings.Contains(arm.GetCommand(), seedVariable)
}

// invocation is a command with its placeholders filled, after the arm's environment.
func invocation(arm *jackpotv1.Arm, command string, values spec.Values) (string, error) {
	words, err := spec.Words(command)
	if err != nil {
		return "", err
	}
	for i, word := range words {
		words[i] = spec.Fill(word, values)
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(arm.GetEnv())) {
		env = append(env, name+"="+spec.Fill(arm.GetEnv()[name], values))
	}
	if len(env) > 0 {
		words = slices.Concat([]string{"env"}, env, words)
	}
	return spec.Quote(words...), nil
}

// templates is the commands that write an arm's parameter files, a line each.
func templates(arm *jackpotv1.Arm, values spec.Values) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(arm.GetTemplates())) {
		if dir := path.Dir(name); dir != "." {
			script.WriteString(spec.Quote("mkdir", "-p", "--", dir) + "\n")
		}
		text := spec.Fill(arm.GetTemplates()[name], values)
		write := spec.Quote("printf", "%s", text)
		if lines, whole := strings.CutSuffix(text, "\n"); whole {
			write = printLines(strings.Split(lines, "\n")...)
		}
		script.WriteString(write + " > " + spec.Quote(name) + "\n")
	}
	return script.String()
}

func printLines(lines ...string) string {
	return spec.Quote(append([]string{"printf", `%s\n`}, lines...)...)
}
