package examples_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/examples"
	"github.com/jackpot-search/jackpot/internal/portfolio"
)

func TestEveryPortfolioIsEmbeddedWithItsFiles(t *testing.T) {
	all, err := examples.All()
	if err != nil {
		t.Fatal(err)
	}
	var embedded []string
	for _, example := range all {
		embedded = append(embedded, filepath.Join(example.Name, examples.Portfolio))
		dir := t.TempDir()
		if _, err := example.Write(dir); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, examples.Portfolio)
		if _, err := portfolio.Load(path); err != nil {
			t.Errorf("%s: %v", example.Name, err)
		}
		if text, _ := os.ReadFile(path); !strings.HasPrefix(string(text), "# "+example.Summary+"\n") {
			t.Errorf("%s does not start with a comment that sums it up", example.Name)
		}
	}
	if present, _ := filepath.Glob("*/" + examples.Portfolio); !slices.Equal(slices.Sorted(slices.Values(embedded)), slices.Sorted(slices.Values(present))) {
		t.Errorf("embed.go has %q, but there are %q", embedded, present)
	}
}

func TestWriteLeavesADirectoryWithAClashAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, examples.Portfolio), []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := examples.Example{Name: examples.Default}.Write(dir)
	text, _ := os.ReadFile(filepath.Join(dir, examples.Portfolio))
	if entries, _ := os.ReadDir(dir); !errors.Is(err, fs.ErrExist) || string(text) != "mine" || len(entries) != 1 {
		t.Errorf("got %v, with %q in %v", err, text, entries)
	}
}
