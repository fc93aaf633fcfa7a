// Package reference compares the published max-bandit policies with another implementation's results.
// By default those are of testdata/plain.py, which follows the rules word for word.
package reference

import (
	"encoding/csv"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/catalog"
)

var referencePath = flag.String("reference", "testdata/plain.csv", "CSV file of results, such as from the QoMax authors' code")

// Each row gives arms (experiment, distribution, arm_values, best_arm), a study (horizon, policy,
// policy_parameters, repetitions), and the share of pulls that the best arm got (best_arm_share, standard_error).
func TestReferenceResults(t *testing.T) {
	file, err := os.Open(*referencePath)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("read %d rows: %v", len(records), err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		share, spread := bestArmShare(t, row)
		want := number(t, row["best_arm_share"])
		errors := (share - want) / math.Hypot(spread, number(t, row["standard_error"]))
		t.Logf("experiment %s, T=%s, %s %s: %.4f against %.4f, %+.1f standard errors",
			row["experiment"], row["horizon"], row["policy"], row["policy_parameters"], share, want, errors)
		if !(math.Abs(errors) <= 4) {
			t.Fail()
		}
	}
}

func bestArmShare(t *testing.T, row map[string]string) (mean, standardError float64) {
	var arms []func(*rand.Rand) float64
	for text := range strings.FieldsSeq(row["arm_values"]) {
		parameter, pareto := number(t, text), row["distribution"] == "pareto"
		arms = append(arms, func(random *rand.Rand) float64 {
			if pareto {
				return math.Exp(random.ExpFloat64() / parameter)
			}
			return random.ExpFloat64() * parameter
		})
	}
	options := map[string]string{}
	for pair := range strings.FieldsSeq(row["policy_parameters"]) {
		name, value, _ := strings.Cut(pair, "=")
		options[name] = value
	}
	budget, best := int(number(t, row["horizon"])), int(number(t, row["best_arm"]))
	shares := make([]float64, int(number(t, row["repetitions"])))
	for run := range shares {
		random := rand.New(rand.NewPCG(uint64(run), 1))
		p, err := catalog.New(row["policy"], options, policy.Setup{Arms: make([]policy.Arm, len(arms)), Rand: random})
		if err != nil {
			t.Fatal(err)
		}
		p.SetHorizon(policy.Horizon{Pulls: int64(budget), Cost: float64(budget), Exact: true})
		for pull := range int64(budget) {
			choice, _ := p.Choose(func(int) bool { return true })
			span := policy.Span{Arm: choice.Arm, First: pull, Count: 1}
			p.Issue(span)
			p.Observe(span, []float64{arms[choice.Arm](random)}, []float64{1})
			if choice.Arm == best {
				shares[run] += 1 / float64(budget)
			}
		}
	}
	mean, deviation := stat.MeanStdDev(shares, nil)
	return mean, stat.StdErr(deviation, float64(len(shares)))
}

func number(t *testing.T, text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}
