package portfolio_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/spec"
)

func expectFiles(t *testing.T, p *portfolio.Portfolio, want string) {
	t.Helper()
	var names []string
	for _, file := range p.Study.GetSpec().GetFiles() {
		names = append(names, file.GetPath())
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFilesFoldersAndGlobs(t *testing.T) {
	files := []string{"a.cnf", "b[1].cnf", ".hidden.cnf", "d/c.cnf", "d/e/f.txt", "d/.rc", "../up/g.cnf", "../up/h/i.cnf"}
	for listed, want := range map[string]string{
		"a.cnf":                     "a.cnf",
		"[./d/c.cnf, a.cnf, a.cnf]": "a.cnf d/c.cnf",
		"b[1].cnf":                  "b[1].cnf",
		"[d/, d/c.cnf]":             "d/.rc d/c.cnf d/e/f.txt",
		"'*.cnf'":                   "a.cnf b[1].cnf",
		"'**/*.cnf'":                "a.cnf b[1].cnf d/c.cnf",
		"d/*":                       "d/c.cnf d/e/f.txt",
		"../up/g.cnf":               "g.cnf",
		"../up":                     "up/g.cnf up/h/i.cnf",
		"../up/*":                   "g.cnf h/i.cnf",
	} {
		t.Run(listed, func(t *testing.T) {
			expectFiles(t, load(t, write(t, head+oneArm+"files: "+listed, files...)), want)
		})
	}
}

func TestInputsCarryHashAndRunBit(t *testing.T) {
	path := write(t, head+oneArm+"files: [run.sh, data]", "run.sh", "data")
	must.Succeed(t, os.Chmod(filepath.Join(filepath.Dir(path), "run.sh"), 0o755))
	t.Chdir(filepath.Dir(filepath.Dir(path)))
	p := load(t, "my [study]/p.yaml")
	expectFiles(t, p, "data run.sh")
	for _, file := range p.Study.GetSpec().GetFiles() {
		content, err := os.ReadFile(p.Sources[file.GetPath()])
		must.Succeed(t, err)
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(file.GetPath())))
		if string(content) != file.GetPath() || file.GetSha256() != hash || file.GetExecutable() != (file.GetPath() == "run.sh") {
			t.Errorf("%v has the content %q", file, content)
		}
	}
}

func TestSweepsLeaveOutTokensAndResults(t *testing.T) {
	for _, listed := range []string{".", "'*'", "'**'", "['*', '*/*']"} {
		path := write(t, head+oneArm+"solution: out.{seed}\nobjective_from: log\nfiles: "+listed,
			"in.txt", "out.txt", "out.81723", "log", "best.sol", "worker.access", "coordinator.secrets", "d/in.txt", "d/.git/config",
			".jackpot/key", "state/jackpot.db", "state/deep/key", "copies/client.access", "copies/key", "new/key",
			"viewer.access", "jackpot.db.held-by.host", "dashboard.html", "d/dashboard.html")
		in := func(name string) string { return filepath.Join(filepath.Dir(path), name) }
		must.Succeed(t, os.Symlink("../copies/client.access", in("d/token")))
		must.Succeed(t, os.Symlink("../state", in("d/state")))
		must.Succeed(t, os.Symlink("in.txt", in("link")))
		must.Succeed(t, os.Symlink("..", in("d/up")))
		must.Succeed(t, os.Symlink("loop", in("loop")))
		must.Succeed(t, syscall.Mkfifo(in("pipe"), 0o644))
		expectFiles(t, load(t, path, in("best.sol"), in("new"), in("absent")), "d/dashboard.html d/in.txt in.txt link out.txt")
	}
}

func TestBuiltinShipsItsInstance(t *testing.T) {
	for _, c := range []struct{ files, instance, want string }{
		{"[]", "./d/plant.sch", "d/plant.sch"},
		{"[d]", "d/plant.sch", "d/plant.sch"},
		{"[]", "../far.sch", "far.sch"},
		{"[../far.sch]", "far.sch", "far.sch"},
	} {
		text := fmt.Sprintf("%sfiles: %s\narms: [{name: a, solver: rcpspmax, params: {instance: %s}}]", head, c.files, c.instance)
		p := load(t, write(t, text, "d/plant.sch", "../far.sch"))
		expectFiles(t, p, c.want)
		if got := p.Study.GetSpec().GetArms()[0].GetParams()["instance"]; got != c.want {
			t.Errorf("%s became %s, want %s", c.instance, got, c.want)
		}
	}
}

func TestANamedLeftoverIsNotShipped(t *testing.T) {
	p := load(t, write(t, head+oneArm+"files: [in, out]\nsolution: out", "in", "out"))
	expectFiles(t, p, "in")
	if len(p.Hints) == 0 || !strings.Contains(p.Hints[0], `:4: files: "out" is not shipped`) {
		t.Errorf("the hints are %q", p.Hints)
	}
}

func TestBadInputsNameTheirLine(t *testing.T) {
	for listed, cause := range map[string]string{
		"mesh.grph":      "does not exist (did you mean mesh.graph?)",
		"'*.cnf'":        "no file to ship",
		".jackpot":       "no file to ship",
		"'[a'":           "pattern",
		"../mesh.graph":  `would both be "mesh.graph"`,
		"../d/x":         "cannot be in the folder",
		"pipe":           "not a regular file",
		"huge":           "limit of 16 GiB",
		"''":             "empty",
		"mesh.graph/foo": "not a directory",
	} {
		path := write(t, head+oneArm+"files:\n  - mesh.graph\n  - "+listed+"\n  - x/y", "mesh.graph", "../mesh.graph", "../d/x", "x/y", "huge", ".jackpot/key")
		must.Succeed(t, syscall.Mkfifo(filepath.Join(filepath.Dir(path), "pipe"), 0o644))
		must.Succeed(t, os.Truncate(filepath.Join(filepath.Dir(path), "huge"), spec.MaxFileBytes+1))
		line := "6:"
		if listed == "../d/x" {
			line = "7:"
		}
		expectMistake(t, path, line, cause)
	}
	expectMistake(t, write(t, head+"arms:\n- name: a\n  solver: maxsat\n  params: {instance: f.cnf}"), "6:", `"f.cnf" does not exist`)
}

func TestHints(t *testing.T) {
	for keys, want := range map[string]string{
		"command: solve {seed} in.txt /etc/passwd . ..":                "",
		"command: sh {seed} out\n  solution: out":                      "",
		"command: solve\n  templates: {out: '{seed}'}":                 "",
		"command: sh -c 'solve $JACKPOT_SEED'":                         "",
		"command: solve":                                               `:6: command: arm "a" never uses {seed}`,
		"command: solve {seed}\n  grid: {n: [1, 2]}":                   `:7: grid: nothing in arm "a" uses {n}`,
		"command: solve {seed} --in=d/x.txt":                           `:6: command: "d/x.txt" is beside the portfolio but not in files`,
		"command: sh -c './out {seed} <in.txt'":                        `"./out" is beside`,
		"command: solve {seed} {f}\n  grid: {f: [in.txt, out, ./out]}": `"out" is beside`,
		"command: solve {seed} ../far.txt":                             `pulls find it as "far.txt"`,
		"resident: serve\ncheck: verify":                               ":7: check: this has no effect",
		"command: solve {seed}\n  solution: d/new":                     `:7: solution: "d" is beside`,
		"resident: python3 out":                                        `:6: resident: "out" is beside`,
	} {
		p := load(t, write(t, head+"files: in.txt\narms:\n- name: a\n  "+keys, "in.txt", "out", "sh", "d/x.txt", "../far.txt"))
		if len(p.Hints) != min(1, len(want)) || !strings.Contains(strings.Join(p.Hints, ""), want) {
			t.Errorf("%s: got %q, want %q", keys, p.Hints, want)
		}
	}
}
