// Command longruns compares jackpot, given no run length, with other ways to spend the same compute
// on real solvers. docs/long-runs.md has its figures.
//
//	go run ./bench/longruns -jackpot ./jackpot FOLDER
//
// The folder has instances to minimize: *.mps, *.wcnf, and TSPLIB's *.tsp with EUC_2D distances. The
// satisfiable formulas are generated. It needs highs, scip, cbc, clasp, toulbar2, minisat, stdbuf and
// GNU parallel.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"
)

type bench struct {
	binary, scratch string
	cores           int
	budget, limit   time.Duration
	seeds, trials   int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	if len(os.Args) == 5 && os.Args[1] == tourCommand {
		return searchTours(ctx, os.Args[2], os.Args[3], os.Args[4])
	}
	var b bench
	flag.StringVar(&b.binary, "jackpot", "jackpot", "the binary")
	flag.IntVar(&b.cores, "cores", 2, "contestants at a time, and slots for a formula")
	flag.DurationVar(&b.budget, "budget", 8*time.Second, "for each contestant on an instance, on one slot")
	flag.IntVar(&b.seeds, "seeds", 4, "contests on each instance")
	flag.DurationVar(&b.limit, "limit", 10*time.Second, "for each try at a formula")
	flag.IntVar(&b.trials, "trials", 20, "formulas for each kind of solver")
	if flag.Parse(); flag.NArg() != 1 {
		return errors.New("usage: longruns [flags] FOLDER")
	}
	if b.binary, err = exec.LookPath(b.binary); err != nil {
		return err
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "jackpot-longruns-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if b.seeds > 0 {
		contests, err := b.holdContests(ctx, flag.Arg(0))
		if err != nil {
			return err
		}
		fmt.Println(contestTables(contests))
	}
	if b.trials == 0 {
		return nil
	}
	fmt.Printf("| seconds to an answer (tries of %d without one in %v) | jackpot | parallel --halt now,success=1 | saved |\n", b.trials, b.limit)
	fmt.Println("| --- | --- | --- | --- |")
	for _, s := range searches {
		if err := b.timeAnswers(ctx, s); err != nil {
			return err
		}
	}
	return nil
}
