// Quality runs the built-in solvers' default portfolios on a folder of instances, checks every
// solution, and prints the gaps to the best known values as a Markdown table.
//
//	go run ./bench/quality [flags] JACKPOT FOLDER
//
// FOLDER has a best_known.csv, with a header and the columns file and best_known. That is a number,
// or "infeasible". Files that end in .sch, .sm or .rcp go to rcpspmax, and all others to maxsat.
package main

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/internal/spec"
)

func main() {
	log.SetFlags(0)
	var s settings
	flag.DurationVar(&s.budget, "time", 10*time.Second, "each study's budget")
	flag.IntVar(&s.slots, "slots", 2, "each study's slots")
	flag.Uint64Var(&s.seed, "seed", 1, "each study's seed")
	match := flag.String("match", "", "a regular expression that chooses instances by name")
	variants := flag.String("variants", strings.Join(allVariants, ","), "the portfolios to compare")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: quality [flags] JACKPOT FOLDER")
	}
	s.binary = flag.Arg(0)
	instances, err := readInstances(flag.Arg(1), *match)
	if err != nil {
		log.Fatal(err)
	}
	if err := compare(s, instances, strings.Split(*variants, ",")); err != nil {
		log.Fatal(err)
	}
}

type instance struct {
	path string
	// bestKnown is noSolution where the instance is infeasible.
	bestKnown float64
}

var noSolution = math.Inf(1)

func readInstances(folder, match string) (instances []instance, err error) {
	pattern, err := regexp.Compile(match)
	if err != nil {
		return nil, err
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(folder, "best_known.csv"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) == 0 || len(rows[0]) < 2 {
		return nil, errors.Join(errors.New("best_known.csv needs the columns file and best_known"), err)
	}
	for _, row := range rows[1:] {
		value, err := strconv.ParseFloat(strings.Replace(row[1], "infeasible", "Inf", 1), 64)
		if err != nil {
			return nil, err
		}
		if pattern.MatchString(row[0]) {
			instances = append(instances, instance{filepath.Join(folder, row[0]), value})
		}
	}
	if len(instances) == 0 {
		return nil, fmt.Errorf("no instance matches %q", match)
	}
	return instances, nil
}

func compare(s settings, instances []instance, variants []string) error {
	if i := slices.IndexFunc(variants, func(v string) bool { return !slices.Contains(allVariants, v) }); i >= 0 {
		return fmt.Errorf("unknown variant %q: use %s", variants[i], strings.Join(allVariants, ", "))
	}
	printRow("instance", "best known", variants)
	printRow("---", "---", slices.Repeat([]string{"---"}, len(variants)))
	gaps := make([][]float64, len(variants))
	for _, instance := range instances {
		var cells []string
		for v, variant := range variants {
			value, err := s.solve(instance.path, variant)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", instance.path, variant, err)
			}
			cells = append(cells, valueText(value))
			if instance.bestKnown != noSolution {
				gaps[v] = append(gaps[v], 100*(value-instance.bestKnown)/max(instance.bestKnown, 1))
			}
		}
		printRow(filepath.Base(instance.path), valueText(instance.bestKnown), cells)
	}
	if len(gaps[0]) > 0 {
		printGaps("mean gap", gaps, mean)
		printGaps("worst gap", gaps, slices.Max)
	}
	return nil
}

func printGaps(name string, gaps [][]float64, summarize func([]float64) float64) {
	var cells []string
	for _, column := range gaps {
		cells = append(cells, fmt.Sprintf("%+.1f%%", summarize(column)))
	}
	printRow(name, "", cells)
}

func printRow(name, bestKnown string, cells []string) {
	fmt.Printf("| %s | %s | %s |\n", name, bestKnown, strings.Join(cells, " | "))
}

func valueText(value float64) string {
	if value == noSolution {
		return "none"
	}
	return spec.FormatValue(value)
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }
