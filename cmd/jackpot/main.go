// Jackpot spends a compute budget on a portfolio of randomized solvers and returns the single best
// solution. This package holds flags and wiring alone: each command is in the file of its name.
package main

import "os"

func main() {
	ctx, failures := attachParent(interruptContext())
	os.Exit(execute(ctx, newRootCommand(), failures))
}
