package portfolio_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestKeysOfLongRunsStartsAndRanges(t *testing.T) {
	path := write(t, `goal: min
budget: {time: 1m, gap: 0.5 %}
start: {solution: old/known.sol, value: -3}
complete: '^-+$'
progress: 'found {value}'
bound: 'bound {value}'
stop_signal: term
grace: 0s
timeout: none
arms:
  - name: a
    command: solve {incumbent} {seconds} {temp} {kick}
    grid: {n: [1, 2]}
    slots: {n}
    ranges:
      temp: {from: 1e-3, to: 10, scale: log}
      kick: {from: 0, to: 20, step: 1}
  - {name: b, command: 'solve {best}', complete: '', progress: '', bound: '', stop_signal: 2, grace: auto, timeout: auto}
  - {name: c, resident: 'serve {best}', params: {t: 5}, timeout: '{t}s'}
`, "old/known.sol")
	expectStudy(t, path, fmt.Sprintf(`name: "p" spec {goal: GOAL_MINIMIZE budget {time_seconds: 60 gap: 0.005}
		start {value: -3 solution {path: "known.sol" sha256: "%x"}}
		arms {name: "a" command: "solve {incumbent} {seconds} {temp} {kick}" grid {key: "n" values: ["1", "2"]} slots_from: "{n}"
			complete: "^-+$" progress: "found {value}" bound: "bound {value}" stop_signal: "SIGTERM" grace_seconds: 0 no_timeout: true
			ranges {key: "temp" from: 0.001 to: 10 log: true} ranges {key: "kick" to: 20 step: 1}}
		arms {name: "b" command: "solve {best}" stop_signal: "SIGINT"}
		arms {name: "c" resident: "serve {best}" params {key: "t" value: "5"} timeout_from: "{t}s"}}`, sha256.Sum256([]byte("old/known.sol"))))
	if p := load(t, path); filepath.Base(p.StartSource) != "known.sol" || len(p.Sources) != 0 || strings.Contains(fmt.Sprint(p.Hints), "{n}") {
		t.Errorf("the start is %q, the inputs are %v and the hints %q", p.StartSource, p.Sources, p.Hints)
	}
}

func TestSatisfyNeedsNoObjectiveAndNoBudget(t *testing.T) {
	expectStudy(t, write(t, "goal: satisfy\n"+oneArm), `name: "p" spec {goal: GOAL_SATISFY budget {} arms {name: "a" command: "solve {seed}"}}`)
}

func TestMistakesInTheKeysOfLongRuns(t *testing.T) {
	// The mistake is always on the last line.
	const (
		arm      = head + "arms:\n  - name: a\n    command: solve\n    "
		ranged   = arm + "ranges:\n      "
		budget   = "goal: min\n" + oneArm + "budget: "
		satisfy  = "goal: satisfy\n" + oneArm
		builtin  = head + "arms:\n  - name: a\n    solver: maxsat\n    params: {instance: known.sol}\n    "
		hasStart = head + "start: {solution: known.sol, value: 1}\n"
	)
	for text, cause := range map[string]string{
		budget + "{time: 1m, gap: 0.5}":                    "write 0.5% or 50%",
		budget + "{time: 1m, gap: 1}":                      "ambiguous",
		budget + "{time: 1m, gap: -1%}":                    "not a percentage",
		budget + "{gap: 1%}":                               "no arm has a bound",
		arm + "stop_signal: STOP":                          "not one of SIGINT",
		arm + "grace: 5":                                   "without a unit",
		arm + "timeout: 0":                                 "none for no limit",
		arm + "bound: best":                                "where the number is",
		arm + "complete: (":                                "missing closing",
		arm + "progress: 'a {value} b {value}'":            "twice",
		arm + "slots: '{threads}'":                         "grid or params",
		arm + "grid: {n: [1, 0]}\n    slots: '{n}'":        "not above zero",
		arm + "grid: {n: [9999]}\n    slots: '{n}'":        "limit of 4096",
		arm + "grid: {t: [5]}\n    timeout: '{t}'":         "without a unit",
		head + "arms: [{name: a, command: 'x {seconds}'}]": "time or compute budget",
		head + "arms: [{name: a, resident: 'x {t}', ranges: {t: {from: 0, to: 1}}}]": "starts once",
		ranged + "t: [0, 1]":                                      "such as {from",
		ranged + "t: {to: 1}":                                     "from is required",
		ranged + "t: {from: 1, to: 1}":                            "must be below",
		ranged + "t: {from: 0, to: 1, scale: log}":                "above zero",
		ranged + "t: {from: 0, to: 1, scale: ln}":                 "neither linear nor log",
		ranged + "t: {from: 0, to: 1, step: 2}":                   "step 2",
		ranged + "seed: {from: 0, to: 1}":                         "each pull",
		arm + "grid: {t: [1]}\n    ranges: {t: {from: 0, to: 1}}": "twice",
		ranged + "t: {from: 0, to: 1}\npolicy: gev":               "fixed list of arms",
		builtin + "ranges: {noise: {from: 0, to: 2}}":             "from 0 to 1",
		builtin + "ranges: {algorithm: {from: 0, to: 2}}":         "unknown algorithm",
		head + oneArm + "start: known.sol":                        "such as {solution",
		head + oneArm + "start: {value: 9007199254740993}":        "too large",
		head + oneArm + "start: {solution: known.sol}":            "value is required",
		head + oneArm + "start: {solution: know.sol, value: 1}":   "did you mean known.sol",
		head + oneArm + "start: {solution: ., value: 1}":          "not a regular file",
		hasStart + "arms: [{name: start, command: x}]":            "another name",
		satisfy + "objective: 'o {value}'":                        "no values",
		satisfy + "budget: {target: 1}":                           "no values",
		satisfy + "budget: {stall: 1m}":                           "no values",
		satisfy + "start: {solution: known.sol, value: 1}":        "no values",
		satisfy + "policy: ucb":                                   "mean values",
		"goal: satisfy\narms: [{name: a, command: 'x {best}'}]":   "no best",
	} {
		expectMistake(t, write(t, text, "known.sol"), fmt.Sprintf("%d:", strings.Count(text, "\n")+1), cause)
	}
}
