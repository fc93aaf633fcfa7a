package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/solvers/verify"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

const knownFile, exitUnanswered = "best_known.csv", 3

var (
	projectFile = regexp.MustCompile(`(?i)\.(sch|sm|rcp)(\.gz|\.xz|\.bz2)?$`)
	formulaFile = regexp.MustCompile(`(?i)\.w?cnf(\.gz|\.xz|\.bz2)?$`)
)

type settings struct {
	binary       string
	seconds      float64
	pulls, slots int

	// dir has the instances in its folder "set".
	dir       string
	instances int
	solver    string
}

// values is by the instances' names.
type values map[string]float64

// gather puts the chosen and the generated instances into one folder.
func (s *settings) gather(folder, match string, generated int) (err error) {
	chosen, err := regexp.Compile(match)
	if err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "jackpot-quality-"); err != nil {
		return err
	}
	set := filepath.Join(s.dir, "set")
	if err := cmp.Or(os.CopyFS(set, os.DirFS(folder)), os.Rename(filepath.Join(set, knownFile), filepath.Join(s.dir, knownFile))); err != nil {
		return err
	}
	files, err := os.ReadDir(set)
	s.solver = builtin.MaxSAT
	for _, file := range files {
		if projectFile.MatchString(file.Name()) {
			s.solver = builtin.RCPSPMax
		}
		if chosen.MatchString(file.Name()) && (projectFile.MatchString(file.Name()) || formulaFile.MatchString(file.Name())) {
			s.instances++
		} else {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(set, file.Name())))
		}
	}
	for i := range generated {
		name, text := fmt.Sprintf("generated-%d.sch", i), generate.Project(30<<(i%3), uint64(i))
		if s.instances++; s.solver == builtin.MaxSAT {
			name, text = fmt.Sprintf("generated-%d.wcnf", i), generate.Formula(100<<(2*(i%3)), uint64(i))
		}
		err = cmp.Or(err, os.WriteFile(filepath.Join(set, name), []byte(text), 0o600))
	}
	return err
}

// run runs one set. It returns the bests, once the checker has found the same, and the known values.
func (s settings) run(keys object, seed int) (best, known values, err error) {
	portfolio := object{"goal": "minimize", "seed": seed, "instances": "set/*", "known": knownFile}
	maps.Copy(portfolio, keys)
	text, err := json.Marshal(portfolio) // JSON is YAML too.
	file, out, store := filepath.Join(s.dir, "quality.yaml"), filepath.Join(s.dir, "out"), filepath.Join(s.dir, "store")
	if err := cmp.Or(err, os.WriteFile(file, text, 0o600), os.RemoveAll(out), os.RemoveAll(store)); err != nil {
		return nil, nil, err
	}
	var stderr bytes.Buffer
	command := exec.Command(s.binary, "run", file, "--json", "--out", out, "--dir", store, "--slots", strconv.Itoa(s.slots), "--dashboard", "off")
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil && command.ProcessState.ExitCode() != exitUnanswered {
		return nil, nil, fmt.Errorf("%w\n%s", err, &stderr)
	}
	var result struct {
		Instances []struct {
			Name  string
			Known *float64
			Best  *struct{ Value float64 }
		}
	}
	if err := json.Unmarshal(stdout, &result); err != nil {
		return nil, nil, err
	}
	best, known = values{}, values{}
	for _, instance := range result.Instances {
		if instance.Known != nil {
			known[instance.Name] = *instance.Known
		}
		if instance.Best != nil {
			best[instance.Name] = instance.Best.Value
			if err := s.check(instance.Name, filepath.Join(out, instance.Name+".sol"), instance.Best.Value); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", instance.Name, err)
			}
		}
	}
	return best, known, nil
}

func (s settings) check(name, solutionFile string, reported float64) error {
	count := verify.Assignment
	if s.solver == builtin.RCPSPMax {
		count = verify.Schedule
	}
	instance, err := verify.ReadFile(filepath.Join(s.dir, "set", name))
	solution, solutionErr := os.ReadFile(solutionFile)
	if err := cmp.Or(err, solutionErr); err != nil {
		return err
	}
	value, err := count(instance, string(solution))
	if err == nil && float64(value) != reported {
		err = fmt.Errorf("the study reports %v, but its solution has the value %d", reported, value)
	}
	return err
}
