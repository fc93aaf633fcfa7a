// Quality runs the built-in solvers on a folder of instances, as one set for each variant of an
// experiment. It checks every solution, and prints the mean gaps to the best known values.
//
//	go run ./bench/quality [flags] JACKPOT FOLDER
//
// FOLDER holds either RCPSP/max or MAX-SAT instances, and a best_known.csv of their names and values.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/stat"
)

func main() {
	log.SetFlags(0)
	var s settings
	name := flag.String("experiment", "portfolios", "portfolios, rules or sharing")
	flag.Float64Var(&s.seconds, "seconds", 2, "the compute for each instance, under portfolios and sharing")
	flag.IntVar(&s.pulls, "pulls", 1000, "the pulls for each instance, under rules")
	flag.IntVar(&s.slots, "slots", 2, "each study's slots")
	seeds := flag.Int("seeds", 3, "studies of each variant")
	match := flag.String("match", "", "a regular expression that chooses instances by name")
	generated := flag.Int("generate", 0, "add this many generated instances, whose known value is the best that any study finds")
	flag.Parse()
	experiment := experiments[*name]
	if flag.NArg() != 2 || experiment == nil {
		log.Fatal("usage: quality [flags] JACKPOT FOLDER")
	}
	s.binary = flag.Arg(0)
	err := s.gather(flag.Arg(1), *match, *generated)
	if err == nil {
		err = s.compare(experiment(s), *seeds)
	}
	if _ = os.RemoveAll(s.dir); err != nil { // A leftover does no harm.
		log.Fatal(err)
	}
}

func (s settings) compare(variants []variant, seeds int) error {
	studies := make([][]values, len(variants))
	known, found := values{}, values{}
	for seed := range seeds {
		for v, variant := range variants {
			best, listed, err := s.run(variant.portfolio, seed+1)
			if err != nil {
				return fmt.Errorf("%s: %w", variant.name, err)
			}
			studies[v], known = append(studies[v], best), listed
			for name, value := range best {
				if old, has := found[name]; !has || value < old {
					found[name] = value
				}
			}
		}
	}
	for name, value := range found {
		if _, has := known[name]; !has {
			known[name] = value
		}
	}
	printGaps(variants, studies, known)
	return nil
}

// printGaps takes gaps over the instances that every study solved, so that all rows cover the same.
func printGaps(variants []variant, studies [][]values, known values) {
	var common []string
	for name := range known {
		unsolved := func(best values) bool { _, has := best[name]; return !has }
		if !slices.ContainsFunc(slices.Concat(studies...), unsolved) {
			common = append(common, name)
		}
	}
	fmt.Printf("| variant | mean gap over %d instances | worst gap | instances solved |\n| --- | --- | --- | --- |\n", len(common))
	for v, variant := range variants {
		var means []float64
		worst, solved := math.Inf(-1), 0.0
		for _, best := range studies[v] {
			mean := 0.0
			for _, name := range common {
				gap := 100 * (best[name] - known[name]) / max(known[name], 1)
				mean, worst = mean+gap/float64(len(common)), max(worst, gap)
			}
			means, solved = append(means, mean), solved+float64(len(best))/float64(len(studies[v]))
		}
		mean, deviation := stat.MeanStdDev(means, nil)
		fmt.Printf("| %s | %+.2f%% ± %.2f | %+.1f%% | %.1f |\n", variant.name, mean, stat.StdErr(deviation, float64(len(means))), worst, solved)
	}
}
