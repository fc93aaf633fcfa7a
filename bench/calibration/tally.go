package main

import (
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/policy/forecast"
)

const fifths = 5

// tally sets what was forecast beside what happened.
type tally struct {
	budgets [len(furthers)]budgetTally
	cells   []cell
}

// budgetTally counts the forecasts for one further budget.
type budgetTally struct {
	fifths [fifths]fifth
	// gains counts the improvements that had a forecast gain, and the others where they fell.
	gains, belowBand, belowMedian, aboveMedian, aboveBand float64
}

// fifth counts the forecasts whose chance lay in one fifth of the range.
type fifth struct{ cases, chances, improved float64 }

// cell has the even-split factor for one trace and budget: the estimates' geometric mean, and the truth.
type cell struct{ estimate, exact float64 }

func (b *budgetTally) add(said forecast.Prediction, gain float64) {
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

// pooled adds up one fifth over all further budgets.
func (t *tally) pooled(index int) (sum fifth) {
	for _, budget := range t.budgets {
		counts := budget.fifths[index]
		sum = fifth{sum.cases + counts.cases, sum.chances + counts.chances, sum.improved + counts.improved}
	}
	return sum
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

// print writes the tables as Markdown.
func (t *tally) print(w io.Writer) {
	fmt.Fprintf(w, "| forecast chance | further %v× | further %v× | further %v× | all |\n", furthers[0], furthers[1], furthers[2])
	fmt.Fprintln(w, "| --- | --- | --- | --- | --- |")
	for i := range fifths {
		fmt.Fprintf(w, "| %d–%d%% |", 100*i/fifths, 100*(i+1)/fifths)
		for _, budget := range t.budgets {
			fmt.Fprintf(w, " %v |", budget.fifths[i])
		}
		fmt.Fprintf(w, " %v |\n", t.pooled(i))
	}

	fmt.Fprintln(w, "\n| further | gains | below the band | below the median | above the median | above the band |")
	fmt.Fprintln(w, "| --- | --- | --- | --- | --- | --- |")
	for i, b := range t.budgets {
		fmt.Fprintf(w, "| %v× | %.0f |", furthers[i], b.gains)
		for _, count := range []float64{b.belowBand, b.belowMedian, b.aboveMedian, b.aboveBand} {
			fmt.Fprintf(w, " %.0f%% |", 100*count/max(1, b.gains))
		}
		fmt.Fprintln(w)
	}

	if ratios := t.factorRatios(); len(ratios) > 0 {
		fmt.Fprintf(w, "\nEven-split factor, estimate over exact, in %d cells: %.2f (geometric mean), %.2f to %.2f in four of five.\n",
			len(ratios), stat.GeometricMean(ratios, nil),
			stat.Quantile(0.1, stat.Empirical, ratios, nil), stat.Quantile(0.9, stat.Empirical, ratios, nil))
	}
}

// String gives the mean forecast, the observed rate and the number of cases.
func (f fifth) String() string {
	if f.cases == 0 {
		return "none"
	}
	return fmt.Sprintf("%.0f → %.0f (%.0f)", 100*f.chances/f.cases, 100*f.improved/f.cases, f.cases)
}
