package spec_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func validStudy() *jackpotv1.Study {
	return &jackpotv1.Study{Name: "été 2", Spec: &jackpotv1.StudySpec{
		Goal:   jackpotv1.Goal_GOAL_MINIMIZE,
		Budget: &jackpotv1.Budget{Pulls: 10},
		Files:  []*jackpotv1.File{{Path: "data/in.txt", Sha256: strings.Repeat("0a", 32)}},
		Arms:   []*jackpotv1.Arm{{Name: "first", Command: "solve {seed}", Objective: "cost {value}", Solution: "out.{seed}"}},
	}}
}

// studyWith merges a spec in text form into a valid study.
func studyWith(t *testing.T, text string) *jackpotv1.Study {
	t.Helper()
	study, added := validStudy(), &jackpotv1.StudySpec{}
	if err := prototext.Unmarshal([]byte(text), added); err != nil {
		t.Fatal(err)
	}
	proto.Merge(study.GetSpec(), added)
	return study
}

func expectRefusal(t *testing.T, study *jackpotv1.Study, field, cause string) {
	t.Helper()
	err := policyspec.Validate(study)
	if refused, ok := errors.AsType[*spec.FieldError](err); !ok || refused.Field != field || !strings.Contains(refused.Err.Error(), cause) {
		t.Errorf("got %.300v; want %s: ...%s...", err, field, cause)
	}
}

func TestValidateAccepts(t *testing.T) {
	for _, text := range []string{
		``,
		`arms {name: "asked" params {key: "any key" value: "1"}}`,
		`arms {name: "embedded" solver: "mine" timeout_seconds: 1}`,
		`arms {name: "b" solver: "rcpspmax" params {key: "instance" value: "data/in.txt"}}`,
		`arms {name: "b" resident: "serve {n} {best}" params {key: "n" value: "1"} memory_bytes: 1000}`,
		`arms {name: "b" command: "polish {incumbent}" solution: "data/out" objective_from: "stderr"}`,
		`files {path: "empty" content: ""}`,
	} {
		if err := policyspec.Validate(studyWith(t, text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	const arm = `arms {name: "b" command: "x" `
	const builtin = `arms {name: "b" solver: "rcpspmax" params {key: "instance" value: "data/in.txt"} `
	for _, c := range []struct{ text, field, cause string }{
		{`goal: 7`, "goal", "minimize or maximize"},
		{`budget {pulls: 2147483647}`, "budget.pulls", "limit"},
		{`budget {time_seconds: nan}`, "budget.time_seconds", "not between"},
		{`budget {stall_seconds: 1e12}`, "budget.stall_seconds", "limit"},
		{`budget {compute_seconds: -1}`, "budget.compute_seconds", "positive"},
		{`budget {target: inf}`, "budget.target", "1e20"},
		{`policy {name: "lader"}`, "policy.name", "unknown policy"},
		{`policy {options {key: "speed" value: "1"}}`, "policy.options.speed", "no option"},
		{`files {path: "../x" content: ""}`, "files[1].path", "leaves"},
		{`files {path: "/x" content: ""}`, "files[1].path", "leaves"},
		{`files {path: "a//b" content: ""}`, "files[1].path", `as "a/b"`},
		{`files {path: "" content: ""}`, "files[1].path", "no file"},
		{`files {path: "data/in.txt" content: ""}`, "files[1].path", "already"},
		{`files {path: "data" content: ""}`, "files[1].path", "folder"},
		{`files {path: "data/in.txt/x" content: ""}`, "files[1].path", "folder"},
		{`files {path: "jackpot-incumbent.sol" content: ""}`, "files[1].path", "kept for {incumbent}"},
		{`files {path: "x" sha256: "AB"}`, "files[1].sha256", "64 lower-case"},
		{`files {path: "x" sha256: "ab" content: "x"}`, "files[1].sha256", "not both"},
		{`arms {}`, "arms[1].name", "required"},
		{`arms {name: "a\033[2J"}`, "arms[1].name", "control character"},
		{`arms {name: "first"}`, "arms[1].name", "two arms"},
		{`arms {name: "g/k=1"} arms {name: "g" grid {key: "k" values: "1"}}`, "arms[2].name", "two arms"},
		{`arms {name: "b" objective: "{value}"}`, "arms[1].objective", "none of command"},
		{`arms {name: "b" resident: "x" check: "y"}`, "arms[1].check", "resident arm"},
		{`arms {name: "b" resident: "x {seed}"}`, "arms[1].resident", "starts once"},
		{`arms {name: "b" command: "x | y"}`, "arms[1].command", "sh -c"},
		{`arms {name: "b" command: "x {sed}"}`, "arms[1].command", "did you mean seed"},
		{arm + `solver: "y"}`, "arms[1].solver", "only one"},
		{arm + `check: "y 'z"}`, "arms[1].check", "never closed"},
		{arm + `objective: "cost"}`, "arms[1].objective", "{value}"},
		{arm + `reject: "("}`, "arms[1].reject", "missing closing"},
		{arm + `reject: "(?<=a)b"}`, "arms[1].reject", "look-behind"},
		{arm + `reject: "a(?!b)"}`, "arms[1].reject", "look-ahead"},
		{arm + `proved: "["}`, "arms[1].proved", "missing closing"},
		{arm + `constraints {match: "x" at_most: 1}}`, "arms[1].constraints[0].match", "{value}"},
		{arm + `constraints {match: "{value}"}}`, "arms[1].constraints[0]", "at_most or at_least"},
		{arm + `constraints {match: "{value}" at_most: 0 at_least: 1}}`, "arms[1].constraints[0]", "no pull could pass"},
		{arm + `env {key: "A" value: "{b}"}}`, "arms[1].env.A", "{{b}}"},
		{arm + `env {key: "A=B"}}`, "arms[1].env.A=B", "="},
		{arm + `params {key: "seed"}}`, "arms[1].params.seed", "each pull"},
		{arm + `params {key: "a b"}}`, "arms[1].params.a b", "placeholder"},
		{arm + `params {key: "k"} grid {key: "k" values: "1"}}`, "arms[1].grid[0]", "twice"},
		{arm + `grid {key: "k" values: ["1", "1"]}}`, "arms[1].grid[0]", "twice"},
		{arm + `grid {key: "k"}}`, "arms[1].grid[0]", "no values"},
		{arm + `slots: -1}`, "arms[1].slots", "between"},
		{arm + `requires: ""}`, "arms[1].requires[0]", "required"},
		{arm + `exit_codes: [0, 256]}`, "arms[1].exit_codes[1]", "255"},
		{arm + `timeout_seconds: -1}`, "arms[1].timeout_seconds", "between"},
		{arm + `solution: "data/in.txt"}`, "arms[1].solution", "an input"},
		{arm + `solution: "t" templates {key: "t"}}`, "arms[1].solution", "a template"},
		{arm + `solution: "{d}/x" grid {key: "d" values: ["a", ".."]}}`, "arms[1].solution", "leaves"},
		{arm + `objective_from: "/etc/x"}`, "arms[1].objective_from", "leaves"},
		{arm + `templates {key: "../t"}}`, "arms[1].templates.../t", "leaves"},
		{arm + `templates {key: "data"}}`, "arms[1].templates.data", "an input"},
		{`goal: GOAL_MAXIMIZE ` + builtin + `}`, "arms[1].solver", "minimize"},
		{builtin + `grid {key: "rule" values: ["lst", "best"]}}`, "arms[1].grid[0]", "unknown rule"},
		{builtin + `params {key: "rules"}}`, "arms[1].params.rules", "unknown option"},
		{`arms {name: "b" solver: "maxsat" params {key: "instance" value: "f.cnf"}}`, "arms[1].params.instance", "not among"},
		{`arms {name: "b" solver: "maxsat"}`, "arms[1].params.instance", "input file"},
	} {
		t.Run(c.field, func(t *testing.T) { expectRefusal(t, studyWith(t, c.text), c.field, c.cause) })
	}
}

func TestValidateRefusesWhatIsMissingOrTooLarge(t *testing.T) {
	type (
		Spec = jackpotv1.StudySpec
		Arm  = jackpotv1.Arm
	)
	long := func(size int) string { return strings.Repeat("x", size) }
	for _, c := range []struct {
		field, cause string
		change       func(*Spec, *Arm)
	}{
		{"budget", "required", func(s *Spec, _ *Arm) { s.Budget = nil }},
		{"budget", "required", func(s *Spec, _ *Arm) { s.Budget.Pulls = 0 }},
		{"arms", "at least one", func(s *Spec, _ *Arm) { s.Arms = nil }},
		{"arms", "none can start", func(_ *Spec, a *Arm) { a.Check = "verify {best}" }},
		{"arms", "2 MiB", func(_ *Spec, a *Arm) { a.Check = long(spec.MaxSpecBytes) }},
		{"arms[0].name", "limit", func(_ *Spec, a *Arm) { a.Name = long(spec.MaxNameBytes + 1) }},
		{"arms[0].grid", "20000 arms", func(_ *Spec, a *Arm) { a.Grid = gridOf(spec.MaxArms + 1) }},
		{"arms[0].grid", "20000 arms", func(_ *Spec, a *Arm) { a.Grid = gridOf(slices.Repeat([]int{2}, 64)...) }},
		{"arms[0].grid", "names", func(_ *Spec, a *Arm) { a.Name, a.Grid = long(100), gridOf(100, 100) }},
		{"arms[0].params", "together", func(_ *Spec, a *Arm) { a.Grid = gridOf(append(slices.Repeat([]int{1}, 100), 10_000)...) }},
		{"arms[0].reject", "limit", func(_ *Spec, a *Arm) { a.Reject = long(5000) }},
		{"arms[0].timeout_seconds", "limit", func(_ *Spec, a *Arm) { a.TimeoutSeconds = math.Inf(1) }},
		{"arms[0].check", "together", func(_ *Spec, a *Arm) {
			a.Params, a.Check = map[string]string{"p": long(60_000)}, strings.Repeat("{p}", 1000)
		}},
		{"files[0].content", "UploadFile", func(s *Spec, _ *Arm) {
			s.Files[0] = &jackpotv1.File{Path: "x", Content: make([]byte, 3*spec.MaxInlineBytes)}
		}},
	} {
		study := validStudy()
		c.change(study.GetSpec(), study.GetSpec().GetArms()[0])
		expectRefusal(t, study, c.field, c.cause)
	}
	expectRefusal(t, nil, "name", "required")
	expectRefusal(t, &jackpotv1.Study{Name: "x"}, "goal", "required")
}

func TestTargetOfZeroIsABudget(t *testing.T) {
	study := validStudy()
	study.Spec.Budget = &jackpotv1.Budget{Target: proto.Float64(0)}
	if err := policyspec.Validate(study); err != nil {
		t.Error(err)
	}
}
