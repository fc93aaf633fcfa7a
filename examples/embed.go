// Package examples holds the working portfolios that `jackpot init` writes.
package examples

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Default is the example that needs nothing but jackpot.
	Default = "schedule"
	// Portfolio is the name of each example's portfolio file.
	Portfolio = "portfolio.yaml"
)

//go:embed cbc clasp maxsat minizinc mip mixed partition resident-go resident-python sat schedule set toulbar2
var folders embed.FS

// Example is a folder with a portfolio and the files that it needs.
type Example struct {
	Name string
	// Summary is the comment on the portfolio's first line.
	Summary string
}

// All lists the examples by name.
func All() ([]Example, error) {
	entries, err := folders.ReadDir(".")
	if err != nil {
		return nil, err
	}
	all := make([]Example, len(entries))
	for i, entry := range entries {
		text, err := folders.ReadFile(entry.Name() + "/" + Portfolio)
		if err != nil {
			return nil, err
		}
		first, _, _ := strings.Cut(string(text), "\n")
		all[i] = Example{Name: entry.Name(), Summary: strings.TrimPrefix(first, "# ")}
	}
	return all, nil
}

// Write copies the example's files into a directory, and returns their paths. It overwrites
// nothing: where one of them exists, it writes none, and the error matches fs.ErrExist.
func (e Example) Write(dir string) ([]string, error) {
	folder, err := fs.Sub(folders, e.Name)
	if err != nil {
		return nil, err
	}
	var paths, scripts []string
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s: %w", path, fs.ErrExist)
		}
		paths = append(paths, path)
		content, err := fs.ReadFile(folder, name)
		if bytes.HasPrefix(content, []byte("#!")) {
			scripts = append(scripts, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = os.CopyFS(dir, folder)
	for _, script := range scripts {
		// Embedding loses the run bit.
		err = errors.Join(err, os.Chmod(script, 0o755))
	}
	return paths, err
}
