// Generate prints a random instance for a built-in solver.
//
//	go run ./bench/generate [-size N] [-seed S] rcpspmax|maxsat
package main

import (
	"flag"
	"fmt"
	"log"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

var generators = map[string]func(size int, seed uint64) string{
	builtin.RCPSPMax: generate.Project,
	builtin.MaxSAT:   generate.Formula,
}

func main() {
	log.SetFlags(0)
	size := flag.Int("size", 100, "the number of activities or variables")
	seed := flag.Uint64("seed", 1, "the random seed")
	flag.Parse()
	generator, found := generators[flag.Arg(0)]
	if !found || flag.NArg() != 1 || *size < 1 {
		log.Fatal("usage: generate [-size N] [-seed S] rcpspmax|maxsat")
	}
	fmt.Print(generator(*size, *seed))
}
