package catalog_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
	"github.com/jackpot-search/jackpot/policy/internal/policytest"
)

func build(t testing.TB, name string, options map[string]string, setup policy.Setup) policy.Policy {
	t.Helper()
	p, err := catalog.New(name, options, setup)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestUnknownPolicyIsRefusedWithTheList(t *testing.T) {
	_, err := catalog.New("thompson", nil, policytest.Setup(2, 1))
	for _, entry := range catalog.All() {
		if err == nil || !strings.Contains(err.Error(), entry.Name) {
			t.Errorf("error %v does not name %s", err, entry.Name)
		}
	}
	if _, err := catalog.New("", nil, policytest.Setup(2, 1)); err != nil {
		t.Errorf("the default policy: %v", err)
	}
}

func TestBadOptionsAreRefusedWithTheFix(t *testing.T) {
	for _, c := range []struct{ policy, option, value, want string }{
		{"naive-pac", "eps", "0.1", "its options are epsilon, delta, bounds"},
		{"ladder", "c", "2", "it takes none"},
		{"naive-pac", "epsilon", "5", "a number from 0.0001 to 1"},
		{"naive-pac", "delta", "NaN", "a number from"},
		{"naive-pac", "delta", "", "a number from"},
		{"ucb", "bounds", "100,0", "the lowest and the highest"},
		{"ucb", "bounds", "1,1", "the lowest and the highest"},
		{"ucb", "bounds", "5", "as in [0, 100]"},
		{"ucb", "bounds", "0,1,2", "as in [0, 100]"},
		{"ucb", "bounds", "0,inf", "as in [0, 100]"},
		{"gev", "block", "1.5", "a whole number"},
		{"gev", "block", "0", "a whole number"},
		{"gev", "estimator", "mle", "all-subsets or median-of-means"},
	} {
		_, err := catalog.New(c.policy, map[string]string{c.option: c.value}, policytest.Setup(2, 1))
		var fault *catalog.OptionError
		if !errors.As(err, &fault) || fault.Option != c.option || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s=%s: got %v, want %q", c.policy, c.option, c.value, err, c.want)
		}
	}
}

func TestBoundsAreInTheUsersDirection(t *testing.T) {
	for _, c := range []struct {
		minimize  bool
		payoff    float64
		certified bool
	}{{false, 30, true}, {true, -30, true}, {true, 30, false}, {false, -30, false}} {
		setup := policytest.Setup(1, 1)
		setup.Minimize = c.minimize
		study := policytest.NewStudy(build(t, "naive-pac", map[string]string{"bounds": "[10, 100]"}, setup), 1, 1000, 1)
		study.Run([]policytest.Arm{policytest.Constant(c.payoff)}, 1000)
		if got := study.Recommendation(); got.Certified != c.certified || got.Mean != c.payoff {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// Whatever value an option accepts, the policy must run with it.
func FuzzOptions(f *testing.F) {
	for _, value := range []string{"0", "1", "0.0001", "1e-12", "0.999", "100000", "-1e20,1e20", "0,5e-324", "median-of-means"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for _, entry := range catalog.All() {
			for _, option := range entry.Options {
				p, err := catalog.New(entry.Name, map[string]string{option.Name: value}, policytest.Setup(len(unequalArms), 1))
				if err != nil {
					continue
				}
				study := policytest.NewStudy(p, len(unequalArms), 200, 1)
				study.Run(unequalArms, 200)
				checkRecommendation(t, study)
			}
		}
	})
}
