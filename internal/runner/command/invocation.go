package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Invocation is an arm with one pull's placeholders filled.
type Invocation struct {
	// Words is the command or the resident.
	Words []string
	Check []string
	// Env is what is added to the worker's environment, as sorted NAME=value.
	Env []string
	// Templates maps file names to their text.
	Templates     map[string]string
	Solution      string
	ObjectiveFrom string
}

// Invoke returns exactly what a pull runs. The best matters only where the arm builds on it.
func Invoke(arm *jackpotv1.Arm, seed int32, best float64) (Invocation, error) {
	recipe, err := newRecipe(arm)
	if err != nil {
		return Invocation{}, err
	}
	return recipe.invoke(recipe.values(seed, best)), nil
}

// String is the command as a shell would take it. The values of `env` may be secrets, so it names
// them and leaves them to the shell: KEY="$KEY".
func (i Invocation) String() string {
	var line strings.Builder
	for _, variable := range i.Env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case name == spec.SeedVariable:
			line.WriteString(name + "=" + spec.Quote(value) + " ")
		case shellName.MatchString(name):
			line.WriteString(name + `="$` + name + `" `)
		}
	}
	return line.String() + spec.Quote(i.Words...)
}

var shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// recipe is an arm with its command lines split.
type recipe struct {
	arm          *jackpotv1.Arm
	words, check []string
}

func newRecipe(arm *jackpotv1.Arm) (r recipe, err error) {
	r.arm = arm
	if r.words, err = spec.Words(cmp.Or(arm.GetCommand(), arm.GetResident())); err != nil {
		return r, fmt.Errorf("the command: %w", err)
	}
	if arm.GetCheck() != "" {
		if r.check, err = spec.Words(arm.GetCheck()); err != nil {
			return r, fmt.Errorf("the check: %w", err)
		}
	}
	return r, nil
}

func (r recipe) values(seed int32, best float64) spec.Values {
	return spec.Values{Seed: seed, Params: r.arm.GetParams(), Best: best, Incumbent: spec.IncumbentPath}
}

func (r recipe) invoke(values spec.Values) Invocation {
	filled := Invocation{
		Words:         fillAll(r.words, values),
		Check:         fillAll(r.check, values),
		Templates:     map[string]string{},
		Solution:      spec.Fill(r.arm.GetSolution(), values),
		ObjectiveFrom: spec.Fill(r.arm.GetObjectiveFrom(), values),
	}
	for name, text := range r.arm.GetTemplates() {
		filled.Templates[name] = spec.Fill(text, values)
	}
	for name, text := range r.arm.GetEnv() {
		filled.Env = append(filled.Env, name+"="+spec.Fill(text, values))
	}
	if _, overridden := r.arm.GetEnv()[spec.SeedVariable]; !overridden && r.arm.GetResident() == "" {
		filled.Env = append(filled.Env, spec.SeedVariable+"="+strconv.Itoa(int(values.Seed)))
	}
	slices.Sort(filled.Env)
	return filled
}

func fillAll(texts []string, values spec.Values) []string {
	filled := make([]string, len(texts))
	for i, text := range texts {
		filled[i] = spec.Fill(text, values)
	}
	return filled
}
