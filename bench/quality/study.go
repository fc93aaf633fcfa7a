package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/jackpot-search/jackpot/internal/solvers/verify"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

const (
	asShipped  = "default"
	noImprover = "no-improver"
	roundRobin = "round-robin"

	exitNoSolution = 3
)

var allVariants = []string{asShipped, noImprover, roundRobin}

var projectFile = regexp.MustCompile(`(?i)\.(sch|sm|rcp)(\.gz|\.xz|\.bz2)?$`)

type settings struct {
	binary string
	budget time.Duration
	slots  int
	seed   uint64
}

// solve runs one study, and returns its best value once the checker has found the same.
func (s settings) solve(instance, variant string) (float64, error) {
	solver, check := builtin.MaxSAT, verify.Assignment
	if projectFile.MatchString(instance) {
		solver, check = builtin.RCPSPMax, verify.Schedule
	}
	reported, solution, err := s.run(s.portfolio(solver, instance, variant))
	if err != nil || reported == noSolution {
		return reported, err
	}
	text, err := verify.ReadFile(instance)
	if err != nil {
		return 0, err
	}
	value, err := check(text, solution)
	if err == nil && float64(value) != reported {
		err = fmt.Errorf("the study reports %v, but its solution has the value %d", reported, value)
	}
	return reported, err
}

type object = map[string]any

func (s settings) portfolio(name, instance, variant string) object {
	portfolio := object{
		"goal": "minimize", "seed": s.seed, "budget": object{"time": s.budget.String()},
		"arms": []object{{"name": name, "solver": name, "params": object{builtin.InstanceKey: instance}}},
	}
	switch variant {
	case roundRobin:
		portfolio["policy"] = roundRobin
	case noImprover:
		portfolio["arms"] = freshStarts(name, instance)
	}
	return portfolio
}

// freshStarts is a solver's default portfolio without its improver.
func freshStarts(name, instance string) (arms []object) {
	solver, _ := builtin.Lookup(name)
	for _, variant := range solver.Defaults() {
		params := maps.Clone(variant.Params)
		if params[builtin.InstanceKey] = instance; solver.Improves(params) {
			continue
		}
		grid := object{}
		for _, axis := range variant.Grid {
			grid[axis.GetKey()] = axis.GetValues()
		}
		arms = append(arms, object{"name": variant.Name, "solver": name, "params": params, "grid": grid})
	}
	return arms
}

func (s settings) run(portfolio object) (value float64, solution string, err error) {
	dir, err := os.MkdirTemp("", "jackpot-quality-")
	if err != nil {
		return 0, "", err
	}
	defer os.RemoveAll(dir)
	file, out := filepath.Join(dir, "quality.yaml"), filepath.Join(dir, "solution")
	text, err := json.Marshal(portfolio) // JSON is YAML too.
	if err != nil {
		return 0, "", err
	}
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return 0, "", err
	}

	var stderr bytes.Buffer
	command := exec.Command(s.binary, "run", file, "--json", "--out", out, "--dir", filepath.Join(dir, "store"), "--slots", strconv.Itoa(s.slots))
	command.Stderr = &stderr
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() == exitNoSolution {
		return noSolution, "", nil
	}
	if err != nil {
		return 0, "", fmt.Errorf("%w\n%s", err, &stderr)
	}
	var result struct{ Best struct{ Value float64 } }
	if err := json.Unmarshal(stdout, &result); err != nil {
		return 0, "", err
	}
	text, err = os.ReadFile(out)
	return result.Best.Value, string(text), err
}
