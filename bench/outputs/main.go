// Command outputs replays what real solvers printed, and checks the value that jackpot reads from each.
//
//	go run ./bench/outputs FOLDER
//
// The folder has the captures and an EXPECTED.tsv with a header and five columns: file, exit code,
// objective, reject, and the value or "none". A file with "sigint" or "killed" in its name counts as
// cut short. testdata has such a folder, captured on the instances of the examples; toulbar2-killed
// is a copy that ends inside a number.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/internal/runner"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: outputs FOLDER")
	}
	count, err := replayAll(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("all %d captures were read rightly\n", count)
}

func replayAll(ctx context.Context, folder string) (count int, err error) {
	table, err := os.ReadFile(filepath.Join(folder, "EXPECTED.tsv"))
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "jackpot-outputs-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	runners := runner.NewSet(1, nil)
	defer runners.Close()

	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	for i, row := range rows {
		columns := strings.Split(row, "\t")
		if len(columns) != 5 {
			return 0, fmt.Errorf("the row %q does not have five columns", row)
		}
		file, exit, want := columns[0], columns[1], strings.Replace(columns[4], "none", "NaN", 1)
		if strings.Contains(file, "sigint") || strings.Contains(file, "killed") {
			exit = "124" // The code of GNU timeout, which counts as cut short.
		}
		task := pull.Task{
			Study: uint64(i), Scratch: scratch, Inputs: []pull.Input{{Name: "capture", Path: filepath.Join(folder, file)}},
			Arm: &jackpotv1.Arm{Command: spec.Quote("sh", "-c", `cat capture; exit "$0"`, exit), Objective: columns[2], Reject: columns[3]},
		}
		results := pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{})
		if runErr := runners.Run(ctx, task, pull.Batch{Seeds: []int32{1}}, results); runErr != nil {
			return 0, runErr
		}
		if got := strconv.FormatFloat(results.Report.GetValues()[0], 'f', -1, 64); got != want {
			err = errors.Join(err, fmt.Errorf("%s: read %s, want %s; notices: %v", file, got, want, results.Report.GetNotices()))
		}
	}
	return len(rows), err
}
