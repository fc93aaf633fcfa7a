package builtin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Options are an arm's params, read and completed with defaults.
type Options struct {
	Instance  string
	Algorithm Algorithm
	// Effort multiplies the work of one pull. Sample, which builds one schedule, ignores it.
	Effort float64
	// Rule and Bias steer Sample: it draws the activity that Rule ranks r-th with weight r^-Bias.
	Rule Rule
	Bias float64
	// Noise is how far the MAX-SAT algorithms stray from the greedy move, from 0 to 1.
	Noise float64
}

// Algorithm is what one pull of a built-in solver does.
type Algorithm string

// Improve belongs to both solvers, Sample and Search to rcpspmax, and the others to maxsat.
const (
	Improve   Algorithm = "improve"
	Sample    Algorithm = "sample"
	Search    Algorithm = "search"
	Weighting Algorithm = "weighting"
	Annealing Algorithm = "annealing"
	WalkSAT   Algorithm = "walksat"
	Novelty   Algorithm = "novelty"
	ProbSAT   Algorithm = "probsat"
)

// Rule is a priority rule for choosing the next activity to schedule.
type Rule string

// The priority rules.
const (
	LPF Rule = "lpf" // longest path following
	LST Rule = "lst" // least latest start
	MST Rule = "mst" // minimum slack
	MTS Rule = "mts" // most total successors
	RSM Rule = "rsm" // resource scheduling method: least delay to the others
)

const algorithmKey = "algorithm"

var (
	rules        = []Rule{LPF, LST, MST, MTS, RSM}
	effortOption = number("effort", 1, func(o *Options) *float64 { return &o.Effort }, 0.001, 1e6)
)

// option is one param other than the instance.
type option struct {
	key      string
	fallback string
	set      func(options *Options, text string) error
}

// algorithmOption has its first choice as the default.
func algorithmOption(choices ...Algorithm) option {
	return choice(algorithmKey, choices[0], func(o *Options) *Algorithm { return &o.Algorithm }, choices)
}

func choice[T ~string](key string, fallback T, field func(*Options) *T, choices []T) option {
	return option{key, string(fallback), func(options *Options, text string) error {
		value := T(strings.ToLower(text))
		if !slices.Contains(choices, value) {
			return fmt.Errorf("unknown %s %q: use one of %s", key, text, strings.Join(texts(choices), ", "))
		}
		*field(options) = value
		return nil
	}}
}

func number(key string, fallback float64, field func(*Options) *float64, least, most float64) option {
	format := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	return option{key, format(fallback), func(options *Options, text string) error {
		value, err := strconv.ParseFloat(text, 64)
		if inRange := value >= least && value <= most; err != nil || !inRange {
			return fmt.Errorf("%s is %q: use a number from %s to %s", key, text, format(least), format(most))
		}
		*field(options) = value
		return nil
	}}
}

func (s Solver) read(params map[string]string) (options Options, key string, err error) {
	known := []string{InstanceKey}
	for _, option := range s.options {
		known = append(known, option.key)
		text, given := params[option.key]
		if !given {
			text = option.fallback
		}
		if err := option.set(&options, text); err != nil {
			return Options{}, option.key, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(known, key) {
			return Options{}, key, fmt.Errorf("unknown option %q: this solver takes %s", key, strings.Join(known, ", "))
		}
	}
	if options.Instance = params[InstanceKey]; options.Instance == "" {
		return Options{}, InstanceKey, errors.New("the solver needs an input file: add params: {instance: FILE}")
	}
	return options, "", nil
}

func texts[T ~string](values []T) []string {
	result := make([]string, len(values))
	for i, value := range values {
		result[i] = string(value)
	}
	return result
}
