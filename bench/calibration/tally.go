package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/policy/forecast"
)

const fifths = 5

// tally sets what was forecast beside what happened.
type tally struct {
	kind    string
	budgets [len(furthers)]budgetTally
	cells   []cell
}

// budgetTally counts the forecasts for one further budget.
type budgetTally struct {
	fifths [fifths]fifth
	// The squared errors of the chance, and of further / (spent + further), added up.
	squaredErrors, bareSquaredErrors float64
	// gains counts the improvements that had a forecast gain, and the others where they fell.
	gains, belowBand, belowMedian, aboveMedian, aboveBand float64
}

// fifth counts the forecasts whose chance lay in one fifth of the range.
type fifth struct{ cases, chances, improved float64 }

// cell has the even-split factor for one trace and budget: the estimates' geometric mean, and the truth.
type cell struct{ estimate, exact float64 }

func (b *budgetTally) add(further float64, said forecast.Prediction, gain float64) {
	b.squaredErrors += math.Pow(said.Chance-oneIf(gain > 0), 2)
	b.bareSquaredErrors += math.Pow(further/(1+further)-oneIf(gain > 0), 2)
	counts := &b.fifths[min(int(said.Chance*fifths), fifths-1)]
	counts.cases++
	counts.chances += said.Chance
	counts.improved += oneIf(gain > 0)
	if gain > 0 && said.Gain > 0 {
		b.gains++
		b.belowBand += oneIf(gain < said.Low)
		b.belowMedian += oneIf(gain < said.Gain)
		b.aboveMedian += oneIf(gain > said.Gain)
		b.aboveBand += oneIf(gain > said.High)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (b *budgetTally) merge(other budgetTally) {
	for i, f := range other.fifths {
		b.fifths[i] = fifth{b.fifths[i].cases + f.cases, b.fifths[i].chances + f.chances, b.fifths[i].improved + f.improved}
	}
	b.squaredErrors += other.squaredErrors
	b.bareSquaredErrors += other.bareSquaredErrors
	b.gains += other.gains
	b.belowBand += other.belowBand
	b.belowMedian += other.belowMedian
	b.aboveMedian += other.aboveMedian
	b.aboveBand += other.aboveBand
}

// factorRatios returns each cell's estimate over its exact figure, in rising order.
func (t *tally) factorRatios() []float64 {
	ratios := make([]float64, len(t.cells))
	for i, c := range t.cells {
		ratios[i] = c.estimate / c.exact
	}
	slices.Sort(ratios)
	return ratios
}

// printKinds writes Markdown tables with a row for each kind of trace, over all further budgets.
func printKinds(w io.Writer, kinds []*tally) {
	var scores, chances strings.Builder
	for _, t := range kinds {
		var all budgetTally
		for _, budget := range t.budgets {
			all.merge(budget)
		}
		var cases float64
		fmt.Fprintf(&chances, "| %s |", t.kind)
		for _, f := range all.fifths {
			cases += f.cases
			fmt.Fprintf(&chances, " %v |", f)
		}
		chances.WriteString("\n")
		percent := func(count float64) float64 { return 100 * count / all.gains }
		fmt.Fprintf(&scores, "| %s | %.0f | %.4f | %.4f | %.0f%% | %.0f%% | %.0f%% | %s |\n", t.kind, cases, all.squaredErrors/cases, all.bareSquaredErrors/cases,
			percent(all.gains-all.belowBand-all.aboveBand), percent(all.belowBand), percent(all.aboveBand), t.factorText())
	}
	fmt.Fprintf(w, "| traces | forecasts | Brier score | of the bare odds | gains in the band | below | above | even-split factor over the exact one |\n|%s\n%s\n",
		strings.Repeat(" --- |", 8), &scores)
	fmt.Fprintf(w, "| traces | 0–20%% | 20–40%% | 40–60%% | 60–80%% | 80–100%% |\n|%s\n%s", strings.Repeat(" --- |", 1+fifths), &chances)
}

// factorText gives the ratios' geometric mean, and the range of four in five.
func (t *tally) factorText() string {
	ratios := t.factorRatios()
	if len(ratios) == 0 {
		return "none"
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", stat.GeometricMean(ratios, nil),
		stat.Quantile(0.1, stat.Empirical, ratios, nil), stat.Quantile(0.9, stat.Empirical, ratios, nil))
}

// String gives the mean forecast, the observed rate and the number of cases.
func (f fifth) String() string {
	if f.cases == 0 {
		return "none"
	}
	return fmt.Sprintf("%.0f → %.0f (%.0f)", 100*f.chances/f.cases, 100*f.improved/f.cases, f.cases)
}
