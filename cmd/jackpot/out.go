package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
)

// checkOut refuses a path that cannot be written, or that leads to a file of the coordinator, a
// portfolio, or an input of one of the studies.
func checkOut(cmd *cobra.Command, path string, studies ...*jackpotv1.Study) error {
	if path == "" || path == output.Stdout {
		return nil
	}
	for _, own := range append(ownFiles(cmd), coordinatorFilesBeside(path)...) {
		if output.Same(path, own) {
			return usageError(fmt.Errorf("%s belongs to the coordinator; name another file", path))
		}
	}
	if portfolio.Resembles(path) {
		return usageError(fmt.Errorf("%s is a portfolio; name another file", path))
	}
	if err := output.Check(path); err != nil {
		return usageError(err)
	}
	return checkInputs(path, []string{path}, studies)
}

func checkInputs(out string, paths []string, studies []*jackpotv1.Study) error {
	for _, study := range studies {
		if input := output.InputAmong(paths, study); input != "" {
			return usageError(fmt.Errorf("writing %s would overwrite %s, an input of study %s; name another file", out, input, study.GetName()))
		}
	}
	return nil
}

// checkSolutionOut is checkOut for the --out of a spec's solution, which for a set is a folder.
func checkSolutionOut(cmd *cobra.Command, out string, studySpec *jackpotv1.StudySpec, stored ...*jackpotv1.Study) error {
	if out == "" || len(studySpec.GetInstances()) == 0 {
		return checkOut(cmd, out, stored...)
	}
	if err := output.CheckFolder(out); err != nil {
		return usageError(err)
	}
	return checkInputs(out, solutionPaths(out, studySpec), stored)
}

// solutionPaths lists the files that an --out stands for.
func solutionPaths(out string, studySpec *jackpotv1.StudySpec) (paths []string) {
	if out == "" || len(studySpec.GetInstances()) == 0 {
		return []string{out}
	}
	for _, instance := range studySpec.GetInstances() {
		paths = append(paths, output.SolutionPath(out, instance.GetName()))
	}
	return paths
}

// checkPortfolioOut refuses an --out that leads to a portfolio, or to a file that it reads but does
// not give to pulls. The start may be an earlier result, but its stated value would not fit the new one.
func checkPortfolioOut(out string, folio *portfolio.Portfolio) error {
	switch {
	case output.Same(out, folio.Path):
		return usageError(fmt.Errorf("--out %s is the portfolio itself; name another file", out))
	case output.Same(out, folio.StartSource):
		return usageError(fmt.Errorf("--out %s is the study's start, whose value the portfolio states; name another file, or start from a copy", out))
	case output.Same(out, folio.KnownSource):
		return usageError(fmt.Errorf("--out %s has the study's known values; name another file", out))
	}
	for file, source := range folio.Files() {
		// Sources may hold an earlier result, which the caller tells from an input.
		if folio.Sources[file.GetPath()] != source && output.Same(out, source) {
			return usageError(fmt.Errorf("--out %s is one of the study's input files; name another file", out))
		}
	}
	return nil
}

// checkOutAgainstAll is checkOut for every study of a coordinator.
func checkOutAgainstAll(cmd *cobra.Command, connection *coordinator.Connection, path string) error {
	if _, err := os.Stat(path); err != nil {
		return checkOut(cmd, path)
	}
	studies, err := connection.AllStudies(cmd.Context())
	for i := 0; i < len(studies) && err == nil; i++ {
		studies[i], err = connection.Get(cmd.Context(), studies[i].GetName()) // A list has no specs.
	}
	if err != nil {
		return err
	}
	return checkOut(cmd, path, studies...)
}

// ownFiles are the store and the access files that a command works with.
func ownFiles(cmd *cobra.Command) []string {
	dir := defaultDir
	if flag := cmd.Flag("dir"); flag != nil {
		dir = flag.Value.String()
	}
	files := coordinatorFiles(dir)
	if cmd.Flag("access") != nil && targetOf(cmd).AccessFile != "" {
		files = append(files, targetOf(cmd).AccessFile)
	}
	return files
}

// coordinatorFilesBeside are those of any coordinator into whose directory a path leads.
func coordinatorFilesBeside(path string) []string {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		_, err = os.Stat(filepath.Join(filepath.Dir(target), server.SecretsFile))
	}
	if err != nil {
		return nil
	}
	return coordinatorFiles(filepath.Dir(target))
}

func coordinatorFiles(dir string) (files []string) {
	for _, name := range []string{
		server.StoreFile, server.SecretsFile, server.ClientAccessFile, server.WorkerAccessFile, server.ViewerAccessFile, server.DashboardFile,
	} {
		files = append(files, filepath.Join(dir, name))
	}
	return files
}
