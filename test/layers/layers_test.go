// Package layers holds the rules on what may import what.
package layers

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

const module = "github.com/jackpot-search/jackpot/"

// pkg is a package of the module. The module's own packages go by their folders.
type pkg struct {
	path, name    string
	imports, deps []string
}

func packages(t *testing.T) (all []pkg) {
	list := exec.CommandContext(t.Context(), "go", "list", "-tags", "fleet", "-f", `{{if .GoFiles}}{{.ImportPath}};{{.Name}};{{join .Imports " "}};{{join .Deps " "}}{{end}}`, "./...")
	list.Dir = harness.Root(t)
	listed, err := list.Output()
	must.Succeed(t, err)
	for line := range strings.Lines(strings.ReplaceAll(string(listed), module, "")) {
		fields := strings.Split(line, ";")
		all = append(all, pkg{fields[0], fields[1], strings.Fields(fields[2]), strings.Fields(fields[3])})
	}
	return all
}

// under matches packages and those below them.
func under(paths string) *regexp.Regexp { return regexp.MustCompile(`^(` + paths + `)(/.*)?$`) }

const computing = `bytes|cmp|container|errors|fmt|gonum\.org|hash|iter|maps|math|policy|slices|sort|strconv|strings|sync|testing|unicode`

func TestThePureCoreImportsNoClockOrIO(t *testing.T) {
	const core = `server/study|server/internal/(fleet|summary)`
	for folders, allowed := range map[*regexp.Regexp]*regexp.Regexp{
		under(`policy`): under(computing),
		under(core): under(computing + `|` + core + `|crypto/sha256|encoding/binary|google\.golang\.org/protobuf|proto/jackpot|` +
			`internal/(spec|protocol|present/wording)`),
	} {
		checked := 0
		for _, p := range packages(t) {
			if !folders.MatchString(p.path) {
				continue
			}
			checked++
			for _, imported := range slices.DeleteFunc(p.imports, allowed.MatchString) {
				t.Errorf("%s imports %s", p.path, imported)
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %v", folders)
		}
	}
}

func TestPartsDoNotLinkEachOther(t *testing.T) {
	rules := []struct{ folders, forbidden *regexp.Regexp }{
		{under(`server`), under(`worker|internal/(runner|solvers)`)},
		{under(`worker|internal/(runner|solvers)`), under(`server|store|policy|gonum\.org`)},
		{regexp.MustCompile(`^internal/spec$`), under(`policy`)},
		{under(`internal/portfolio|proto`), under(`server|store|worker`)},
	}
	for _, p := range packages(t) {
		for _, rule := range rules {
			if at := slices.IndexFunc(p.deps, rule.forbidden.MatchString); at >= 0 && rule.folders.MatchString(p.path) {
				t.Errorf("%s depends on %s", p.path, p.deps[at])
			}
		}
		if p.path != "store" && slices.Contains(p.imports, "go.etcd.io/bbolt") {
			t.Errorf("%s imports bbolt, which is for store alone", p.path)
		}
	}
}

func TestFewPackagesCanBeImported(t *testing.T) {
	var public []string
	for _, p := range packages(t) {
		if p.name != "main" && !under(`policy|(.*/)?internal`).MatchString(p.path) {
			public = append(public, p.path)
		}
	}
	if len(public) > 14 {
		t.Errorf("other modules can import %d packages beside the policies: %v", len(public), public)
	}
}
