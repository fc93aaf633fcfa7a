package portfolio_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// head is the two lines that every portfolio needs, and oneArm a third that completes it.
const (
	head   = "goal: minimize\nbudget: {pulls: 5}\n"
	oneArm = "arms: [{name: a, command: 'solve {seed}'}]\n"
)

// write creates files, each with its own name as content, and a portfolio, whose path it returns.
func write(t testing.TB, text string, files ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my [study]")
	contents := map[string]string{"p.yaml": text}
	for _, name := range files {
		contents[name] = name
	}
	for name, content := range contents {
		must.Succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return filepath.Join(dir, "p.yaml")
}

func load(t testing.TB, path string, outputs ...string) *portfolio.Portfolio {
	t.Helper()
	p, err := portfolio.Load(path, outputs...)
	must.Succeed(t, err)
	return p
}

// expectMistake wants an error at a line of the portfolio, with a cause.
func expectMistake(t *testing.T, path, line, cause string) {
	t.Helper()
	_, err := portfolio.Load(path)
	if err == nil || !strings.HasPrefix(err.Error(), path+":"+line) || !strings.Contains(strings.TrimPrefix(err.Error(), path), cause) {
		t.Errorf("got %.500v\nwant line %s and %q", err, line, cause)
	}
}

func expectStudy(t *testing.T, path, text string) {
	t.Helper()
	want := &jackpotv1.Study{}
	must.Succeed(t, prototext.Unmarshal([]byte(text), want))
	if got := load(t, path).Study; !proto.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

const everyKey = `name: coupe été
goal: Maximise
budget: {pulls: 1e6, time: 1h30m, compute: 2d, stall: 90s, target: 0}
policy: {name: round-robin}
seed: 18446744073709551615
objective: |
  Cost: {value}
solution: ./out.txt
timeout: 1.5s
memory: 2GiB
exit_codes: [0, 1]
constraints: [{match: 'load={value}', at_most: 1.03}]
x-shared: &shared
  command: solve {seed} {a}
  slots: 2
arms:
  - <<: *shared
    name: inherits
    grid: {z: [1.10, 010], a: [null, no, '']}
  - <<: [{slots: 3}, *shared]
    name: overrides
    params: {a: 1e3}
    env: {THREADS: 1}
    requires: gpu
    objective: ''
    objective_from: stderr
    solution: stdout
    timeout: none
    exit_codes: []
    constraints: []
    reject: bad
    proved: optimal
    check: verify
    templates:
      run.par: |
        SEED = {seed}
  - {name: stays, resident: serve}
  - {name: embedded, solver: mine}
  - {name: asked}
`

const everyKeyStudy = `name: "coupe été" spec {
  goal: GOAL_MAXIMIZE  policy {name: "round-robin"}  seed: 18446744073709551615
  budget {pulls: 1000000 time_seconds: 5400 compute_seconds: 172800 stall_seconds: 90 target: 0}
  arms {name: "inherits" command: "solve {seed} {a}" slots: 2
    grid {key: "z" values: ["1.10", "010"]} grid {key: "a" values: ["null", "no", ""]}
    objective: "Cost: {value}" solution: "out.txt" timeout_seconds: 1.5 memory_bytes: 2147483648
    exit_codes: [0, 1] constraints {match: "load={value}" at_most: 1.03}}
  arms {name: "overrides" command: "solve {seed} {a}" slots: 3 params {key: "a" value: "1e3"}
    env {key: "THREADS" value: "1"} no_timeout: true requires: "gpu" objective_from: "stderr" memory_bytes: 2147483648
    reject: "bad" proved: "optimal" check: "verify" templates {key: "run.par" value: "SEED = {seed}\n"}}
  arms {name: "stays" resident: "serve" timeout_seconds: 1.5 memory_bytes: 2147483648}
  arms {name: "embedded" solver: "mine" timeout_seconds: 1.5}
  arms {name: "asked"}}`

func TestEveryKeyHoweverTheFileIsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	must.Succeed(t, err)
	for name, text := range map[string]string{
		"clean":     everyKey,
		"BOM":       "\ufeff" + everyKey,
		"CRLF":      strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":    utf16,
		"markers":   "\n# A comment.\n---\n" + everyKey + "\n\n---\n",
		"no ending": strings.TrimSuffix(everyKey, "\n"),
	} {
		t.Run(name, func(t *testing.T) { expectStudy(t, write(t, text), everyKeyStudy) })
	}
}

func TestTabsIndentAndTheFileGivesTheName(t *testing.T) {
	expectStudy(t, write(t, "goal:\tmin\nbudget:\n\tpulls: 1_000\narms:\n\t- {name: a, command: solve}\n"),
		`name: "p" spec {goal: GOAL_MINIMIZE budget {pulls: 1000} arms {name: "a" command: "solve"}}`)
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	const arm = head + "arms:\n  - name: a\n    command: solve\n"
	const budget = "goal: minimize\n" + oneArm + "budget:\n  "
	for _, c := range []struct{ text, line, cause string }{
		{"", "1:", "empty"},
		{"# nothing\n---\n", "1:", "empty"},
		{"p cnf 3 2\n", "1:", "not a portfolio"},
		{head + oneArm + "---\n" + head, "4:", "second YAML document"},
		{"goal:\u00a0minimize\n" + oneArm, "1:", "no-break space"},
		{"```yaml\n" + head + oneArm + "```\n", "1:", "Markdown"},
		{head + "name: caf\xe9\n", "3:", "UTF-8"},
		{"budget: {pulls: 5}\n" + oneArm, "1:", "goal is required"},
		{"goal: minimize\n" + oneArm, "1:", "budget is required"},
		{head, "1:", "at least one arm"},
		{"\ngoal: smallest\n", "2:", "neither minimize nor maximize"},
		{head + "goal: maximize\n", "3:", "first is on line 1"},
		{head + oneArm + "timout: 5s\n", "4:", `unknown key "timout" (did you mean timeout?)`},
		{head + oneArm + "colour: red\n", "4:", "the keys here are arms, bound, budget,"},
		{head + oneArm + "grid: {a: [1]}\n", "4:", "belongs on an arm"},
		{head + oneArm + "policy: best\n", "4:", "unknown policy"},
		{head + oneArm + "policy:\n  name: round-robin\n  bounds: [0, 1]\n", "6:", `no option "bounds"`},
		{head + oneArm + "seed: -1\n", "4:", "negative"},
		{head + "objective: '({value}'\n" + oneArm, "3:", "objective: error parsing regexp"},
		{head + "objective: Edgecut: {value}\n" + oneArm, "3:", "needs quotes"},
		{head + "objective: {value}\n" + oneArm, "3:", "needs quotes"},
		{head + "objective: {value} points\n" + oneArm, "3:", "needs quotes"},
		{head + "objective: \"(\\d+)\"\n" + oneArm, "3:", "single quotes"},
		{head + "files: [*.cnf]\n" + oneArm, "3:", "needs quotes"},
		{head + "reject: #error\n" + oneArm, "3:", "value is missing"},
		{head + "reject: !ok\n" + oneArm, "3:", "tag"},
		{head + "arms: [{name: a, command: solve {seed}}]\n", "3:", "needs quotes"},
		{head + "arms:\n  - name: a\n    command: {seed}.sh\n", "5:", "needs quotes"},
		{head + "arms:\n  - solve\n", "4:", "expected an arm"},
		{head + "arms:\n  - command: solve\n", "4:", "name is required"},
		{"goal: minimize\nbudget: 100\n", "2:", "{pulls: 400}"},
		{budget + "time: 60\n", "4:", "60 is ambiguous"},
		{budget + "time: 0s\n", "4:", "above zero"},
		{budget + "time: 9999d\n", "4:", "time: 863913600 seconds is not between"},
		{budget + "pulls: 1.5\n", "4:", "whole number"},
		{budget + "pulls: 1.000\n", "4:", "thousands"},
		{budget + "pulls: 1,000\n", "4:", "not a number"},
		{budget + "pulls: 0\n", "4:", "above zero"},
		{budget + "pulls: -3\n", "4:", "negative"},
		{budget + "pulls: 1e10\n", "4:", "limit"},
		{budget + "pulls: 1e30\n", "4:", "too large"},
		{budget + "target: .nan\n", "4:", "not a number"},
		{arm + "  - name: a\n    command: solve\n", "6:", `two arms are named "a"`},
		{arm + "   slots: 2\n", "6:", "not valid YAML"},
		{head + "arms:\n\t- name: a\n\t  command: solve\n", "5:", "indent with spaces"},
		{arm + "    files: [x]\n", "6:", "at the top"},
		{arm + "    slots: 4294967297\n", "6:", "too large"},
		{arm + "    memory: 512\n", "6:", "with a unit"},
		{arm + "    memory: 1,5GB\n", "6:", "with a unit"},
		{arm + "    params: {list: a,b}\n", "6:", "value is missing"},
		{arm + "    grid:\n      a: 1, 2\n", "7:", "list of values"},
		{arm + "    grid:\n      a: [1]\n      b: []\n", "8:", "no values"},
		{arm + "    templates:\n      a.par: x\n      b.par: '{y}'\n", "8:", "unknown placeholder {y}"},
		{arm + "    constraints:\n      - {match: '{value}', at_most: 1}\n      - {match: '{value}'}\n", "8:", "at_most or at_least"},
		{head + "check: verify {n}\n" + oneArm, "3:", "unknown placeholder {n}"},
		{head + "arms:\n  - name: a\n    solver: mine\n    objective: '{value}'\n", "6:", "does not apply to a solver arm"},
	} {
		t.Run(c.cause, func(t *testing.T) { expectMistake(t, write(t, c.text), c.line, c.cause) })
	}
}

func TestLocateFindsTheNearestKey(t *testing.T) {
	p := load(t, write(t, everyKey))
	for field, want := range map[string]string{
		"arms[0].timeout_seconds":  ":9: timeout: refused",
		"spec.arms[1].requires[0]": ":24: requires: refused",
		"arms[4].command":          ":39: arms: refused",
		"unheard of":               ":1: refused",
	} {
		if got := p.Locate(field, "refused").Error(); got != p.Path+want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	f.Add(head + oneArm)
	f.Add("a: &a [*a]\n<<: *a\n")
	path := write(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "files") || strings.Contains(text, "instance") {
			t.Skip("it could name any file on this machine")
		}
		must.Succeed(t, os.WriteFile(path, []byte(text), 0o644))
		p, err := portfolio.Load(path)
		if err == nil {
			_, err = proto.Marshal(p.Study)
			must.Succeed(t, err)
		} else if !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("the error lacks the file: %v", err)
		}
	})
}
