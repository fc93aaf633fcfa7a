// Package faults holds no code but its tests, which kill, pause and starve real jackpot processes
// and check what docs/guarantees.md promises. They need Linux.
//
//	go test ./test/faults                    # a short run
//	go test ./test/faults -v -long -seed 7   # every fault at full length, and over 200 kills
//
// Solvers write what they ran into a journal, so results are checked against a record that jackpot
// has no part in. Times are logged, and asserted only with a wide margin.
package faults
