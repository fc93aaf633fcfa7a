// Ranges sets jackpot's search of ranges against Optuna's samplers, on problems of tuning for the
// best single pull. docs/ranges.md explains its tables.
//
//	go run ./bench/ranges [flags]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// budgets are in pulls, in rising order.
var budgets = []int{100, 400}

type experiment struct {
	seeds, optunaSeeds int
	only               *regexp.Regexp
	cache              cache
	jackpot            *coordinator
	optuna             *optuna
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "ranges:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	e := experiment{optuna: &optuna{}, only: regexp.MustCompile("")}
	flag.IntVar(&e.seeds, "seeds", 4, "jackpot's studies for each problem and budget")
	flag.IntVar(&e.optunaSeeds, "optuna-seeds", 0, "the same for each of Optuna's samplers; each takes a minute in all")
	flag.StringVar(&e.optuna.python, "python", "python3", "a Python that has optuna and cmaes")
	userCache, _ := os.UserCacheDir() // Without one, the folder is below the working directory.
	flag.StringVar((*string)(&e.cache), "cache", filepath.Join(userCache, "jackpot", "bench-ranges"),
		"where to keep the results of Optuna and of random search; empty it after changing a problem")
	flag.Func("only", "a regular expression for the problems to run", func(text string) (err error) {
		e.only, err = regexp.Compile(text)
		return err
	})
	rateOnly := flag.Bool("rate", false, "measure only how many trivial pulls a second an arm with ranges gets")
	traces := flag.String("record", "", "only write traces of the problems into this folder, for jackpot simulate")
	flag.Parse()
	if e.seeds < 1 || flag.NArg() > 0 {
		return errors.New("it takes flags only, and at least one seed")
	}
	if *traces != "" {
		return e.record(*traces)
	}
	if err := os.MkdirAll(string(e.cache), 0o700); err != nil {
		return err
	}
	if e.jackpot, err = startCoordinator(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.jackpot.close(), e.optuna.close()) }()
	if *rateOnly {
		return e.jackpot.printRate()
	}
	if err := e.printTable("set aside", false); err != nil {
		return err
	}
	return e.printTable("fitted on", true)
}

func (e experiment) record(folder string) error {
	err := os.MkdirAll(folder, 0o700)
	for _, p := range problems() {
		if err == nil && e.only.MatchString(p.name) {
			err = recordTraces(p, folder)
		}
	}
	return err
}

// printTable writes speed-ups over random search as Markdown.
func (e experiment) printTable(title string, fitted bool) error {
	chosen := slices.DeleteFunc(problems(), func(p problem) bool { return p.fitted != fitted || !e.only.MatchString(p.name) })
	if len(chosen) == 0 {
		return nil
	}
	searches := []string{"jackpot"}
	if e.optunaSeeds > 0 {
		searches = append(searches, samplers...)
	}
	fmt.Printf("\n| %s | options | %s |\n|%s\n", title, strings.Join(searches, " | "), strings.Repeat(" --- |", 2+len(searches)))
	columns := make([][]float64, len(searches)*len(budgets))
	for _, p := range chosen {
		speedups, err := e.speedups(p, searches)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		printRow(fmt.Sprintf("%s | %d", p.name, len(p.ranges)), speedups)
		for i, speedup := range speedups {
			columns[i] = append(columns[i], speedup)
		}
	}
	var means []float64
	for _, column := range columns {
		means = append(means, stat.GeometricMean(column, nil))
	}
	printRow("geometric mean |", means)
	return nil
}

func printRow(label string, speedups []float64) {
	fmt.Printf("| %s |", label)
	for cell := range slices.Chunk(speedups, len(budgets)) {
		fmt.Printf(" %.1f / %.1f |", cell[0], cell[1])
	}
	fmt.Println()
}

// speedups has a figure for each search, and within that for each budget.
func (e experiment) speedups(p problem, searches []string) (speedups []float64, err error) {
	random, err := e.cache.values(p.name+"-random", func() ([]float64, error) { return searchAtRandom(p, randomPulls), nil })
	if err != nil {
		return nil, err
	}
	for _, search := range searches {
		for _, pulls := range budgets {
			bests, err := e.bests(p, search, pulls)
			if err != nil {
				return nil, err
			}
			speedups = append(speedups, randomSearch(random).pullsFor(stat.Mean(bests, nil))/float64(pulls))
		}
	}
	return speedups, nil
}

// bests returns the best value of each run of a search.
func (e experiment) bests(p problem, search string, pulls int) (bests []float64, err error) {
	if !slices.Contains(samplers, search) {
		return e.jackpot.bests(p, pulls, e.seeds)
	}
	// Optuna's samplers do not know their budget, so a short search is the start of a long one.
	for seed := 1; seed <= e.optunaSeeds; seed++ {
		values, err := e.cache.values(fmt.Sprintf("%s-%s-%d", p.name, search, seed), func() ([]float64, error) {
			return e.optuna.search(search, p, uint64(seed), slices.Max(budgets))
		})
		if err != nil {
			return nil, err
		}
		bests = append(bests, slices.Min(values[:pulls]))
	}
	return bests, nil
}
