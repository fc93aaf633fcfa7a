package builtin_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

func lookup(t *testing.T, name string) builtin.Solver {
	t.Helper()
	solver, found := builtin.Lookup(name)
	if !found {
		t.Fatalf("no solver %q", name)
	}
	return solver
}

func TestOptionsLeftOutGetDefaults(t *testing.T) {
	got, err := lookup(t, builtin.RCPSPMax).Options(map[string]string{"instance": "a.sch", "rule": "LPF"})
	want := builtin.Options{Instance: "a.sch", Algorithm: builtin.Sample, Rule: builtin.LPF, Bias: 2, Effort: 1}
	if err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestCheckNamesTheKeyAndTheFix(t *testing.T) {
	for _, test := range []struct{ solver, key, value, want string }{
		{builtin.RCPSPMax, "instance", "", "params: {instance: FILE}"},
		{builtin.RCPSPMax, "rule", "lft", "lpf, lst, mst, mts, rsm"},
		{builtin.RCPSPMax, "algorithm", "walksat", "sample, search, improve"},
		{builtin.RCPSPMax, "bias", "-1", "from 0 to 20"},
		{builtin.RCPSPMax, "noise", "0.1", "takes instance, algorithm, rule, bias, effort"},
		{builtin.MaxSAT, "noise", "NaN", "from 0 to 1"},
		{builtin.MaxSAT, "effort", "lots", "from 0.001 to 1000000"},
	} {
		params := map[string]string{"instance": "file"}
		params[test.key] = test.value
		key, err := lookup(t, test.solver).Check(params)
		if key != test.key || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %q, %v", test, key, err)
		}
	}
}

func TestDefaultPortfoliosAreValidAndHaveOneImprover(t *testing.T) {
	for _, name := range builtin.Names() {
		solver, improvers := lookup(t, name), 0
		for _, variant := range solver.Defaults() {
			params := map[string]string{"instance": "file"}
			maps.Copy(params, variant.Params)
			for _, axis := range variant.Grid {
				for _, params[axis.GetKey()] = range axis.GetValues() {
					if _, err := solver.Check(params); err != nil {
						t.Errorf("%s/%s: %v", name, variant.Name, err)
					}
				}
			}
			if solver.Improves(params) {
				improvers++
			}
		}
		if improvers != 1 || len(solver.Defaults()) < 3 {
			t.Errorf("%s has %d improvers among %d families", name, improvers, len(solver.Defaults()))
		}
	}
}
