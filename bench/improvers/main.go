// Improvers measures whether more budget pays with the built-in solvers. On each instance it compares
// one default study with one under round-robin, and with the best of three at a third of the budget.
//
//	go run ./bench/improvers [-seeds N] [-compute T] JACKPOT [INSTANCE...]
//
// Without instances it generates a project and a formula. Every solution is checked.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/solvers/verify"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

// ways split one budget into some studies under a policy. The first is the default.
var ways = []struct {
	policy  string
	studies int
}{{"ladder", 1}, {"round-robin", 1}, {"ladder", 3}}

type bench struct {
	binary, dir string
	seeds       int
	compute     time.Duration
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.IntVar(&b.seeds, "seeds", 20, "the repetitions on each instance")
	flag.DurationVar(&b.compute, "compute", 900*time.Millisecond, "the budget, on one slot")
	flag.Parse()
	if b.binary = flag.Arg(0); b.binary == "" || b.seeds < 2 {
		log.Fatal("usage: improvers [-seeds N] [-compute T] JACKPOT [INSTANCE...]")
	}
	if err := b.run(flag.Args()[1:]); err != nil {
		log.Fatal(err)
	}
}

func (b bench) run(instances []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "jackpot-improvers-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if len(instances) == 0 {
		instances = []string{filepath.Join(b.dir, "project-100.sch"), filepath.Join(b.dir, "formula-3000.wcnf")}
		err = errors.Join(os.WriteFile(instances[0], []byte(generate.Project(100, 7)), 0o600),
			os.WriteFile(instances[1], []byte(generate.Formula(3000, 7)), 0o600))
	}
	fmt.Println("| instance | default | round-robin | best of three |\n| --- | --- | --- | --- |")
	for i := 0; i < len(instances) && err == nil; i++ {
		err = b.compare(instances[i])
	}
	return err
}

// compare prints each way's mean with its standard error. The ways take turns, so that a change in
// the machine's load touches them alike.
func (b bench) compare(instance string) error {
	bests := make([][]float64, len(ways))
	for seed := range b.seeds {
		for i, way := range ways {
			best := math.Inf(1)
			for study := range way.studies {
				value, err := b.solve(instance, way.policy, b.compute/time.Duration(way.studies), 3*seed+study)
				if err != nil {
					return fmt.Errorf("%s: %w", instance, err)
				}
				best = min(best, value)
			}
			bests[i] = append(bests[i], best)
		}
	}
	fmt.Printf("| %s |", filepath.Base(instance))
	for _, values := range bests {
		mean, deviation := stat.MeanStdDev(values, nil)
		fmt.Printf(" %.1f ± %.1f |", mean, stat.StdErr(deviation, float64(b.seeds)))
	}
	fmt.Println()
	return nil
}

var projectFile = regexp.MustCompile(`(?i)\.(sch|sm|rcp)(\.gz|\.xz|\.bz2)?$`)

// solve runs one study, and returns its solution's value as the checker finds it, or infinity without one.
func (b bench) solve(instance, policy string, compute time.Duration, seed int) (float64, error) {
	solver, check := builtin.MaxSAT, verify.Assignment
	if projectFile.MatchString(instance) {
		solver, check = builtin.RCPSPMax, verify.Schedule
	}
	instance, err := filepath.Abs(instance)
	quoted, _ := json.Marshal(instance) // Text always encodes.
	file, out, store := filepath.Join(b.dir, "p.yaml"), filepath.Join(b.dir, "solution"), filepath.Join(b.dir, "store")
	text := fmt.Appendf(nil, "{goal: min, seed: %d, policy: %s, budget: {compute: %v}, arms: [{name: s, solver: %s, params: {instance: %s}}]}",
		seed, policy, compute, solver, quoted)
	if err := errors.Join(err, os.RemoveAll(store), os.RemoveAll(out), os.WriteFile(file, text, 0o600)); err != nil {
		return 0, err
	}
	command := exec.Command(b.binary, "run", file, "--out", out, "--dir", store, "--slots", "1", "--dashboard", "off")
	const noSolution = 3
	if output, err := command.CombinedOutput(); command.ProcessState.ExitCode() == noSolution {
		return math.Inf(1), nil
	} else if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	problem, problemErr := verify.ReadFile(instance)
	solution, solutionErr := verify.ReadFile(out)
	if err := errors.Join(problemErr, solutionErr); err != nil {
		return 0, err
	}
	value, err := check(problem, solution)
	return float64(value), err
}
