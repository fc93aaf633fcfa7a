// Calibration replays a policy on recorded traces, and compares each forecast and even-split factor
// with what the replay then shows. Each folder of traces is one kind. docs/forecast.md explains
// the tables.
//
//	go run ./bench/calibration [flags] [FOLDER...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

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
	e := experiment{rounds: []float64{1, 3, 10, 30, 100}}
	flag.StringVar(&e.policy, "policy", catalog.Default, "the policy to replay")
	flag.IntVar(&e.reps, "reps", 20, "replays of each trace and budget")
	flag.Uint64Var(&e.seed, "seed", 1, "the seed of the replays")
	flag.BoolVar(&e.keepExhausted, "keep-exhausted", false, "also judge forecasts at budgets for which a trace is too short")
	maximize := flag.Bool("maximize", false, "larger values are better")
	flag.Parse()
	if e.reps < 1 {
		return errors.New("ask for at least one replay")
	}
	goal := pb.Goal_GOAL_MINIMIZE
	if *maximize {
		goal = pb.Goal_GOAL_MAXIMIZE
	}

	var kinds []*tally
	measure := func(kind string, traces []*simulate.Trace, err error) error {
		kinds = append(kinds, &tally{kind: kind})
		for i := 0; i < len(traces) && err == nil; i++ {
			err = e.measure(traces[i], kinds[len(kinds)-1])
		}
		return err
	}
	for _, folder := range flag.Args() {
		traces, err := load(folder, goal)
		if err := measure(filepath.Base(folder), traces, err); err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
	}
	for i, problems := range [][]problem{bounded, unbounded} {
		traces, err := generate(problems)
		if err := measure([]string{"generated, bounded", "generated, unbounded"}[i], traces, err); err != nil {
			return err
		}
	}
	printKinds(os.Stdout, kinds)
	return nil
}

func load(folder string, goal pb.Goal) (traces []*simulate.Trace, err error) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.csv*")) // A malformed pattern matches nothing.
	if len(paths) == 0 {
		return nil, errors.New("name a folder of traces, which are CSV files as from `jackpot export`")
	}
	for _, path := range paths {
		trace, err := simulate.Load(path, goal)
		if err != nil {
			return nil, err
		}
		traces = append(traces, trace)
	}
	return traces, nil
}
