package spec

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// The placeholders that change from pull to pull.
const (
	SeedPlaceholder      = "seed"
	BestPlaceholder      = "best"
	IncumbentPlaceholder = "incumbent"
)

// SeedVariable holds the seed in a command's environment.
const SeedVariable = "JACKPOT_SEED"

// IncumbentPath is where {incumbent} lies in a pull's directory. Some solvers go by the extension.
const IncumbentPath = "jackpot-incumbent.sol"

const wordSyntax = `[\pL_][\pL\pN_]*(?:[.-][\pL\pN_]+)*`

var (
	placeholderWord = regexp.MustCompile(`^` + wordSyntax + `$`)
	// bracedWord matches {{word}}, ${word} and {word}.
	bracedWord = regexp.MustCompile(`\{\{` + wordSyntax + `\}\}|\$?\{` + wordSyntax + `\}`)
)

// Values are what one pull's placeholders stand for.
type Values struct {
	Seed   int32
	Params map[string]string
	// Best is the best value so far, and Incumbent the path of its solution.
	Best      float64
	Incumbent string
}

// Fill replaces each {word} by its value, and {{word}} by {word}. It leaves ${word}, other braces
// and unknown words alone, and does not look for placeholders in the values.
func Fill(text string, v Values) string {
	return Substitute(text, func(word string) (string, bool) {
		switch word {
		case SeedPlaceholder:
			return strconv.Itoa(int(v.Seed)), true
		case BestPlaceholder:
			return FormatValue(v.Best), true
		case IncumbentPlaceholder:
			return v.Incumbent, true
		}
		value, ok := v.Params[word]
		return value, ok
	})
}

// Substitute is Fill with values from a function, which reports false for an unknown word.
func Substitute(text string, lookup func(word string) (string, bool)) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return bracedWord.ReplaceAllStringFunc(text, func(match string) string {
		inner := match[1 : len(match)-1]
		switch {
		case match[0] == '$':
			return match
		case inner[0] == '{':
			return inner
		}
		if value, ok := lookup(inner); ok {
			return value
		}
		return match
	})
}

// replacePlaceholder fills one placeholder. It leaves the others, and doubled braces, for Fill.
func replacePlaceholder(text, word, value string) string {
	if !strings.Contains(text, "{"+word+"}") {
		return text
	}
	return bracedWord.ReplaceAllStringFunc(text, func(match string) string {
		if match == "{"+word+"}" {
			return value
		}
		return match
	})
}

// replaceInTexts is replacePlaceholder on a copy of an arm, in all that FilledTexts yields.
func replaceInTexts(arm *jackpotv1.Arm, word, value string) *jackpotv1.Arm {
	out := shallowCopy(arm)
	for _, text := range []*string{&out.Command, &out.Resident, &out.Check, &out.Solution, &out.ObjectiveFrom} {
		*text = replacePlaceholder(*text, word, value)
	}
	out.Env, out.Templates = replaceInValues(arm.GetEnv(), word, value), replaceInValues(arm.GetTemplates(), word, value)
	return out
}

// replaceInValues is replacePlaceholder on a copy of a map.
func replaceInValues(texts map[string]string, word, value string) map[string]string {
	texts = maps.Clone(texts)
	for key, text := range texts {
		texts[key] = replacePlaceholder(text, word, value)
	}
	return texts
}

// paramsUse reports whether a placeholder stands in a param that the arm passes to its solver.
func paramsUse(arm *jackpotv1.Arm, word string) bool {
	if KindOf(arm) == Command {
		return false
	}
	for _, value := range arm.GetParams() {
		if replacePlaceholder(value, word, "") != value {
			return true
		}
	}
	return false
}

// hasKey reports whether an arm's params, grid or ranges have a key.
func hasKey(arm *jackpotv1.Arm, key string) bool {
	_, isParam := arm.GetParams()[key]
	return isParam || slices.ContainsFunc(arm.GetGrid(), func(axis *jackpotv1.Axis) bool { return axis.GetKey() == key }) ||
		slices.ContainsFunc(arm.GetRanges(), func(span *jackpotv1.Range) bool { return span.GetKey() == key })
}

// Placeholders lists the words that Fill would look up in a text.
func Placeholders(text string) []string {
	var words []string
	Substitute(text, func(word string) (string, bool) {
		words = append(words, word)
		return "", true
	})
	return words
}

// FilledTexts yields each text of an arm in which placeholders are filled, after its field's name.
// A command comes word by word, as it is filled after splitting.
func FilledTexts(arm *jackpotv1.Arm) iter.Seq2[string, string] {
	var fields, texts []string
	add := func(field string, values ...string) {
		for _, value := range values {
			fields, texts = append(fields, field), append(texts, value)
		}
	}
	for _, command := range commandsOf(arm) {
		words, _ := Words(command.text) // Validate reports a command that does not split.
		add(command.field, words...)
	}
	add("objective_from", arm.GetObjectiveFrom())
	add("solution", arm.GetSolution())
	for _, name := range sortedKeys(arm.GetEnv()) {
		add("env."+name, arm.GetEnv()[name])
	}
	for _, name := range sortedKeys(arm.GetTemplates()) {
		add("templates."+name, arm.GetTemplates()[name])
	}
	return func(yield func(string, string) bool) {
		for i, field := range fields {
			if !yield(field, texts[i]) {
				return
			}
		}
	}
}

// UsedPlaceholders is the set of words that an arm's texts look up.
func UsedPlaceholders(arm *jackpotv1.Arm) map[string]bool {
	used := map[string]bool{}
	for _, text := range FilledTexts(arm) {
		for _, word := range Placeholders(text) {
			used[word] = true
		}
	}
	return used
}

type fieldText struct{ field, text string }

// commandsOf lists the command lines that an arm has.
func commandsOf(arm *jackpotv1.Arm) []fieldText {
	all := []fieldText{{"command", arm.GetCommand()}, {"resident", arm.GetResident()}, {"check", arm.GetCheck()}}
	return slices.DeleteFunc(all, func(command fieldText) bool { return command.text == "" })
}

// sortedKeys makes the first of several mistakes the same one on every run.
func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }
