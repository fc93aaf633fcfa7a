// Calibration replays a policy on recorded traces, and compares each forecast and even-split factor
// with what the replay then shows. docs/forecast.md explains its tables.
//
//	go run ./bench/calibration [flags] TRACE...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/jackpot-search/jackpot/internal/simulate"
	"github.com/jackpot-search/jackpot/policy/catalog"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "calibration:", err)
		os.Exit(1)
	}
}

func run() error {
	e := experiment{rounds: []float64{1, 3, 10, 30, 100, 300}}
	flag.StringVar(&e.policy, "policy", catalog.Default, "the policy to replay")
	flag.IntVar(&e.reps, "reps", 100, "replays of each trace and budget")
	flag.Uint64Var(&e.seed, "seed", 1, "the seed of the replays")
	flag.BoolVar(&e.keepExhausted, "keep-exhausted", false, "also judge forecasts at budgets for which a trace is too short")
	maximize := flag.Bool("maximize", false, "larger values are better")
	flag.Parse()
	if flag.NArg() == 0 || e.reps < 1 {
		return errors.New("name at least one trace, a CSV file as from `jackpot export`, and ask for at least one replay")
	}
	goal := pb.Goal_GOAL_MINIMIZE
	if *maximize {
		goal = pb.Goal_GOAL_MAXIMIZE
	}

	var total tally
	for _, path := range flag.Args() {
		trace, err := simulate.Load(path, goal)
		if err != nil {
			return err
		}
		if err := e.measure(trace, &total); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	total.print(os.Stdout)
	return nil
}
