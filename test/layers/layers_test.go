// Package layers holds the rules on what may import what.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

const module = "github.com/jackpot-search/jackpot/"

var pure = regexp.MustCompile(`^(cmp|errors|fmt|iter|maps|slices|sort|strconv|strings|sync|testing|(container|math|gonum\.org|policy)(/.*)?)$`)

// brokenRule names the rule that keeps the code in a top folder from an import, if there is one.
func brokenRule(folder, imported string) string {
	top, _, _ := strings.Cut(imported, "/")
	switch {
	case folder == "server" && top == "worker", folder == "worker" && top == "server":
		return "server and worker never import each other"
	case folder != "store" && strings.HasPrefix(imported, "go.etcd.io/bbolt"):
		return "only store imports bbolt"
	case folder == "policy" && !pure.MatchString(imported):
		return "policy has no I/O, clock or protobuf"
	}
	return ""
}

func TestImportsKeepToTheLayers(t *testing.T) {
	sources := os.DirFS(harness.Root(t))
	for _, folder := range []string{"bench", "cmd", "policy", "proto", "server", "store", "worker"} {
		must.Succeed(t, fs.WalkDir(sources, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			for _, imported := range importsOf(t, sources, path) {
				if rule := brokenRule(folder, imported); rule != "" {
					t.Errorf("%s imports %s, but %s", path, imported, rule)
				}
			}
			return nil
		}))
	}
}

// importsOf gives the module's own packages by their folders.
func importsOf(t *testing.T, sources fs.FS, path string) (imports []string) {
	text, err := fs.ReadFile(sources, path)
	must.Succeed(t, err)
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
	must.Succeed(t, err)
	for _, imported := range file.Imports {
		imports = append(imports, strings.TrimPrefix(strings.Trim(imported.Path.Value, `"`), module))
	}
	return imports
}
