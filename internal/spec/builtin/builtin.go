// Package builtin describes the solvers inside every worker: their options, with defaults and valid
// ranges, and the arms that stand for a solver that is given nothing but an instance. The coordinator
// checks a study with it, and the solvers read their options through it, so the two cannot disagree.
package builtin

import (
	"maps"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// The names of the built-in solvers. Both minimize.
const (
	RCPSPMax = "rcpspmax"
	MaxSAT   = "maxsat"
)

// InstanceKey is the one param that every built-in solver requires: the path of its input file.
const InstanceKey = "instance"

// Solver describes one built-in solver.
type Solver struct {
	options  []option
	defaults []Variant
}

// Variant is one family of arms in a solver's default portfolio.
type Variant struct {
	// Name follows the arm's own name and a slash.
	Name string
	// Params are added to the arm's instance.
	Params map[string]string
	Grid   []*jackpotv1.Axis
}

var solvers = map[string]Solver{
	RCPSPMax: {
		options: []option{
			algorithmOption(Sample, Search, Improve),
			choice("rule", LST, func(o *Options) *Rule { return &o.Rule }, rules),
			number("bias", 2, func(o *Options) *float64 { return &o.Bias }, 0, 20),
			effortOption,
		},
		defaults: []Variant{
			variant(Sample, axis("rule", rules...)),
			variant(Search),
			variant(Improve, axis("effort", "1", "8")),
		},
	},
	MaxSAT: {
		options: []option{
			algorithmOption(Weighting, Annealing, WalkSAT, Novelty, ProbSAT, Improve),
			number("noise", 0.2, func(o *Options) *float64 { return &o.Noise }, 0, 1),
			effortOption,
		},
		defaults: []Variant{
			variant(Weighting, axis("noise", "0.2", "0.5")),
			variant(Annealing, axis("effort", "1", "8")),
			variant(WalkSAT),
			variant(Novelty, axis("noise", "0.1", "0.4")),
			variant(ProbSAT, axis("noise", "0.2", "0.4")),
			variant(Improve, axis("effort", "1", "8")),
		},
	},
}

// Lookup finds a built-in solver.
func Lookup(name string) (Solver, bool) {
	solver, found := solvers[name]
	return solver, found
}

// Names lists the built-in solvers in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(solvers)) }

// Check returns what is wrong with an arm's params, its grid's values included, and the key at fault.
func (s Solver) Check(params map[string]string) (key string, err error) {
	_, key, err = s.read(params)
	return key, err
}

// Options reads an arm's params, and gives those left out their defaults.
func (s Solver) Options(params map[string]string) (Options, error) {
	options, _, err := s.read(params)
	return options, err
}

// Improves reports whether an arm with these params starts from the best solution so far.
func (s Solver) Improves(params map[string]string) bool {
	options, err := s.Options(params)
	return err == nil && options.Algorithm == Improve
}

// Defaults is the portfolio for an arm with nothing but an instance. Callers must not change it.
func (s Solver) Defaults() []Variant { return s.defaults }

func variant(algorithm Algorithm, grid ...*jackpotv1.Axis) Variant {
	return Variant{Name: string(algorithm), Params: map[string]string{algorithmKey: string(algorithm)}, Grid: grid}
}

func axis[T ~string](key string, values ...T) *jackpotv1.Axis {
	return &jackpotv1.Axis{Key: key, Values: texts(values)}
}
